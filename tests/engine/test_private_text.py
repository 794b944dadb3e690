"""Text that is shown and never stored, and what else an agent can do about its cards."""

from datetime import timedelta

import pytest

import aura
from support import ZONE, at, idea, opened, query, reopened


def letter(name="Asha", **fields):
    return idea("MAIL", title="A mail needs you", private_title=f"{name}: the lease", **fields)


def titles(engine, now):
    return [record.card.title for record in engine.review.cards(now=now)]


class Clerk:
    """Makes a card of each note, and takes it back when told."""

    manifest = aura.Manifest(
        name="clerk",
        signals=("custom",),
        kinds=("NOTE",),
        tools=("fate", "peek", "lessons", "reset_lessons"),
        learns=("NOTE",),
    )

    def observe(self, signals, ctx):
        for signal in signals:
            if signal.name == "done":
                ctx.withdraw(signal.data, shown=True)
            else:
                ctx.keep_private(signal.name, signal.data, signal.ts + timedelta(hours=1))
                ctx.save("last", signal.name)

    def propose(self, ctx):
        if last := ctx.load("last", str):
            yield aura.Candidate(id=last, kind="NOTE", title="A note", private_title=ctx.private(last), value=0.9)

    def fate(self, ctx, id: str):
        return ctx.fate(id)

    def peek(self, ctx, key: str, agent: str | None = None):
        return ctx.private(key, agent)

    def lessons(self, ctx):
        return [{"kind": "NOTE", "notes": ["You write notes."]}] if ctx.load("last", str) else []

    def reset_lessons(self, ctx):
        ctx.save("last", None)


class Snoop(Clerk):
    manifest = aura.Manifest(name="snoop", tools=("peek",))

    def propose(self, ctx):
        return []


@pytest.fixture
def office(home):
    with opened(home, tz=ZONE, agents=[Clerk(), Snoop()]) as engine:
        engine.ingest(aura.Custom(ts=at(), name="n1", data="Buy milk"), now=at())
        yield engine


def test_it_is_on_the_card_and_its_event_until_a_restart(engine, home):
    events = []
    engine.on_event(events.append)
    card = engine.offer(letter(body="From someone", private_body="Can you sign?"), now=at()).card
    assert (
        (card.title, card.body)
        == ("Asha: the lease", "Can you sign?")
        == (events[0].data["title"], events[0].data["body"])
    )
    with pytest.raises(aura.NotFoundError):
        engine.ack("cd_000000000001", now=at(1))
    with opened(home) as other:
        other.configure("ceiling", 4, now=at(1))
        assert [card.title for card in other.pending(now=at(1))] == ["A mail needs you"]
    assert engine.pending(now=at(1)) == [card]
    assert "Asha" not in repr([query(home, f"SELECT * FROM {table}") for table in ("cards", "candidates", "traces")])
    with reopened(engine, home) as again:
        assert [(card.title, card.body) for card in again.pending(now=at(2))] == [("A mail needs you", "From someone")]


def test_it_waits_with_a_held_or_scheduled_candidate_and_follows_its_updates(engine):
    engine.offer(idea(), now=at())
    engine.offer(letter(id="m1"), now=at(1))
    engine.offer(letter("Ravi", id="m1"), now=at(2))
    engine.offer(letter("Noor", deliver_at=at(120)), now=at(3))
    assert [card.title for card in engine.tick(now=at(30))] == ["Ravi: the lease"]
    assert [card.title for card in engine.tick(now=at(120))] == ["Noor: the lease"]


def test_another_engines_update_is_not_hidden_behind_it(engine, home):
    engine.offer(idea(), now=at())
    engine.offer(letter(id="m1"), now=at(1))
    with opened(home) as other:
        other.offer(idea("MAIL", id="m1", title="The mail was recalled"), now=at(2))
    assert [card.title for card in engine.tick(now=at(30))] == ["The mail was recalled"]


