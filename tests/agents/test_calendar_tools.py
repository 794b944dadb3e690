"""What the calendar agent knows, through its tools and its published facts."""

from datetime import datetime

import pytest

import aura
from support import KEY, T0, ZONE, at


class BusyReader:
    manifest = aura.Manifest(name="reader", tools=("busy",))

    def observe(self, signals, ctx):
        pass

    def propose(self, ctx):
        return []

    def busy(self, ctx):
        spans = ctx.fact("calendar", "busy", list[dict[str, datetime]])
        return [[f"{span[edge].astimezone(ctx.tz):%d %H:%M}" for edge in ("start", "end")] for span in spans]


@pytest.fixture
def engine():
    with aura.Engine.temporary(tz=ZONE, agents=["calendar", BusyReader()]) as opened:
        yield opened


def event(key, start, end=None, known=-60, **fields):
    """Times are minutes after 09:00."""
    end = None if end is None else at(end)
    return aura.CalendarEvent(ts=at(known), id=key, title=key, start=at(start), end=end, **fields)


def call(engine, tool, **arguments):
    return engine.call(f"calendar.{tool}", arguments, now=T0)


def clocks(rows):
    return [(row["start"][11:16], row["end"] and row["end"][11:16]) for row in rows]


@pytest.mark.parametrize("others", [0, 30])
def test_an_older_version_that_arrives_late_does_not_win(engine, others):
    engine.ingest([event("moved", 120, known=-10), event("gone", 60, known=-10, cancelled=True)], now=T0)
    padding = [event(f"later {n}", 5000) for n in range(others)]
    engine.ingest([event("moved", 60), event("gone", 60), *padding], now=T0)
    assert clocks(call(engine, "events_today")) == [("11:00", None)]
    engine.ingest(event("gone", 60, 90, known=-5), now=T0)
    assert clocks(call(engine, "events_today")) == [("10:00", "10:30"), ("11:00", None)]


def test_today_holds_what_began_long_ago_and_not_what_ended_at_midnight(engine):
    term = {"type": "calendar", "ts": T0, "id": "term", "title": "Term", "start": "2026-01-05", "end": "2026-09-01"}
    engine.ingest([term, event("night", -700, -400), event("yesterday", -700, -540), event("next", 900)], now=T0)
    found = call(engine, "events_today")
    assert [row["id"] for row in found] == ["term", "night"]
    assert (found[0]["start"], found[0]["end"], found[0]["all_day"]) == ("2026-01-05", "2026-09-01", True)


def test_an_all_day_event_keeps_its_date_in_another_zone(home):
    with aura.Engine.open(home, key=KEY, tz="Pacific/Kiritimati", agents=["calendar"]) as engine:
        engine.ingest({"type": "calendar", "ts": T0, "id": "a", "title": "Holiday", "start": "2026-05-09"}, now=T0)
    with aura.Engine.open(home, key=KEY, tz="Pacific/Pago_Pago", agents=["calendar"]) as engine:
        assert [len(call(engine, "events_today", day=f"2026-05-{day}")) for day in ("08", "09", "10")] == [0, 1, 0]


def test_clashes_need_a_stated_overlap(engine):
    holiday = {"type": "calendar", "ts": T0, "id": "holiday", "title": "Holiday", "start": "2026-05-07"}
    timed = [
        event("a", 0, 60),
        event("b", 45, 90),
        event("c", 90, 120),
        event("d", 100),
        event("e", 200),
        event("f", 210),
    ]
    engine.ingest([holiday, *timed], now=T0)
    found = [(row["first"]["id"], row["second"]["id"], row["minutes"]) for row in call(engine, "detect_conflicts")]
    assert found == [("a", "b", 15), ("c", "d", 0)]


