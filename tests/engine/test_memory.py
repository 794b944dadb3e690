"""Retention, counters, and the person's say over memory."""

from datetime import date
from itertools import pairwise

import pytest

import aura
from support import ZONE, at, idea, query, tick_daily

TYPES = ("Conversation", "Event", "Transaction", "HealthSnapshot")


class Diary:
    """Remembers each custom signal as a node of the type that it names, at a place."""

    manifest = aura.Manifest(name="diary", signals=("custom",))

    def observe(self, signals, ctx):
        for signal in signals:
            node = aura.Node(signal.name, signal.id, signal.ts, {"title": signal.id})
            place = aura.Node("Place", signal.data, signal.ts, {"name": signal.data})
            ctx.remember(node)
            ctx.remember(place)
            ctx.link(node, "located_at", place)
            ctx.save("last", signal.id)

    def propose(self, ctx):
        return []


@pytest.fixture
def engine(home):
    with aura.Engine.open(home, tz=ZONE, agents=[Diary()]) as opened:
        yield opened


def note(engine, type, title, place="Ola", day=0):
    return engine.ingest(aura.Custom(ts=at(days=day), id=title, name=type, data=place), now=at(days=day))


def keys(engine, **selection):
    return sorted(node.key for node in engine.memory.nodes(**selection))


def test_each_type_is_kept_for_its_own_time(engine, home):
    for type in TYPES:
        note(engine, type, type)
    engine.offer(idea(), now=at())
    left = {}
    for day in (30, 31, 91, 366):
        engine.memory.purge(now=at(days=day))
        left[day] = (len(engine.traces()), keys(engine), len(engine.memory.counters()))
    assert left == {
        30: (1, ["Conversation", "Event", "HealthSnapshot", "Ola", "Transaction"], 1),
        31: (0, ["Event", "HealthSnapshot", "Ola", "Transaction"], 1),
        91: (0, ["HealthSnapshot", "Ola", "Transaction"], 1),
        366: (0, [], 0),
    }
    for table in ("cards", "candidates", "signals", "timed_signals", "agent_state", "edges"):
        assert query(home, f"SELECT count(*) FROM {table}") == [(0,)], table
    assert engine.audit.verify().ok


def test_retention_can_be_shortened_or_turned_off(engine):
    note(engine, "Event", "Viva")
    engine.offer(idea(), now=at())
    engine.configure("retention.traces", "never")
    engine.configure("retention.events", "7")
    counts = engine.memory.purge(now=at(days=300))
    assert (counts["events"], counts["traces"], engine.settings()["retention.events"]) == (1, 0, 7)
    for key, value in [("retention.events", 8), ("retention.secrets", 7)]:
        with pytest.raises(aura.InputError, match="retention is"):
            engine.configure(key, value)


def test_only_a_deciding_call_purges_by_itself(engine):
    engine.offer(idea(), now=at())
    tick_daily(engine, 1, 30)
    later = at(days=31)
    engine.budget(now=later)
    engine.audit.roots(now=later)
    engine.memory.export(now=later)
    assert len(list(engine.export(now=later))) == 1
    engine.tick(now=later)
    assert engine.traces() == []


def test_a_clock_that_leaps_years_ahead_purges_nothing_until_it_has_run_for_a_week(engine):
    engine.offer(idea(), now=at())
    for day in (3650, 3651, 1, 2, *range(4000, 4007)):
        engine.tick(now=at(days=day))
        assert len(engine.traces()) == 1, day
    engine.tick(now=at(days=4007))
    assert engine.traces() == []


def test_a_wrong_clock_that_is_set_to_another_wrong_time_purges_nothing(engine):
    engine.offer(idea(), now=at())
    for day in (3650, 730, 731):
        engine.tick(now=at(days=day))
    assert len(engine.traces()) == 1


def test_counters_outlive_the_traces_that_they_count(engine):
    engine.configure("ceiling", 5)
    for hour, action in enumerate(["useful", "dismiss", None, None]):
        card = engine.offer(idea(), now=at(hours=hour)).card
        if action:
            engine.tap(card.id, action, now=at(hours=hour))
    engine.offer(idea(value=0.1), now=at(hours=5))
    expected = [
        aura.DailyCounter(date=date(2026, 5, 7), kind="BUILD_FAILED", count=4, accept_rate=0.25, dismiss_rate=0.25),
        aura.DailyCounter(date=date(2026, 5, 7), kind="do_nothing", count=1, accept_rate=0, dismiss_rate=0),
    ]
    assert engine.memory.counters() == expected
    assert engine.memory.purge(now=at(days=31))["traces"] == 5
    assert engine.memory.counters() == expected


