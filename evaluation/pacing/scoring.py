"""What the cards that a person was shown were worth to them."""

from collections import defaultdict
from datetime import date, datetime, timedelta

from evaluation.pacing.people import START, Person
from evaluation.pacing.policies import Shown

_INTERRUPTION_COST = 0.3
_WAKING_COST = 0.4
_LATENESS_COST = 0.3
_VITAL = 0.9
_SCORED_FROM = START + timedelta(days=14)


def score(person: Person, shown: Shown) -> tuple[float, float]:
    """The share of what each day's best three would have given, shown at once, and the share of vital items shown.

    Every card costs an interruption, and more if it wakes the person. Only a thing's first card in time gives anything.
    """
    cards: dict[str, list[datetime]] = defaultdict(list)
    for name, at in shown.items():
        cards[name.partition("/")[0]].append(at)
    gains: dict[date, list[float]] = defaultdict(list)
    won, vital = 0.0, []
    for row in person.truth:
        arrived, expires = datetime.fromisoformat(row["ts"]), datetime.fromisoformat(row["expires"])
        if arrived < _SCORED_FROM:
            continue
        worth, times = row["true_value"], cards[row["id"]]
        gains[arrived.date()].append(max(worth - _INTERRUPTION_COST, 0))
        won -= sum(_INTERRUPTION_COST + _WAKING_COST * (at.hour not in person.awake) for at in times)
        if in_time := bool(times) and min(times) <= expires:
            won += worth * (1 - _LATENESS_COST * max((min(times) - arrived) / (expires - arrived), 0))
        if worth >= _VITAL:
            vital.append(in_time)
    return won / sum(sum(sorted(day)[-3:]) for day in gains.values()), sum(vital) / len(vital)


def cards_of_kind(person: Person, shown: Shown, kind: str, days: range) -> int:
    ids = {event["id"] for event in person.events if event.get("kind") == kind}
    return sum((at - START).days in days for name, at in shown.items() if name in ids)