def test_each_candidate_on_a_card_brings_its_own(engine):
    engine.offer(letter(priority="urgent"), now=at())
    engine.offer(idea(priority="urgent"), now=at(seconds=1))
    engine.offer(letter("Ravi", priority="urgent"), now=at(seconds=2))
    [card] = engine.pending(now=at(1))
    assert (card.title, card.body) == ("Asha: the lease", "main is red\nRavi: the lease")


def test_it_ends_with_its_card(engine):
    first = engine.offer(letter(), now=at()).card
    engine.ack(first.id, now=at())
    engine.offer(letter("Ravi"), now=at(40))
    assert titles(engine, at(41)) == ["Asha: the lease", "Ravi: the lease"]
    engine.tap(first.id, "dismiss", now=at(42))
    assert titles(engine, at(42)) == ["A mail needs you", "Ravi: the lease"]
    assert titles(engine, at(101)) == ["A mail needs you"] * 2


def test_an_erasure_by_any_engine_drops_it(office, home):
    office.tick(now=at())
    with opened(home) as other:
        other.memory.delete(type="Transaction", now=at(1))
    assert titles(office, at(2)) == ["A note"]
    assert office.call("clerk.peek", {"key": "n1"}, now=at(2)) is None


def test_an_agent_keeps_it_between_calls_for_itself_until_it_lapses(office):
    assert [card.title for card in office.tick(now=at())] == ["Buy milk"]
    assert office.call("snoop.peek", {"key": "n1", "agent": "clerk"}, now=at(1)) is None
    assert [office.call("clerk.peek", {"key": "n1"}, now=at(minute)) for minute in (60, 61)] == ["Buy milk", None]


def test_an_agents_is_bounded(office):
    office.ingest([aura.Custom(ts=at(1), name=f"k{n}", data="x") for n in range(1000)], now=at(1))
    assert [office.call("clerk.peek", {"key": key}, now=at(1)) for key in ("n1", "k0")] == [None, "x"]
    [failure] = office.ingest(aura.Custom(ts=at(2), name="long", data="x" * 2001), now=at(2)).failures
    assert "2000 characters" in failure.error


def test_an_agent_can_end_its_card(office):
    events = []
    [card] = office.tick(now=at())
    office.on_event(events.append)
    for minute in (1, 2):
        office.ingest(aura.Custom(ts=at(minute), name="done", data="n1"), now=at(minute))
    assert [(event.name, event.data["card_id"]) for event in events] == [("card_over", card.id)]
    [record] = office.review.cards(now=at(2))
    assert (record.over, record.lapsed, record.card.title, office.pending(now=at(2))) == (True, False, "A note", [])
    assert office.budget(now=at(2)).tokens == 2
    assert office.review.checkup(now=at(hours=3)).undelivered == ()


def test_an_agent_can_ask_what_became_of_a_candidate(office):
    [card] = office.tick(now=at())
    office.tap(card.id, "useful", now=at(1))
    office.ingest(aura.Custom(ts=at(2), name="n2", data="Buy eggs"), now=at(2))
    office.tick(now=at(2))
    office.learning.missed("n2", now=at(3))
    assert [office.call("clerk.fate", {"id": id}, now=at(3)) for id in ("n1", "n2", "n3")] == [
        {"state": "shown", "shown_at": at().isoformat(), "taps": ["useful"], "missed": False},
        {"state": "held", "shown_at": None, "taps": [], "missed": True},
        None,
    ]


def test_an_agents_own_lessons_are_listed_and_reset_with_the_engines(office):
    assert [(one.kind, one.correction, one.notes) for one in office.learning.lessons(now=at())] == [
        ("NOTE", 0, ("You write notes.",))
    ]
    office.tap(office.tick(now=at())[0].id, "useful", now=at())
    [lesson] = office.learning.lessons(now=at())
    assert (lesson.answers, lesson.notes) == ({"useful": 1}, ("You write notes.",))
    assert [office.learning.reset(kind, now=at()) for kind in ("OTHER", "NOTE", "NOTE")] == [0, 1, 0]
    assert office.learning.lessons(now=at()) == []