def test_nodes_can_be_listed_and_their_edges_followed(engine):
    for day, title in enumerate(["Viva", "Quiz", "Lab"]):
        note(engine, "Event", title, day=day)
    assert keys(engine, type="Event", since=at(days=1), until=at(days=2)) == ["Quiz"]
    (last,) = engine.memory.nodes(type="Event", limit=1)
    (edge,) = engine.memory.edges(last.id)
    assert (last.key, edge.kind, keys(engine, ids=[edge.target])) == ("Lab", "located_at", ["Ola"])
    with pytest.raises(aura.NotFoundError, match="999"):
        engine.memory.edges(999)
    with pytest.raises(aura.InputError, match="Conversation"):
        engine.memory.nodes(type="Planet")


def test_the_export_holds_nodes_traces_and_corrections(engine):
    note(engine, "Event", "Viva")
    engine.correct(engine.offer(idea(), now=at()).trace_id, "Too early", now=at())
    everything = engine.memory.export()
    assert everything["nodes"][0]["data"] == {"title": "Viva"}
    assert [row["trace"] for row in everything["traces"]] == engine.traces()
    assert [(row["note"], row["ts"]) for row in everything["corrections"]] == [
        ("Too early", at().isoformat(timespec="milliseconds"))
    ]


def test_deleting_a_node_takes_the_decisions_that_drew_on_it_and_what_only_it_linked_to(engine):
    note(engine, "Event", "Viva", place="Ola")
    note(engine, "Event", "Quiz", place="Hall")
    note(engine, "Event", "Lab", place="Hall")
    nodes = {node.key: aura.Nodes(node.type, node.key, agent=node.agent) for node in engine.memory.nodes()}
    for title, key in (("viva at nine", "Viva"), ("A cab", "Ola"), ("Solar panels", None), ("Go to Hall", "Hall")):
        engine.offer(idea(title=title, surface="SILENT", drew_on=[nodes[key]] if key else []), now=at())
    ids = [node.id for node in engine.memory.nodes() if node.key in ("Viva", "Quiz")]
    assert engine.memory.delete(ids, now=at()) == aura.Erased(nodes=3, traces=2)
    assert (keys(engine), [card.title for card in engine.pending()]) == (
        ["Hall", "Lab"],
        ["Solar panels", "Go to Hall"],
    )
    assert "viva" not in str(engine.memory.export()).lower()
    assert engine.audit.verify().ok


def test_deleting_a_time_range_takes_its_decisions_and_returns_a_scheduled_token(engine):
    note(engine, "Event", "Viva", day=-1)
    note(engine, "Event", "Quiz")
    engine.offer(idea("OLD"), now=at(days=-1))
    engine.offer(idea(deliver_at=at(30)), now=at())
    engine.memory.delete(since=at(-60), now=at(1))
    assert (keys(engine, type="Event"), [trace["chosen"] for trace in engine.traces()]) == (["Viva"], ["OLD"])
    assert (engine.tick(now=at(30)), engine.budget(now=at(30)).tokens, engine.audit.verify().ok) == ([], 3, True)


def test_a_deleted_nodes_id_is_never_given_to_another(engine):
    note(engine, "Event", "Viva")
    first = {node.id for node in engine.memory.nodes()}
    engine.memory.delete(first)
    note(engine, "Event", "Quiz")
    assert first.isdisjoint(node.id for node in engine.memory.nodes())


def test_an_id_counts_once_until_the_trace_of_its_card_is_purged(engine):
    engine.offer(idea(id="x", value=0.1, expires=at(days=50)), now=at())
    shown = []
    for last, day in pairwise((0, 40, 41, 71, 72)):
        tick_daily(engine, last + 1, day - 1)
        shown.append(engine.offer(idea(id="x", expires=at(days=99)), now=at(days=day)).card)
    assert [card is not None for card in shown] == [True, False, False, True]


def test_deleting_needs_a_selection_that_exists(engine):
    note(engine, "Event", "Viva")
    with pytest.raises(aura.InputError, match="say what to delete"):
        engine.memory.delete()
    with pytest.raises(aura.NotFoundError):
        engine.memory.delete([1, 999])
    assert (engine.memory.delete([]).nodes, keys(engine)) == (0, ["Ola", "Viva"])


def test_while_memory_is_paused_agents_see_nothing_and_the_gate_works_on(engine):
    engine.configure("memory.paused", True)
    assert (note(engine, "Event", "Viva").paused, keys(engine)) == (1, [])
    engine.ingest(aura.Device(ts=at(), event="dnd_on"), now=at())
    assert engine.offer(idea(), now=at()).reason_code == "dnd"
    engine.configure("memory.paused", None)
    assert (note(engine, "Event", "Viva").accepted, keys(engine)) == (1, ["Ola", "Viva"])
