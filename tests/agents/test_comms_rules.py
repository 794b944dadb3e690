"""Rules in the person's words on mail and chat, with no encoder. tests/models/test_meaning.py has them with one."""

import pytest

from comms_support import DAY, EMERGENCY, MIRA, chat, mail, replayed, told

ALWAYS, NEVER = {"rule.house": "always about the house purchase"}, {"rule.football": "never about football"}
NEWS = "The house purchase went through this morning."
MATCH = "Mira, can you bring the football tonight? Please tell me asap"
OTHER = "did you find the keys?"


def chatter(start, channel="Family"):
    return [chat(start + n / 6, "lol", f"Member{n % 9}", channel=channel) for n in range(20)]


@pytest.mark.parametrize(
    "message",
    [
        pytest.param(mail(text=NEWS, subject="Update", to=("dev@work.example",), cc=(MIRA,)), id="a copy"),
        pytest.param(mail(text=NEWS, subject="Update", sender="noreply@law.example"), id="a machine's"),
        pytest.param(chat(text=NEWS), id="direct"),
        pytest.param(chat(text=NEWS, channel="Family"), id="in a group"),
    ],
)
def test_always_raises_a_card_for_a_message_that_asks_nothing(message):
    assert told([message]) == told([message], **NEVER) == []
    run = replayed([message], **ALWAYS)
    assert [card.data["signal_ids"] for card in run.cards] == [[message.id]]
    assert run.traces[0]["rationale"].startswith("It is about something that you always want to hear of.")
    assert run.traces[0]["candidates"][0]["rule"] == "house"


def test_always_lets_in_no_promotion_thanks_or_other_subject():
    offer = "WIN a FREE house purchase voucher! Claim now, 70% off, click http://win.example. Reply STOP to opt out"
    messages = [
        chat(0, offer, "AD-OFFERS-P"),
        mail(60, "Thanks!", subject="Re: House purchase"),
        chat(120, "The house is a mess."),
    ]
    assert told(messages, **ALWAYS) == []


def test_at_night_it_waits_for_the_brief():
    messages = [chat(16 * 60, NEWS, channel="Family"), chat(DAY + 180, "lol", channel="Club")]
    (brief,) = replayed(messages, ("comms", "calendar"), **ALWAYS).cards
    assert (brief.kinds, "house purchase" in brief.body) == (("SHOW_BRIEF",), True)


@pytest.mark.parametrize("texts", [(MATCH, OTHER), (OTHER, MATCH)])
@pytest.mark.parametrize("gap", [0, 5])
def test_a_message_that_a_rule_holds_takes_no_other_with_it(texts, gap):
    first = chat(-1, sender="Dev", id="first")  # so that both must wait
    messages = [chat(gap * place, text, id=text) for place, text in enumerate(texts)]
    assert told([first, *messages]) == ["first", MATCH]
    assert told([first, *messages], **NEVER) == ["first", OTHER]


def test_never_holds_no_emergency():
    assert told([chat(text=f"At the football. {EMERGENCY}")], **NEVER) == ["chat 0"]


def test_a_digest_does_not_carry_a_held_message_past_its_rule():
    assert told([*chatter(0), chat(4, f"@{MATCH}", channel="Family")], **NEVER) == []


def test_a_rule_about_it_is_not_about_every_card():
    messages = [chat(0, "Can you send it to us?"), chat(120, "Can you call IT about the laptop?", "Dev")]
    assert told(messages, **{"rule.it": "never about IT"}) == ["chat 0"]
