from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

import aura
from aura._api.replay_events import EVENT_TYPES, React
from aura._api.signals import parse_signal
from aura._importer import SortedEvents, spool
from support import T0, at, flow


def sort(events, **options):
    ordered = SortedEvents()
    for event in events:
        ordered.add(event, **options)
    ordered.finish()
    return ordered


@given(
    st.lists(st.tuples(st.integers(-3, 3), st.none() | st.sampled_from("abcdef"), st.text("xy", max_size=2))),
)
def test_it_is_a_stable_sort_that_keeps_the_earliest_of_repeats(drawn):
    events = [aura.Sms(ts=at(days=days * 10_000), id=id, sender="a", text=text) for days, id, text in drawn]
    expected = {}
    for event in sorted(events, key=lambda event: event.ts):
        expected.setdefault(event.id or event, event)
    ordered = sort(events)
    assert list(ordered) == list(expected.values())
    assert (ordered.count, ordered.repeats) == (len(expected), len(events) - len(expected))


def test_the_hour_that_a_clock_change_repeats_is_sorted_by_instant():
    zone = ZoneInfo("America/New_York")
    times = [datetime(2026, 11, 1, 1, minute, tzinfo=zone, fold=fold) for minute in (10, 50) for fold in (1, 0)]
    ordered = sort(aura.Sms(ts=ts, sender="a", text="b") for ts in times * 2)
    assert [f"{event.ts.astimezone(UTC):%H:%M}" for event in ordered] == ["05:10", "05:50", "06:10", "06:50"]


def test_every_type_comes_back_as_it_went_in():
    events = [parse_signal(raw, UTC, EVENT_TYPES) for raw in flow("morning-brief") + flow("quiet-group-chat")] + [
        aura.CalendarEvent(ts=T0, id="day", title="Holi", start=date(2026, 5, 7)),
        aura.Transaction(ts=T0, amount=Decimal("12345678901234567.10"), currency="INR", direction="debit"),
        aura.Custom(ts=T0, name="n", data={"deep": [1.5, None, "₹"]}),
    ]
    assert list(sort(events)) == sorted(events, key=lambda event: event.ts)


def test_two_alike_reactions_are_two_taps():
    assert sort([React(ts=T0, to="TIP", action="useful")] * 2).count == 2


def test_of_exported_calendars_only_the_newest_version_stays():
    versions = [
        aura.CalendarEvent(ts=at(days=-serial), id="e", title=str(serial), start=T0, revision=revision)
        for serial, revision in enumerate([7, 7, 3, None])
    ]
    assert [event.title for event in sort(versions, newest_only=True)] == ["1"]
    assert sort(versions).count == 4


def test_a_sort_that_outgrows_its_cache(monkeypatch):
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 0)
    events = [aura.Sms(ts=at(serial * 7919 % 20_000), sender="a", text="b" * 100) for serial in range(30_000)]
    ordered = sort(events)
    assert ([event.ts for event in ordered], ordered.repeats) == ([at(minute) for minute in range(20_000)], 10_000)


def test_a_temporary_folder_that_is_full_is_named():
    full = spool.Spool()
    full.execute("PRAGMA max_page_count = 4")
    with pytest.raises(aura.InputError, match="TMPDIR"):
        full.append(bytes(2**16))
