"""What Aura has learned, in a person's words."""

from collections.abc import Iterable

from msgspec import Struct

from aura._api.records import Lesson
from aura._views.names import HOST, capitalized, kind_in_words, sender_in_words, sender_of_kind

_SLIGHT, _STRONG = 0.05, 0.2
_ANSWERS = {
    "useful": "marked useful",
    "missed": "that you wanted",
    "edited": "corrected",
    "timed_out": "not answered in time",
    "unanswered": "left alone",
}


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
    answers = sorted((item for item in lesson.answers.items() if item[1]), key=lambda item: -item[1])
    return Learned(
        agent=lesson.agent,
        kinds=tuple(own.kind for own in lessons),
        name=_name(lesson),
        effect=_effect(_correction(lessons)),
        evidence=", ".join(f"{count:,} {_ANSWERS.get(name) or name.replace('_', ' ')}" for name, count in answers),
        notes=tuple(map(capitalized, lesson.notes)),
    )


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
