"""What the person's answers and taps teach NEEDS_YOU, and their say in it."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import msgspec
import pytest

import aura
from comms_support import ASHA, DAY, MIRA, NAMES, chat, mail, reply
from support import KEY, ZONE, at, cards, query, reopened, replay

DEV = "Dev Shah <dev@work.example>"
NEWS = "The new figures are on the shared drive."


@pytest.fixture
def comms(home):
    with aura.Engine.open(home, key=KEY, tz=ZONE, agents=["comms"], simulated=True) as engine:
        engine.configure("comms.names", NAMES, now=at(days=-60))
        yield engine


def history(answered=ASHA, ignored=DEV, days=9):
    """Each sends a plain mail a day, and the person answers one of them."""
    events = []
    for day in range(-days, 0):
        asked = mail(day * DAY, NEWS, answered)
        events += [asked, mail(day * DAY + 60, NEWS, ignored), reply(asked, day * DAY + 120)]
    return events


def shown(engine, *events):
    return [card["data"]["signal_ids"][0] for card in cards(replay(events, engine=engine), "NEEDS_YOU")]


def both(day=0):
    return mail(day * DAY, NEWS, DEV), mail(day * DAY + 60, NEWS, ASHA)


def notes(engine, now):
    return [note for lesson in engine.learning.lessons(now=now) for note in lesson.notes]


@pytest.mark.parametrize(("answered", "ignored", "expected"), [(ASHA, DEV, "mail 60"), (DEV, ASHA, "mail 0")])
def test_answers_teach_though_no_card_was_raised(comms, answered, ignored, expected):
    comms.configure("comms.cards", "off", now=at(days=-20))
    assert shown(comms, *history(answered, ignored)) == []
    comms.configure("comms.cards", "on", now=at(-1))
    assert shown(comms, *both()) == [expected]
    assert "you answered 9 of their last 9" in comms.traces(now=at(120))[0]["rationale"].lower()


def test_an_import_teaches_and_raises_nothing(comms, tmp_path):
    assert shown(comms, *both(-30)) == []
    path = tmp_path / "old.jsonl"
    path.write_bytes(b"\n".join(map(msgspec.json.encode, history())))
    comms.import_files([path], now=at(-1))
    assert comms.tick(now=at(-1)) == []
    assert shown(comms, *both()) == ["mail 60"]


def test_the_personal_weights_carry_over_to_a_stranger(comms):
    def copied(minutes, sender):
        return mail(minutes, "Could you look this over?", sender, to=(DEV,), cc=(MIRA,))

    assert shown(comms, copied(-50 * DAY, "first@work.example")) == []
    past = [copied(-2 * DAY - n * 600, f"client{n}@firm.example") for n in range(40)]
    comms.ingest([*past, *(reply(each, -2 * DAY - n * 600 + 30) for n, each in enumerate(past))], now=at(-1))
    assert shown(comms, copied(0, "second@work.example")) == ["mail 0"]
    assert any("count more than at first" in note and "being only copied" in note for note in notes(comms, at(DAY)))


def test_silence_teaches_nothing_where_the_persons_own_messages_are_not_seen(comms):
    comms.ingest([mail(day * DAY) for day in range(-30, -1)], now=at(-1))
    assert shown(comms, mail()) == ["mail 0"]
    assert notes(comms, at(DAY)) == []


def test_dismissals_silence_one_sender_and_not_another(comms):
    def tapped(day):
        tap = {"type": "react", "ts": at(days=day), "to": "NEEDS_YOU", "action": "dismiss", "after_s": 30}
        return shown(comms, tap, mail(day * DAY, sender=DEV))

    assert [len(tapped(day)) for day in range(4)][::3] == [1, 0]
    assert shown(comms, mail(4 * DAY, "Mira, could you sign the lease today?")) == [f"mail {4 * DAY}"]
    assert "Your taps have raised the bar for mails." in notes(comms, at(days=5))


def test_useful_lets_more_of_that_sender_through(comms):
    assert shown(comms, *both(-9)) == []
    for day in (-6, -4):
        tap = {"type": "react", "ts": at(days=day), "to": "NEEDS_YOU", "action": "useful", "after_s": 30}
        assert shown(comms, tap, mail(day * DAY))
    assert shown(comms, *both()) == ["mail 60"]


def test_lessons_are_listed_and_outlast_a_restart_and_the_retention_of_messages(comms, home):
    comms.ingest(history(), now=at(-1))
    (lesson,) = comms.learning.lessons(now=at())
    assert (lesson.agent, lesson.kind, lesson.answers) == ("comms", "NEEDS_YOU", {"replied": 9, "not_replied": 8})
    assert "You answered 9 of 17 mails." in lesson.notes  # one came before any of the person's own mail was seen
    with reopened(comms, home, agents=["comms"], simulated=True) as engine:
        engine.memory.purge(now=at(days=100))
        assert query(home, "SELECT * FROM agent_state") == []
        assert shown(engine, *both(100)) == [f"mail {100 * DAY + 60}"]


@pytest.mark.parametrize(
    "forget",
    [
        pytest.param(lambda engine: engine.learning.reset(now=at()), id="reset"),
        pytest.param(lambda engine: engine.learning.reset("NEEDS_YOU", now=at()), id="reset by kind"),
        pytest.param(lambda engine: engine.memory.delete(type="User", now=at()), id="nodes deleted"),
        pytest.param(lambda engine: engine.memory.delete(until=at(1), now=at()), id="time range deleted"),
    ],
)
def test_lessons_can_be_forgotten(comms, forget):
    comms.ingest(history(), now=at(-1))
    comms.learning.reset("OTHER", now=at())
    assert notes(comms, at())
    forget(comms)
    assert comms.learning.lessons(now=at()) == []
    assert shown(comms, *both()) == []


def test_nothing_is_learned_while_memory_is_paused(comms):
    comms.configure("memory.paused", True, now=at(-2))
    comms.ingest(history(), now=at(-1))
    comms.configure("memory.paused", False, now=at(-1))
    assert (notes(comms, at()), shown(comms, *both())) == ([], [])


@pytest.mark.parametrize("paused", [False, True])
def test_a_correction_that_is_not_kept_says_so(comms, caplog, paused):
    comms.configure("memory.paused", paused, now=at())
    comms.call("comms.correct", {"text": "Bitte schick mir den Bericht", "label": "ACTIONABLE"}, now=at())
    assert comms.call("comms.forget_corrections", {}, now=at()) == {"forgotten": int(not paused)}
    assert ["comms.correct added to it was not kept" in said for said in caplog.messages] == [True] * paused


def test_what_is_kept_of_senders_is_bounded_and_keeps_those_who_were_answered(comms, home):
    comms.ingest(history(), now=at(-1))
    comms.ingest([chat(-600 + n / 10, "hi", f"Stranger {n}") for n in range(3000)], now=at(-1))
    shards = query(home, "SELECT * FROM agent_state WHERE key LIKE 'senders/%'")
    rows = [json.loads(next(cell for cell in shard if str(cell).startswith("{"))) for shard in shards]
    assert sum(map(len, rows)) == 1024
    assert shown(comms, *both()) == ["mail 60"]


def test_a_store_of_the_first_release_takes_on_the_new_state(home):
    home.mkdir()
    shutil.copy(Path(__file__).parents[1] / "data" / "stores" / "format-7.sqlite", home / "memory.sqlite")
    assert query(home, "SELECT * FROM agent_state WHERE agent = 'comms'")
    asked = mail(2 * DAY + 60)
    with aura.Engine.open(home, simulated=True) as engine:
        assert notes(engine, datetime.fromisoformat("2026-05-08T09:00:30+05:30")) == []
        group = [chat(DAY + 5 + n / 6, "please bring the glue", channel="Thesis Studio 4B") for n in range(20)]
        lines = replay([*group, asked, reply(asked, 2 * DAY + 90)], engine=engine)
        assert [card["data"]["actionable"] for card in cards(lines, "BATCH_DIGEST")] == [20]
        assert [card["title"] for card in cards(lines, "NEEDS_YOU")] == ["Asha Iyer: The lease"]
        assert "You answered 1 of 1 mails." in notes(engine, at(days=3))
        assert engine.audit.verify().ok
