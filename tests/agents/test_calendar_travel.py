"""Where travel times come from, and which events need none."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import aura
from support import T0, ZONE, at

HOME = "12.9716, 77.5946"
NORTH = {"latitude": 13.0166, "longitude": 77.5946}  # 5 km from home
FURTHER = {"latitude": 13.0346, "longitude": 77.5946}  # 2 km more


class Travel:
    manifest = aura.Manifest(name="travel", signals=("custom",))

    def observe(self, signals, ctx):
        ctx.publish("minutes", signals[-1].data)

    def propose(self, ctx):
        return []


@pytest.fixture
def engine():
    with aura.Engine.temporary(tz=ZONE, agents=["calendar", Travel()]) as opened:
        opened.configure("calendar.home", HOME, now=at(-120))
        opened.configure("calendar.places", "Campus=25; campus gym = 40 min, Home=0; 図書館=12", now=at(-120))
        yield opened


def event(key="e", start=240, minutes=60, known=-120, **fields):
    return aura.CalendarEvent(ts=at(known), id=key, title=key, start=at(start), end=at(start + minutes), **fields)


def answer(minutes, known=-120):
    return aura.Custom(ts=at(known), name="route", data=minutes)


def way(engine, *signals):
    engine.ingest(signals, now=T0)
    found = engine.call("calendar.travel_aware_alert", {"event_id": "e"}, now=T0)
    return found and (found["travel_min"], found["source"])


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"location": "Mill Road", "travel_min": 7}, (7, "event")),
        ({"location": "mill  road", **NORTH}, (33, "plugin")),
        ({"location": "LT-3, CAMPUS", **NORTH}, (25, "setting")),
        ({"location": "Campus Gym"}, (40, "setting")),
        ({"location": "市立図書館"}, (12, "setting")),
        ({"location": "Hippocampus Cafe", **NORTH}, (21, "coordinates")),
        ({"latitude": 13.4216, "longitude": 77.5946}, (102, "coordinates")),
        ({"location": "Home", **NORTH}, None),
        ({"latitude": 12.972, "longitude": 77.5946}, None),
        ({"latitude": 28.6, "longitude": 77.2}, None),
        ({"location": "Somewhere new"}, None),
        ({"location": "Campus", "travel_min": 20, "online": True}, None),
    ],
)
def test_the_first_source_that_knows(engine, fields, expected):
    assert way(engine, answer({"Mill Road": 33}), event(**fields)) == expected


@pytest.mark.parametrize(
    ("location", "is_call"),
    [
        ("Zoom", True),
        ("https://us02web.zoom.us/j/123?pwd=abc", True),
        ("meet.google.com/abc-defg-hij", True),
        ("Microsoft Teams Meeting", True),
        ("Online (Google Meet)", True),
        ("Phone call: +91 98450 00000", True),
        ("Zoom Room 4", False),
        ("Hall B; https://zoom.us/j/1", False),
        ("https://maps.google.com/?q=meet", False),
        ("Meet at the station", False),
        ("Conference 2", False),
    ],
)
def test_a_call_needs_no_travel(engine, location, is_call):
    assert way(engine, event(location=location, travel_min=20)) == (None if is_call else (20, "event"))


@pytest.mark.parametrize(
    ("before", "fields", "expected"),
    [
        ({"location": "Campus, LT-3"}, {"location": "Campus, Lab 2"}, None),
        ({"location": "Campus", "start": 30}, {"location": "Campus"}, (25, "setting")),
        ({"location": "Campus", "free": True}, {"location": "Campus"}, (25, "setting")),
        ({"location": "Campus", "declined": True}, {"location": "Campus"}, (25, "setting")),
        ({"location": "Campus"}, {"location": "Campus", "travel_min": 5}, (5, "event")),
        (NORTH, NORTH, None),
        (NORTH, FURTHER, (12, "coordinates")),
        ({"location": "Zoom"}, FURTHER, (27, "coordinates")),
    ],
)
def test_a_journey_starts_at_the_last_event(engine, before, fields, expected):
    assert way(engine, event("before", **{"start": 150} | before), event(**fields)) == expected


def test_a_plugins_new_answer_moves_the_scheduled_alert(engine):
    engine.ingest([event(location="Campus"), answer({"e": 30, "Campus": 1})], now=at(-60))
    assert [card.title for card in engine.tick(now=at(-60))] == ["e at 13:00, leave by 12:15"]
    engine.ingest(answer({"e": 90}, known=0), now=T0)
    assert engine.tick(now=T0) == []
    assert [card.title for card in engine.tick(now=at(120))] == ["Leave by 11:15 for e"]
    assert (engine.tick(now=at(180)), engine.budget(now=at(180)).tokens) == ([], 1)


@pytest.mark.parametrize("change", [{"location": "Zoom"}, {"location": "Campus", "declined": True}])
def test_an_alert_is_withdrawn_when_there_is_nowhere_to_go(engine, change):
    engine.ingest(event(location="Campus"), now=at(-60))
    engine.tick(now=at(-60))
    assert engine.budget(now=at(-60)).tokens == 1
    engine.ingest(event(known=0, **change), now=T0)
    assert (engine.tick(now=T0), engine.tick(now=at(190)), engine.budget(now=at(190)).tokens) == ([], [], 2)


@pytest.mark.parametrize("minutes", [{"Campus": -1}, {"Campus": "far"}, [30]])
def test_a_plugins_bad_answer_is_named_and_passed_over(engine, caplog, minutes):
    assert way(engine, answer(minutes), event(location="Campus")) == (25, "setting")
    assert "`minutes` are ignored" in caplog.text
    assert "Campus" not in caplog.text


@pytest.mark.parametrize(
    ("name", "value"), [("places", "Campus"), ("places", "A=1; B=soon"), ("home", "Bengaluru"), ("home", "97, 12")]
)
def test_a_setting_in_the_wrong_form_is_refused(engine, name, value):
    with pytest.raises(aura.InputError, match=f"calendar.{name} .* as in"):
        engine.configure(f"calendar.{name}", value, now=T0)


def test_the_brief_tells_of_a_journey_that_does_not_fit(engine):
    call = event("Standup", 170, location="https://zoom.us/j/1?pwd=secret")
    engine.ingest([call, event("Viva", location="Campus")], now=at(-60))
    [brief] = engine.tick(now=at(-60))
    assert brief.body.splitlines() == [
        "11:50 Standup (online)",
        "13:00 Viva (Campus)",
        "Leave by 12:20 for Viva.",
        "To reach Viva, leave Standup 15 min early.",
    ]
    assert brief.data["conflicts"] == 0


def test_free_slots_leave_room_for_the_journey(engine):
    engine.ingest(event(location="Campus"), now=T0)
    slots = engine.call("calendar.suggest_slots", {"latest": "24:00"}, now=T0)
    assert [(slot["start"][11:16], slot["minutes"]) for slot in slots] == [("09:00", 200), ("14:00", 600)]


def test_the_manuals_example_runs():
    page = Path(__file__).parents[2] / "docs" / "agents" / "calendar.md"
    (source,) = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    printed = subprocess.run([sys.executable, "-c", source], stdout=subprocess.PIPE, text=True).stdout
    assert printed == "Dentist at 10:00, leave by 09:05\n"
