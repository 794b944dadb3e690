"""The comms and wellness agents together, on the reference flows and on variants of them."""

import random
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

import aura
from aura._api.replay_events import EVENT_TYPES
from aura._api.signals import parse_signal
from aura._replay.run import Replay
from support import KEY, ZONE, cards, flow, replay

AGENTS = ["comms", "wellness"]
ASKS = [
    "kal tak fees bhar dena",
    "can u book the room for tmrw",
    "Don't forget to submit the draft",
    "pls call me asap",
]
TALLY = {"actionable": 3, "social": 44, "signal_ids": []}
BANTER = ["hahaha", "what a goal", "so sleepy", "omg no way", "kya baat hai", "did you see that?", "gn all 🌙"]


def story(lines):
    """Each line's gist, with the tokens left after it."""
    return [
        (line["kinds"][0] if line["event"] == "card" else line.get("action") or line.get("outcome"), line.get("tokens"))
        for line in lines[:-1]
    ]


def when(line):
    return datetime.fromisoformat(line["ts"])


def check_quiet_chat(events, tz=ZONE):
    lines = replay(events, tz)
    assert story(lines) == [
        ("PARCEL_ARRIVED", 2),
        ("MUTE_GROUP_30", 2),
        ("confirm", 2),
        ("confirmed", None),
        ("BATCH_DIGEST", 2),
        ("useful", 3),
    ]
    _, mute, digest = cards(lines)
    assert when(mute) == when([event for event in events if event["type"] == "notification"][19])
    assert (mute["surface"], mute["confirm_required"]) == ("WATCH", True)
    assert when(digest) - when(mute) == timedelta(minutes=30, milliseconds=8420)
    assert (digest["surface"], digest["data"]) == ("SILENT", TALLY)
    return lines


def answered(action):
    """The flow with another answer to the mute, or none."""
    events = flow("quiet-group-chat")
    return [{**e, "action": action} if e.get("to") == "MUTE_GROUP_30" else e for e in events if action or "to" not in e]


def moved(events, anchor, to):
    """The same events at the same distances, with the time `anchor` at `to`."""
    shift = to - datetime.fromisoformat(anchor)
    times = ("ts", "start", "end")
    return [
        {
            k: (datetime.fromisoformat(v) + shift).astimezone(to.tzinfo).isoformat() if k in times else v
            for k, v in e.items()
        }
        for e in events
    ]


def test_quiet_group_chat():
    lines = check_quiet_chat(flow("quiet-group-chat"))
    assert cards(lines)[1]["title"] == "Mute Thesis Studio 4B for 30 min?"


def test_the_mute_is_explained(home):
    with aura.Engine.open(home, key=KEY, tz=ZONE) as engine:
        (mute,) = cards(replay(flow("quiet-group-chat"), engine=engine), "MUTE_GROUP_30")
        trace = engine.trace(mute["trace_id"])
    (seen,) = trace["signals"]
    assert trace["trigger"] == {"source": "comms_burst", "value": {"count": 20, "window_min": 4}}
    assert seen["load"] >= 70
    assert seen["app_switches_per_min"] == 14 > seen["app_switches_per_min_usual_high"]
    assert seen["rmssd_ms"] == 28.4 < seen["rmssd_ms_usual_low"]


@pytest.mark.parametrize(
    ("zone", "start"),
    [
        ("America/New_York", "2027-11-07T01:50"),  # the clocks go back during the mute
        ("Europe/Berlin", "2025-03-30T01:45"),  # and forward
        ("Pacific/Auckland", "2028-02-29T16:10"),
        ("Asia/Kathmandu", "2031-12-31T21:00"),
    ],
)
def test_quiet_group_chat_for_other_people(zone, start):
    rng = random.Random(zone)
    scale = {"rmssd_ms": rng.uniform(0.6, 2), "app_switches_per_min": rng.uniform(0.6, 2), "typing_entropy": 1.3}
    events = flow("quiet-group-chat")
    messages = [event for event in events if event["type"] == "notification"]
    asking = rng.sample(range(47), 3)
    for n, message in enumerate(messages):
        text = rng.choice(ASKS if n in asking else BANTER)
        message.update(app="org.telegram", channel="Famille 🏠", sender=f"Person {n % 5}", text=text)
    for event in events:
        if "metric" in event:
            event["value"] *= scale[event["metric"]] * rng.uniform(0.95, 1.05)
        elif event["type"] in ("candidate", "react"):
            event["ts"] = "2026-05-07T21:45:00+05:30"
    check_quiet_chat(
        moved(events, messages[0]["ts"], datetime.fromisoformat(start).replace(tzinfo=ZoneInfo(zone))), zone
    )


