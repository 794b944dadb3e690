"""What a batch of signals leaves behind, whatever its size and order."""

import math
from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

import aura
from aura._api import wire
from aura._api.signals import identity
from support import ZONE, at, idea


class Listener:
    def __init__(self, name):
        self.manifest, self.heard = aura.Manifest(name=name, signals=("health", "sms")), []

    def observe(self, signals, ctx):
        self.heard += signals

    def propose(self, ctx):
        return []


def steps(numbers, *, apart_s=1, has_id=False):
    return [
        aura.Health(ts=at(seconds=apart_s * number), id=str(number) if has_id else None, metric="steps", value=number)
        for number in numbers
    ]


@pytest.mark.parametrize("size", [70, 700])
@pytest.mark.parametrize("kind", [{}, {"apart_s": 0}, {"has_id": True}], ids=["timed", "sharing slots", "with ids"])
def test_each_agent_takes_a_signal_once_however_many_came_since(home, size, kind):
    first, second = Listener("first"), Listener("second")
    batches = [steps(range(start, start + size), **kind) for start in range(0, 1400, size)]
    with aura.Engine.open(home, tz=ZONE, agents=[first]) as engine:
        assert sum(engine.ingest(batch).accepted for batch in batches) == 1400
    with aura.Engine.open(home, tz=ZONE, agents=[first, second]) as engine:
        assert sum(engine.ingest(batch).accepted for batch in reversed(batches)) == 1400
        assert engine.ingest(steps(range(1400), **kind)).duplicates == 1400
    assert [sorted(signal.value for signal in agent.heard) for agent in (first, second)] == [list(range(1400))] * 2


@pytest.mark.parametrize("kind", [{}, {"has_id": True}], ids=["timed", "with ids"])
def test_erasing_a_span_keeps_its_signals_out_and_no_others(home, kind):
    signals = steps(range(5), apart_s=0.001, **kind)
    with aura.Engine.open(home, tz=ZONE, agents=[Listener("listener")]) as engine:
        engine.ingest(signals)
        engine.memory.delete(since=signals[1].ts, until=signals[3].ts, now=at(1))
        assert [engine.ingest(signal).erased for signal in signals] == [0, 1, 1, 0, 0]
        assert [engine.ingest(signal, restore_erased=True).accepted for signal in signals] == [0, 1, 1, 0, 0]


def test_a_batch_says_which_signals_were_repeats_and_which_wait_for_memory_to_resume(home):
    listener, quiet = Listener("listener"), aura.Device(ts=at(), event="dnd_on")
    with aura.Engine.open(home, tz=ZONE, agents=[listener]) as engine:
        engine.ingest(steps([0]), now=at(1))
        engine.configure("memory.paused", True, now=at(1))
        batch = [*steps([0, 1, 1, 2]), quiet]
        assert engine.ingest(batch, now=at(1)) == aura.Ingested(accepted=1, duplicates=2, paused=2, failures=())
        assert engine.offer(idea(), now=at(1)).reason_code == "dnd"
        engine.configure("memory.paused", None, now=at(1))
        assert engine.ingest(batch, now=at(1)) == aura.Ingested(accepted=2, duplicates=3, failures=())
    assert listener.heard == steps([0, 1, 2])


def test_agents_get_signals_in_time_order_and_ties_as_they_came(home):
    listener, tie = Listener("listener"), aura.Sms(ts=at(seconds=2), sender="Asha", text="hi")
    with aura.Engine.open(home, tz=ZONE, agents=[listener]) as engine:
        engine.ingest([*steps([3]), tie, *steps([2, 1])])
    assert listener.heard == [*steps([1]), tie, *steps([2, 3])]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Etc/GMT+12"])
@pytest.mark.parametrize("ts", ["1900-01-01T00:00:00+14:00", "8999-12-31T23:59:59-12:00"])
def test_what_the_built_in_agents_write_of_the_earliest_and_latest_times_is_committed(zone, ts):
    events = [
        {"type": "notification", "app": "chat", "sender": "Asha", "text": "can you send the slides?"},
        {"type": "calendar", "id": "timed", "title": "Review", "start": ts, "travel_min": 10_000},
        {"type": "calendar", "id": "all day", "title": "Leave", "start": ts[:10]},
        {"type": "health", "metric": "sleep_min", "value": 300},
        {"type": "health", "metric": "heart_rate_bpm", "value": 70},
        {"type": "device", "event": "unlock"},
        {"type": "transaction", "amount": "20", "currency": "INR", "direction": "debit", "payee": "Cafe"},
    ]
    with aura.Engine.temporary(tz=zone) as engine:
        assert engine.ingest([{"ts": ts, **event} for event in events], now=at()).accepted == len(events)
        assert engine.tick(now=at()) == []


def test_identities_stay_as_stores_hold_them():
    sms = aura.Sms(ts=at().replace(2026, 5, 7, 9), sender="Asha", text="hi")
    payment = aura.Transaction(ts=sms.ts, amount=Decimal("4.50"), currency="INR", direction="debit")
    assert identity(sms) == b'["sms",{"sender":"Asha","text":"hi","ts":1778124600.0}]'
    assert identity(payment) == (
        b'["transaction",{"amount":"4.5","currency":"INR","direction":"debit","ts":1778124600.0}]'
    )


@pytest.mark.parametrize("bad", [math.nan, -math.nan, math.inf, -math.inf])
@pytest.mark.parametrize("beside", [None, 10**30])
def test_a_number_that_json_lacks_is_told_from_none(bad, beside):
    assert wire.encode({"a": None, "b": [beside, 1e308]}).startswith(b'{"a":null')
    with pytest.raises(aura.InputError, match="`b` is"):
        wire.encode({"a": None, "b": [beside, bad]})


def test_an_empty_id_is_no_id(engine):
    switches = [aura.Device(ts=at(minute), id="", event=event) for minute, event in enumerate(("dnd_on", "dnd_off"))]
    assert [engine.ingest(switch, now=at(2)).accepted for switch in switches * 2] == [1, 1, 0, 0]
    assert engine.offer(idea(), now=at(2)).state == "shown"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"type": "calendar", "id": "", "title": "Lab", "start": "2026-05-07"}, "`id`"),
        ({"type": "transaction", "amount": "1", "currency": "", "direction": "debit"}, "`currency`"),
        ({"type": "custom", "name": "", "data": 1}, "`name`"),
        ({"type": "candidate", "kind": "A", "title": "t", "value": 0.9, "action": {"name": "PAY"}}, "`action`"),
    ],
)
def test_an_event_that_would_be_misread_is_refused(engine, fields, cause):
    with pytest.raises(aura.InputError, match=cause):
        engine.ingest({"ts": at(), **fields}, now=at())


def test_an_event_may_end_in_the_hour_that_the_clocks_repeat(engine):
    first = datetime(2027, 11, 7, 1, 40, tzinfo=ZoneInfo("America/New_York"))
    second = first.replace(minute=10, fold=1)
    assert engine.ingest(aura.CalendarEvent(ts=at(), id="a", title="Shift", start=first, end=second), now=at()).accepted
    with pytest.raises(aura.InputError, match="before `start`"):
        engine.ingest(aura.CalendarEvent(ts=at(), id="b", title="Shift", start=second, end=first), now=at())
