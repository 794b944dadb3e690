"""A replay of a mailbox ends with how it did."""

from datetime import datetime
from email.utils import format_datetime
from pathlib import Path

import pytest

from comms_support import ASHA, ASK, MIRA
from support import ZONE, at

DEV, TOM = "Dev <dev@work.example>", "Tom <tom@work.example>"


def letter(ts: datetime, sender: str, to: str, name: str, text: str) -> str:
    is_reply = sender == MIRA
    ids = f"Message-ID: <re-{name}@x>\nIn-Reply-To: <{name}@x>" if is_reply else f"Message-ID: <{name}@x>"
    headers = f"From: {sender}\nTo: {to}\nDate: {format_datetime(ts)}\nSubject: {'Re: ' * is_reply}{name}\n{ids}"
    return f"From someone@work.example {ts:%a %b %d %H:%M:%S %Y}\n{headers}\n\n{text}\n\n"


@pytest.fixture
def mailbox(tmp_path: Path) -> Path:
    letters = [
        letter(at(0), ASHA, MIRA, "lease", ASK),
        letter(at(20), MIRA, ASHA, "lease", "Signed."),
        letter(at(120), DEV, MIRA, "budget", "Mira, could you check the budget today?"),
        letter(at(240), TOM, "all@work.example", "picnic", "The picnic is on Friday."),
        letter(at(250), MIRA, TOM, "picnic", "I will be there."),
        letter(at(300), TOM, "all@work.example", "parking", "The car park is shut next week."),
        letter(at(310), MIRA, TOM, "parking", "Good to know."),
        letter(at(400), TOM, "all@work.example", "lift", "The lift works again."),
    ]
    path = tmp_path / "mail.mbox"
    path.write_text("".join(letters))
    return path


def test_it_counts_cards_those_answered_and_answers_missed(run, mailbox):
    arguments = ("--tz", ZONE, "replay", mailbox, "--me", "mira@work.example")
    assert run(*arguments, "--json").values[-1]["messages"] == {"cards": 2, "answered": 1, "missed": 2, "sent": 3}
    words = run(*arguments).words
    assert "Asha Iyer: lease" in words
    assert "2 cards about messages, and you went on to answer 1 of them. It missed 2 messages that you" in words


def test_without_sent_mail_it_asks_for_it(run, mailbox):
    words = run("--tz", ZONE, "replay", mailbox, "--to", "2026-05-07T09:10").words
    assert "Aura raised 1 card about messages. Include what you sent" in words


def test_a_kept_store_counts_only_this_replay(in_home, mailbox):
    def scorecard(*span):
        return in_home("replay", mailbox, "--me", "mira@work.example", "--json", *span).values[-1]["messages"]

    assert scorecard("--to", "2026-05-07T10:00") == {"cards": 1, "answered": 1, "missed": 0, "sent": 1}
    assert scorecard("--from", "2026-05-07T12:00") == {"cards": 0, "answered": 0, "missed": 2, "sent": 2}


def test_what_it_learned_of_the_senders_is_listed_and_reset(in_home, mailbox):
    in_home("replay", mailbox, "--me", "mira@work.example")
    assert "NEEDS_YOU" in in_home("learned").words
    in_home("learned", "--reset")
    assert "NEEDS_YOU" not in in_home("learned").words


def test_me_says_whose_name_a_groups_message_must_hold(run, tmp_path):
    said = ("09:00 - Dev: goal", "09:05 - Noor: haha", "12:30 - Dev: Mira, can you send me the tickets today?")
    (chat := tmp_path / "chat.txt").write_text("".join(f"17/05/2026, {line}\n" for line in said))
    counts = [
        run("replay", chat, "--tz", "UTC", "--json", "--me", "Mira", *more).values[-1]["cards"]
        for more in ((), ("--set", "comms.names=Sam"))
    ]
    assert counts == [1, 0]