def test_free_slots_leave_out_events_travel_and_the_past(engine):
    engine.ingest(
        [event("a", 60, 120), event("b", 90, 100), event("c", 140), event("d", 360, 420, travel_min=45)], now=T0
    )
    slots = call(engine, "suggest_slots", earliest="07:00:00")
    assert clocks(slots) == [("09:00", "10:00"), ("11:50", "14:00"), ("16:00", "18:00")]
    assert clocks(call(engine, "suggest_slots", duration_min=125)) == [("11:50", "14:00")]


def test_when_to_leave(engine):
    engine.ingest([event("near", 120), event("far", 120, travel_min=40, buffer_min=5)], now=T0)
    assert call(engine, "travel_aware_alert", event_id="near") is None
    assert call(engine, "travel_aware_alert", event_id="near", travel_min=10)["leave_by"] == at(95).isoformat()
    assert call(engine, "travel_aware_alert", event_id="far")["alert_at"] == at(60).isoformat()


def test_bad_arguments_are_named(engine):
    with pytest.raises(aura.NotFoundError, match="event_id"):
        call(engine, "travel_aware_alert", event_id="nothing")
    with pytest.raises(aura.InputError, match="latest"):
        call(engine, "suggest_slots", earliest="19:00:00")
    with pytest.raises(aura.InputError, match="day"):
        call(engine, "events_today", day="9999-12-31")


def test_busy_covers_today_and_tomorrow(engine):
    holiday = {"type": "calendar", "ts": T0, "id": "holiday", "title": "Holiday", "start": "2026-05-07"}
    engine.ingest([holiday, event("a", -120, -60), event("b", 1440), event("c", 2880, 2940)], now=T0)
    assert engine.call("reader.busy", {}, now=T0) == [["07 07:00", "07 08:00"], ["08 09:00", "08 09:30"]]
    engine.tick(now=at(days=1))
    assert engine.call("reader.busy", {}, now=at(days=1)) == [["08 09:00", "08 09:30"], ["09 09:00", "09 10:00"]]


def test_an_idle_tick_reads_and_writes_nothing(engine):
    engine.ingest(event("a", 400, travel_min=10), now=T0)
    engine.tick(now=T0)
    rows = engine.audit.verify().rows
    for minutes in range(1, 20):
        engine.tick(now=at(minutes))
    assert engine.audit.verify().rows == rows


def test_a_free_event_takes_no_time_and_a_declined_one_is_gone(engine):
    engine.ingest([event("a", 0, 60), event("note", 0, 120, free=True), event("no", 30, 200, declined=True)], now=T0)
    assert [(row["id"], row["free"]) for row in call(engine, "events_today")] == [("a", False), ("note", True)]
    assert call(engine, "detect_conflicts") == []
    assert clocks(call(engine, "suggest_slots")) == [("10:00", "18:00")]
    assert engine.call("reader.busy", {}, now=T0) == [["07 09:00", "07 10:00"]]


def test_one_meeting_in_two_calendars_is_no_clash(engine):
    def copy(key, **fields):
        return aura.CalendarEvent(ts=T0, id=key, title="Review", start=at(60), end=at(90), **fields)

    engine.ingest([copy("home"), copy("work", location="Room 1")], now=T0)
    assert [row["id"] for row in call(engine, "events_today")] == ["work"]
    engine.ingest(copy("other", location="Room 2"), now=T0)
    assert len(call(engine, "detect_conflicts")) == 1


def test_a_day_with_a_clock_change_has_its_real_length():
    with aura.Engine.temporary(tz="Europe/Berlin", agents=["calendar"]) as engine:
        [slot] = call(engine, "suggest_slots", day="2026-10-25", earliest="0:00", latest="24:00")
    assert slot["minutes"] == 25 * 60


def test_coming_occurrences_do_not_move_busy_to_their_own_days(engine):
    engine.ingest([event("a", 60, 90), event("far", 90 * 1440, known=89 * 1440)], now=T0)
    assert engine.call("reader.busy", {}, now=T0) == [["07 10:00", "07 10:30"]]