def test_calm_readings_give_the_ordinary_digest_and_no_mute():
    calm = {"rmssd_ms": 36, "app_switches_per_min": 5, "typing_entropy": 3.2}
    events = [
        {**event, "value": calm[event["metric"]]} if event["ts"].startswith("2026-05-07T22:31:00") else event
        for event in flow("quiet-group-chat")
    ]
    shown = [(card["kinds"], card["surface"]) for card in cards(replay(events))]
    assert shown == [(["PARCEL_ARRIVED"], "PHONE_CARD"), (["BATCH_DIGEST"], "SILENT")]


@pytest.mark.parametrize("action", ["dismiss", None])
def test_a_mute_that_is_not_confirmed_leaves_the_ordinary_digest(action):
    _, mute, digest = cards(replay(answered(action)))
    assert mute["kinds"] == ["MUTE_GROUP_30"]
    assert (digest["surface"], digest["data"]) == ("SILENT", TALLY)


def test_a_mute_confirmed_after_the_burst_withdraws_the_held_digest(home):
    events = [{**e, "after_s": 600} if e.get("to") == "MUTE_GROUP_30" else e for e in flow("quiet-group-chat")]
    with aura.Engine.open(home, key=KEY, tz=ZONE) as engine:
        engine.configure("confirm_timeout_s", 600 + 1, now=when(events[0]))
        engine.configure("comms.names", "Mira", now=when(events[0]))  # so that the digest would interrupt
        lines = replay(events, engine=engine)
        digests, (mute,) = cards(lines, "BATCH_DIGEST"), cards(lines, "MUTE_GROUP_30")
        assert engine.decision(mute["candidate_ids"][0].replace("mute", "digest")).state == "withdrawn"
    assert [digest["surface"] for digest in digests] == ["SILENT"]


def test_the_silent_digest_counts_what_came_after_the_burst():
    events = flow("quiet-group-chat")
    late = [{**events[-2], "ts": f"2026-05-07T22:55:{n:02}+05:30", "text": "pls call me"} for n in range(22)]
    elsewhere = {**late[0], "channel": "Flat"}
    (digest,) = cards(replay([*events, *late, elsewhere]), "BATCH_DIGEST")
    assert digest["data"] == TALLY | {"actionable": 25}


class Reopening(Replay):
    """Closes and opens the store after every step."""

    def __init__(self, home):
        self._open = lambda: aura.Engine.open(home, key=KEY, tz=ZONE, agents=AGENTS, simulated=True)
        super().__init__(self._open())

    def _tick(self, events):
        yield from super()._tick(events)
        self._engine.close()
        self._engine = self._open()
        self._engine.on_event(self._note)


@pytest.mark.parametrize("name", ["quiet-group-chat", "morning-brief"])
def test_restarts_change_nothing_but_quotes(home, name):
    def without_ids(lines):
        """And without a digest's quotes, which are private text that a restart loses."""
        lines = [line | {"body": line["body"].partition("\n- ")[0]} if "body" in line else line for line in lines]
        return [{key: value for key, value in line.items() if key not in ("card_id", "trace_id")} for line in lines]

    run = Reopening(home)
    lines = list(run.run([parse_signal(event, ZoneInfo(ZONE), EVENT_TYPES) for event in flow(name)]))
    run._engine.close()
    assert cards(lines)
    with aura.Engine.temporary(tz=ZONE, agents=AGENTS, simulated=True) as unbroken:
        assert without_ids(lines) == without_ids(replay(flow(name), engine=unbroken))


@pytest.mark.parametrize(
    ("zone", "woke", "minutes", "title"),
    [
        (ZONE, "2026-05-07T07:00", 312, "Slept 5 h 12 min"),
        ("America/Santiago", "2026-09-06T06:20", 240, "Slept 4 h"),
        ("Europe/London", "2029-10-28T09:40", 355.4, "Slept 5 h 55 min"),
    ],
)
def test_the_glance_comes_on_waking(zone, woke, minutes, title):
    woke = datetime.fromisoformat(woke).replace(tzinfo=ZoneInfo(zone))
    events = [{**event, "value": minutes} if "metric" in event else event for event in flow("morning-brief")]
    (glance,) = cards(replay(moved(events, "2026-05-07T07:00+05:30", woke), zone), "SLEEP_GLANCE")
    assert (when(glance), glance["surface"], glance["title"]) == (woke, "SILENT", title)
