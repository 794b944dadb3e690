"""What Aura has learned, in a person's words."""

from collections import Counter
from collections.abc import Container, Iterable
from functools import reduce
from operator import or_

from msgspec import Struct

from aura._api.records import Lesson
from aura._views.names import HOST, capitalized, kind_in_words, sender_in_words, sender_of_kind

_SLIGHT, _STRONG = 0.05, 0.2
_OFTEN_PER_DAY = 1.5
_ANSWERS = {
    "useful": "marked useful",
    "missed": "that you wanted",
    "edited": "corrected",
    "timed_out": "not answered in time",
    "unanswered": "left alone",
    "confirmed": "confirmed",
    "dismissed": "dismissed",
}
# An unanswered card can count either way, by how the person usually answers.
_FOR, _AGAINST = {"useful", "confirmed", "missed"}, {"dismissed", "edited", "timed_out"}


class Learned(Struct, frozen=True, kw_only=True):
    """`engine.learning.reset` forgets it, given its `agent` and each of its `kinds`."""

    agent: str
    kinds: tuple[str, ...]
    name: str
    effect: str
    evidence: str
    notes: tuple[str, ...]


def learned_of(lessons: Iterable[Lesson]) -> list[Learned]:
    """The strongest first. It leaves out a kind that was never answered, and only follows the others."""
    rows: dict[tuple[str, str], list[Lesson]] = {}
    for lesson in lessons:
        if any(lesson.answers.values()) or lesson.notes:
            # A sender's plain alerts have a kind of their own, which to the person is the same as their source.
            source = sender_of_kind(lesson.kind) if lesson.agent == HOST else None
            rows.setdefault((lesson.agent, f"source {source}" if source else lesson.kind), []).append(lesson)
    return [_learned(row) for row in sorted(rows.values(), key=lambda row: -abs(_correction(row)))]


def _correction(lessons: list[Lesson]) -> float:
    return sum(lesson.correction for lesson in lessons)


def _learned(lessons: list[Lesson]) -> Learned:
    lesson = max(lessons, key=lambda own: own.kind.startswith("source "))
    return Learned(
        agent=lesson.agent,
        kinds=tuple(own.kind for own in lessons),
        name=_name(lesson),
        effect=_effect(_correction(lessons)),
        evidence=_evidence(lessons),
        notes=tuple(map(capitalized, lesson.notes)),
    )


def _evidence(lessons: list[Lesson]) -> str:
    """First what moved the figure the way that it went, then what speaks against that, then an agent's own counts."""
    answers = reduce(or_, (Counter(lesson.answers) for lesson in lessons))  # the lessons of a row share their cards
    correction, per_day = _correction(lessons), max(lesson.per_day for lesson in lessons)
    if not _effect(correction):
        return _counts(answers, answers)
    contrary = _FOR if correction < 0 else _AGAINST
    reasons = [_counts(answers, _ANSWERS.keys() - contrary)]
    if correction < 0 and per_day >= _OFTEN_PER_DAY:  # what is proposed often starts with some doubt
        reasons.append(f"it comes about {per_day:,.0f} times a day")
    said = " and ".join(filter(None, reasons)) or "there is little to go by"
    despite = _counts(answers, contrary)
    own = _counts(answers, answers.keys() - _ANSWERS.keys())
    return said + (despite and f", despite {despite}") + (own and f". Also {own}")


def _counts(answers: Counter[str], names: Container[str]) -> str:
    picked = (item for item in answers.most_common() if item[0] in names and item[1])
    return ", ".join(f"{count:,} {_ANSWERS.get(name) or name.replace('_', ' ')}" for name, count in picked)


def _name(lesson: Lesson) -> str:
    match lesson.kind.partition(" "):
        case ("source", " ", source):
            return f"Anything from {sender_in_words(lesson.agent, source)}"
        case ("tag", " ", tag):
            name = f"Anything tagged {tag}"
        case _:
            name = kind_in_words(lesson.kind)
    return name if lesson.agent == HOST else f"{name} ({sender_in_words(lesson.agent)})"


def _effect(correction: float) -> str:
    if not round(correction, 2):
        return ""
    degree = "a little " if abs(correction) < _SLIGHT else "much " if abs(correction) >= _STRONG else ""
    return f"Counts for {degree}{'more' if correction > 0 else 'less'}"
