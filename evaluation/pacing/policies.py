"""Who is shown what, and when: by Aura itself, and by the simple rules that it is compared with."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import aura
from aura._api.replay_events import EVENT_TYPES
from aura._api.signals import parse_signal
from aura._replay.run import Replay
from evaluation.pacing.people import START, Person

_CAP = 3
_WINDOW = timedelta(minutes=30)

Shown = dict[str, datetime]  # by candidate id


@dataclass(frozen=True)
class Run:
    shown: Shown
    tokens_left: list[int]


def by_aura(person: Person, settings: Mapping[str, object]) -> Run:
    """The replay that `aura replay` runs."""
    with aura.Engine.temporary(tz=START.tzinfo, agents=[], simulated=True) as engine:
        for key, value in settings.items():
            engine.configure(key, value, now=START)
        lines = Replay(engine).run([parse_signal(event, engine.tz, EVENT_TYPES) for event in person.events])
        cards = [line for line in lines if line["event"] == "card" and line["kinds"] != ["HELD_DIGEST"]]
        days = engine.review.days(now=START + timedelta(days=365))
    shown = {card["candidate_ids"][0]: datetime.fromisoformat(card["ts"]) for card in cards}
    return Run(shown, [day.tokens_left for day in days if day.tokens_left is not None])


def by_threshold(person: Person, threshold: float) -> Shown:
    """Shows what claims enough as it arrives, up to three a day and one in half an hour."""
    shown: Shown = {}
    counts, last = Counter[date](), START - _WINDOW
    for event in person.events:
        at = datetime.fromisoformat(event["ts"])
        if event.get("value", -1) >= threshold and counts[at.date()] < _CAP and at - last >= _WINDOW:
            shown[event["id"]], last = at, at
            counts[at.date()] += 1
    return shown
