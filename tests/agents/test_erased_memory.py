"""All four agents carry on when their nodes, their working state or both are gone."""

from datetime import datetime, timedelta

import pytest

import aura
from support import KEY, ZONE, cards, flow, query, replay

NODES, STATE = ["DELETE FROM nodes"], ["DELETE FROM agent_state"]
LOSSES = {"nodes": NODES, "state": STATE, "both": NODES + STATE}
losses = pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)


def when(text):
    return f"2026-05-{text}+05:30"


def clock(text):
    return {"type": "clock", "ts": when(text)}


def across(home, events, moment, loss):
    """The cards before and after `loss`, which strikes at `moment`."""
    cut = datetime.fromisoformat(when(moment))
    early = [event for event in events if datetime.fromisoformat(event["ts"]) <= cut]
    shown = []
    for part, statements in ((early, loss), (events[len(early) :], [])):
        with aura.Engine.open(home, key=KEY, tz=ZONE, simulated=True) as engine:
            shown.append(cards(replay([*part, clock(moment)], engine=engine)))
        for statement in statements:
            query(home, statement)
    return shown


def kinds(shown):
    return [kind for card in shown for kind in card["kinds"]]


def burst(start, count=25):
    first = datetime.fromisoformat(when(start))
    said = {"type": "notification", "app": "chat", "channel": "Choir", "sender": "Ana"}
    texts = ["Please bring the folders", *["haha"] * (count - 1)]
    return [{**said, "ts": (first + timedelta(seconds=5 * n)).isoformat(), "text": t} for n, t in enumerate(texts)]


def trip(event_id, start, known="06T21:00"):
    return {
        "type": "calendar",
        "ts": when(known),
        "id": event_id,
        "title": "Gym",
        "start": when(start),
        "travel_min": 30,
    }


@losses
def test_a_later_burst_still_gets_its_digest(home, loss):
    before, after = across(home, [*burst("07T10:00"), *burst("07T14:00", 30), clock("07T15:00")], "07T12:00", loss)
    assert [(card["data"]["actionable"], card["data"]["social"]) for card in before + after] == [(1, 24), (1, 29)]


def test_a_digest_counts_messages_that_memory_does_not_hold(home):
    _, (digest,) = across(home, [*burst("07T10:00"), clock("07T11:00")], "07T10:01", NODES)
    assert digest["title"] == "Choir: 1 actionable, 24 social"


@losses
def test_a_mute_is_not_offered_again(home, loss):
    before, after = across(home, flow("quiet-group-chat"), "07T22:35", loss)
    assert (kinds(before), kinds(after)) == (["PARCEL_ARRIVED", "MUTE_GROUP_30"], ["BATCH_DIGEST"])
    assert after[0]["data"]["actionable"] == 3


def test_stress_ends_when_its_readings_are_erased(home):
    idea = {"type": "candidate", "kind": "IDEA", "title": "An idea", "value": 0.5, "ts": when("08T12:00")}
    events = [event for event in flow("quiet-group-chat") if event["type"] in ("health", "usage")]
    assert kinds(across(home, [*events, idea], "07T22:35", NODES + STATE)[1]) == ["IDEA"]


@pytest.mark.parametrize(("loss", "expected"), [(STATE, ["LEAVE_BY_ALERT"]), (NODES + STATE, [])])
def test_a_scheduled_alert_follows_its_event(home, loss, expected):
    before, after = across(home, flow("morning-brief"), "07T07:50", loss)
    assert (kinds(before), kinds(after)) == (["SLEEP_GLANCE", "SHOW_BRIEF"], expected)


@losses
def test_a_shown_alert_does_not_return_or_silence_the_next(home, loss):
    events = [trip("a", "07T10:00"), trip("b", "07T16:00", known="07T12:00"), clock("07T17:00")]
    before, after = across(home, events, "07T09:05", loss)
    assert kinds(before) == ["SHOW_BRIEF", "LEAVE_BY_ALERT"]
    assert [card["data"].get("event_id") for card in after] == ["b"]


def test_events_that_remain_are_still_briefed(home):
    _, after = across(home, [trip("a", "09T10:00"), clock("09T11:00")], "07T12:00", STATE)
    assert kinds(after) == ["SHOW_BRIEF", "LEAVE_BY_ALERT"]


@losses
@pytest.mark.parametrize("moment", ["09T20:30", "10T09:00"])
def test_a_spree_is_not_told_again(home, loss, moment):
    events = flow("spend-mirror")
    more = {**events[-2], "ts": when("10T12:00"), "text": events[-2]["text"].replace("4006.00", "9000.00")}
    before, after = across(home, [*events, more, clock("10T23:00")], moment, loss)
    assert (kinds(before), after) == (["SURFACE_ANOMALY", "PROJECT_BALANCE"], [])


def test_a_spree_in_the_payments_that_remain_is_told(home):
    _, after = across(home, flow("spend-mirror"), "09T19:00", STATE)
    assert kinds(after) == ["SURFACE_ANOMALY", "PROJECT_BALANCE"]


def test_an_older_night_does_not_replace_one_whose_node_is_gone(home):
    night = {"type": "health", "metric": "sleep_min"}
    across(home, [{**night, "ts": when("07T07:00"), "value": 300}], "07T07:05", NODES)
    with aura.Engine.open(home, key=KEY) as engine:
        now = datetime.fromisoformat(when("07T13:00"))
        engine.ingest({**night, "ts": when("05T07:00"), "value": 480}, now=now)
        assert [card.kinds for card in engine.tick(now=now)] == [("NAP_15",)]
