"""What the cards that a person was shown were worth to them."""

from collections import defaultdict
from datetime import date, datetime, timedelta

from evaluation.pacing.people import START, Person
from evaluation.pacing.policies import Shown

_INTERRUPTION_COST = 0.3
_LATENESS_COST = 0.3
_VITAL = 0.9
_SCORED_FROM = START + timedelta(days=14)


def score(person: Person, shown: Shown) -> tuple[float, float]:
    """The share of what each day's best three would have given, shown at once, and the share of vital items shown."""
    gains: dict[date, list[float]] = defaultdict(list)
    won, vital = 0.0, []
    for row in person.truth:
        arrived, expires, worth = (
            datetime.fromisoformat(row["ts"]),
            datetime.fromisoformat(row["expires"]),
            row["true_value"],
        )
        if arrived < _SCORED_FROM:
            continue
        gains[arrived.date()].append(max(worth - _INTERRUPTION_COST, 0))
        if at := shown.get(row["id"]):
            won += worth * (1 - _LATENESS_COST * ((at - arrived) / (expires - arrived))) - _INTERRUPTION_COST
        if worth >= _VITAL:
            vital.append(at is not None)
    return won / sum(sum(sorted(day)[-3:]) for day in gains.values()), sum(vital) / len(vital)


def cards_of_kind(person: Person, shown: Shown, kind: str, days: range) -> int:
    ids = {event["id"] for event in person.events if event.get("kind") == kind}
    return sum((at - START).days in days for name, at in shown.items() if name in ids)
