"""Erasing takes what was asked, with whatever drew on it, and nothing else. What it took does not come back."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import pytest

import aura
from comms_support import ASHA, ASK, MIRA
from support import KEY, ZONE, at, flow, idea, replay

LATER = at(days=4)


@pytest.fixture
def engine(home):
    with aura.Engine.open(home, key=KEY, tz=ZONE, simulated=True) as opened:
        yield opened


def everything(engine):
    return json.dumps(engine.memory.export(now=LATER), ensure_ascii=False)


def kinds(engine):
    return sorted(kind for record in engine.review.cards() for kind in record.card.kinds)


def mail(minutes, sender=ASHA, text=ASK):
    return aura.Email(ts=at(minutes), id=f"m{minutes}", sender=sender, to=(MIRA,), subject="Lease", text=text)


def visit(name, start, end, known=-600):
    return aura.CalendarEvent(ts=at(known), id=name, title=name, start=at(hours=start - 9), end=at(hours=end - 9))


def pulse(minutes):
    return aura.Health(ts=at(minutes), metric="heart_rate_bpm", value=60 + minutes // 30)


def said(minutes):
    return aura.Notification(ts=at(minutes), app="chat", channel="Choir", sender="Dev", text="haha")


def paid(days):
    return aura.Transaction(ts=at(days=days), amount=100, currency="INR", direction="debit", payee="Shop")


def test_a_message_takes_its_own_card_and_no_reminder_that_shares_its_words(engine):
    engine.configure("comms.names", "Mira, mira@work.example")
    ask = "Mira, could you please pay today?"
    for minutes, sender in ((0, ASHA), (120, "Dev <dev@work.example>")):
        engine.ingest(mail(minutes, sender, ask), now=at(minutes))
        assert len(engine.tick(now=at(minutes + 5))) == 1
    rent = engine.offer(idea(title="Pay rent", deliver_at=at(hours=5)), now=at(126))
    first, _ = (node for node in engine.memory.nodes(type="Conversation") if node.data.get("summary"))
    assert "pay" in first.data["summary"]
    engine.memory.delete([first.id], now=at(130))
    assert [record.card.data.get("signal_ids") for record in engine.review.cards()] == [["m120"], None]
    assert [card.title for card in engine.tick(now=at(hours=5))] == ["Pay rent"]
    assert engine.trace(rent.trace_id)


def test_a_trace_that_stays_loses_the_candidate_that_goes(engine):
    engine.offer(idea(title="Secret", value=0.1, expires=at(hours=5)), now=at())
    waiting = engine.offer(idea(title="Waits", value=0.2, expires=at(hours=5)), now=at(10))
    winner = engine.offer(idea(title="Wins"), now=at(60))
    checkpoint = engine.audit.checkpoint()
    engine.memory.delete(since=at(), until=at(1), now=at(61))
    assert "Secret" not in everything(engine)
    assert [row.get("title") for row in engine.trace(winner.trace_id)["candidates"]] == ["Wins", None, "Waits"]
    assert (engine.decision(waiting.candidate_id).state, engine.audit.verify(checkpoint).ok) == ("held", True)


def test_a_reminder_outlives_the_erasure_of_the_decision_that_scheduled_it(engine):
    engine.offer(idea(title="Pay rent", deliver_at=at(days=1)), now=at())
    engine.tick(now=at(hours=15))
    engine.memory.delete(since=at(hours=14), until=at(hours=16), now=at(hours=17))
    engine.tick(now=at(hours=17))
    assert [card.title for card in engine.tick(now=at(days=1))] == ["Pay rent"]
    assert engine.budget(now=at(days=1)).tokens == 2


@pytest.mark.parametrize(
    ("name", "node_type", "signs", "stay"),
    [
        ("morning-brief", "HealthSnapshot", ["sleep_min", "312", "5 h 12"], []),
        ("morning-brief", "Event", ["DSA Quiz"], ["SLEEP_GLANCE"]),
        ("quiet-group-chat", "HealthSnapshot", ["rmssd", '"load"'], ["BATCH_DIGEST", "PARCEL_ARRIVED"]),
        ("spend-mirror", "Transaction", ["37,000", "37000", "account_last4", "balance"], []),
    ],
)
def test_a_type_takes_its_figures_out_of_traces_and_cards(engine, name, node_type, signs, stay):
    def decisions():
        export = engine.memory.export(now=LATER)
        words = [trace["trace"]["rationale"] for trace in export["traces"]]
        facts = [trace["trace"]["signals"] for trace in export["traces"]]
        return json.dumps([words, facts, [card["card"]["data"] for card in export["cards"]]], ensure_ascii=False)

    replay(flow(name), engine=engine)
    assert any(sign in decisions() for sign in signs)
    engine.memory.delete(type=node_type, now=LATER)
    assert ([sign for sign in signs if sign in decisions()], kinds(engine)) == ([], stay)


def test_the_first_releases_decisions_go_with_what_they_drew_on(home):
    home.mkdir()
    shutil.copy(Path(__file__).parents[1] / "data" / "stores" / "format-7.sqlite", home / "memory.sqlite")
    with aura.Engine.open(home, key=KEY) as engine:
        before = set(kinds(engine))
        engine.memory.delete(type="HealthSnapshot", now=LATER)
        gone = before - set(kinds(engine))  # the alert was decided with the brief, in one trace
        assert gone == {"SLEEP_GLANCE", "NAP_15", "MUTE_GROUP_30", "SHOW_BRIEF", "LEAVE_BY_ALERT"}
        assert '"sleep_min": 312' not in everything(engine)
        (quiz,) = engine.memory.nodes(type="Event")
        start = datetime.fromisoformat(quiz.data["times"][0])
        assert engine.memory.delete(type="Event", since=start, until=start.replace(second=1), now=LATER).nodes
        assert ("DSA Quiz" in everything(engine), engine.audit.verify().ok) == (False, True)


def test_a_range_takes_the_events_readings_and_messages_of_its_hours_and_no_others(engine):
    events = [visit("lunch", 13, 14), visit("clinic", 15, 16), visit("drive", 15.5, 17), visit("tea", 16, 17)]
    holiday = aura.CalendarEvent(ts=at(-600), id="holiday", title="holiday", start=at().date())
    engine.ingest([*events, holiday, *map(pulse, range(0, 600, 30)), *map(said, (298, 299, 300, 301))], now=at(600))
    engine.memory.delete(since=at(299), until=at(hours=7), now=at(600))
    assert sorted(node.key for node in engine.memory.nodes(type="Event")) == ["holiday", "tea"]
    (day,) = engine.memory.nodes(type="HealthSnapshot")
    assert [value - 60 for _, value in day.data["readings"]] == [*range(10), *range(14, 20)]
    assert [len(node.data["messages"]) for node in engine.memory.nodes(type="Conversation")] == [1]
    engine.memory.delete(since=at(hours=-9), until=at(hours=15), now=LATER)
    assert engine.memory.nodes() == []


def test_a_range_leaves_a_payee_whom_other_payments_name(engine):
    engine.ingest([paid(0), paid(1)], now=LATER)
    engine.memory.delete(since=at(hours=12), now=LATER)
    assert sorted(node.type for node in engine.memory.nodes()) == ["Place", "Transaction"]


@pytest.mark.parametrize("by", ["ids", "type", "range"])
@pytest.mark.parametrize("signal", [visit("clinic", 9, 10), pulse(0), mail(0), said(0), paid(0)], ids=type)
def test_what_was_erased_comes_back_only_when_it_is_asked_for(engine, signal, by):
    def held():
        return [node for node in engine.memory.nodes() if node.type not in ("User", "App", "Person", "Place")]

    engine.ingest(signal, now=at(5))
    nodes = held()
    selection = {"ids": [node.id for node in nodes], "type": nodes[0].type}
    engine.memory.delete(**({by: selection[by]} if by in selection else {"since": at(-1), "until": at(1)}), now=at(9))
    again = engine.ingest(signal, now=at(10))
    assert (again.accepted, again.duplicates, again.erased, held()) == (0, 1, 1, [])
    assert engine.ingest(signal, restore_erased=True, now=at(11)).accepted == 1
    assert len(held()) == len(nodes)
    known = engine.ingest(signal, restore_erased=True, now=at(12))
    assert (known.accepted, known.duplicates, known.erased) == (0, 1, 0)


def test_a_new_export_of_an_erased_event_is_kept_out_and_a_later_signal_is_not(engine):
    engine.ingest(visit("clinic", 9, 10), now=at(5))
    engine.memory.delete(since=at(-1), now=at(9))
    result = engine.ingest([visit("clinic", 9, 10, known=10), pulse(8), pulse(10)], now=at(10))
    assert (result.accepted, result.erased, engine.memory.nodes(type="Event")) == (1, 2, [])


@pytest.mark.parametrize(("signal", "name"), [(said(0), "conversations"), (visit("a", 9, 10), "events")])
def test_what_retention_purged_comes_back_once_it_would_be_kept(engine, signal, name):
    engine.ingest(signal, now=at(5))
    engine.configure(f"retention.{name}", 7, now=at(5))
    assert engine.memory.purge(now=at(days=10))[name]
    assert engine.ingest(signal, now=at(days=10)).erased == 1
    engine.configure(f"retention.{name}", 30, now=at(days=10))
    assert [engine.ingest(signal, now=at(days=10)).accepted for _ in range(2)] == [1, 0]


def test_erasing_an_event_does_not_send_the_brief_again(engine):
    engine.ingest([visit("lunch", 13, 14), visit("clinic", 17, 18)], now=at(-600))
    assert [card.kinds for card in engine.tick(now=at(-60))] == [("SHOW_BRIEF",)]
    engine.memory.delete([node.id for node in engine.memory.nodes() if node.key == "clinic"], now=at())
    assert (engine.tick(now=at()), kinds(engine)) == ([], [])
