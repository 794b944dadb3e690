"""Composes concepts into signs of an emergency, such as a body part that is hurt, and tells which are really meant."""

from typing import Literal

from msgspec import Struct

from aura_agents.comms.emergencies.concepts import Mention

Mood = Literal["told", "denied", "supposed", "past", "retold"]

# These concepts are signs by themselves, each of the sort that has its name.
_WHOLE = frozenset(
    ("medical", "accident", "fire", "disaster", "crime", "selfharm", "missing", "death", "trapped", "plea")
)
# A sort, two sets of concepts that make a sign of it in either order, and the most words that may lie between them.
_PAIRS = (
    ("medical", "vital", "not", 2),
    ("medical", "body", "hurt blood", 4),
    ("medical", "blood", "severe fresh kin child he me", 4),
    ("medical", "hurt symptom", "severe", 3),
    ("medical", "symptom", "symptom hurt", 6),
    ("medical", "reading", "sinking", 4),
    ("medical", "poison", "swallow", 5),
    ("medical", "collapse ward", "kin child he me", 4),
    ("medical", "ward hospital", "underway now come", 4),
    ("medical", "dying sinking", "kin child", 2),
    ("medical", "body", "stuck symptom", 3),
    ("medical", "poison", "child symptom", 6),
    ("accident", "water", "gone search", 8),
    ("accident", "fall", "height water wild", 4),
    ("accident", "fall", "kin child hurt blood", 4),
    ("accident", "crash", "vehicle", 5),
    ("accident", "crash hurt", "kin child", 4),
    ("accident", "creature", "bite attack", 4),
    ("accident", "machine", "body hurt", 5),
    ("fire", "burn", "home machine vehicle", 6),
    ("disaster", "flood", "water home vehicle", 5),
    ("fire", "burn", "burn trapped child kin responder", 8),
    ("disaster", "collapse", "home", 4),
    ("crime", "weapon", "stranger he attack stalk hide", 5),
    ("crime", "stranger", "stalk attack", 6),
    ("crime", "attack", "me kin child home", 2),
    ("crime", "hide", "fear stranger stalk attack responder", 12),
    ("selfharm", "despair", "farewell despair height poison weapon", 14),
    ("selfharm", "farewell", "farewell height poison swallow weapon", 14),
    ("missing", "gone", "child kin search", 6),
    ("missing", "missing", "child kin search responder fear", 8),
    ("missing", "gone", "gone fear responder", 10),
    ("trapped", "stuck", "wild vehicle water", 5),
    ("plea", "responder", "underway now come please call", 5),
    ("plea", "hospital ward", "kin child", 3),
    ("plea", "responder", "kin child", 4),
    ("plea", "call come help", "emergency badnews fear", 12),
    ("plea", "call come help", "now", 3),
    ("plea", "call", "please", 2),
    ("plea", "call come", "call come please", 6),
    ("plea", "crash", "call come", 7),
    ("plea", "emergency badnews", "kin child home now", 5),
)
_PARTNERS: dict[str, list[tuple[str, str, frozenset[str], int]]] = {}
for _sort, _firsts, _seconds, _gap in _PAIRS:
    for _first in _firsts.split():
        _PARTNERS.setdefault(_first, []).append((_sort, f"{_firsts}+{_seconds}", frozenset(_seconds.split()), _gap))

ALARMING = _WHOLE | {
    *("symptom", "hurt", "blood", "collapse", "fall", "crash", "burn", "flood", "weapon", "attack", "hide", "stuck"),
    *("poison", "bite", "farewell", "despair", "gone", "search", "dying", "responder", "ward", "hospital", "emergency"),
    *("badnews", "fear", "help", "sinking"),
}
# A message with no sign and none of these is not weighed.
WORTH_WEIGHING = ALARMING | {"kin", "child", "stranger", "call", "come", "body", "vital", "water", "stalk"}

_NEAREST_MENTIONS = 12
_DENIAL_GAP = 2


class Sign(Struct, frozen=True, gc=False):
    sort: str
    rule: str
    mood: Mood


def signs_in(mentions: list[Mention], *, is_hindi: bool) -> list[Sign]:
    signs = []
    for place, mention in enumerate(mentions):
        concept = mention.concept
        if concept not in _WHOLE and concept not in _PARTNERS:
            continue
        near = mentions[max(0, place - _NEAREST_MENTIONS) : place + _NEAREST_MENTIONS]
        rules = [(concept, concept)] if concept in _WHOLE else []
        for sort, rule, partners, most in _PARTNERS.get(concept, ()):
            if any(other.concept in partners and _are_close(mention, other, most) for other in near):
                rules.append((sort, rule))
        if rules:
            mood = _mood(mention, near, is_hindi)
            signs += [Sign(sort, rule, mood) for sort, rule in rules]
    return signs


def _are_close(one: Mention, other: Mention, most: int) -> bool:
    """Only a wide gap reaches into another sentence."""
    gap = max(other.start - one.end, one.start - other.end)
    return 0 <= gap <= most and (one.sentence == other.sentence or most > 6)


def _mood(mention: Mention, near: list[Mention], is_hindi: bool) -> Mood:
    """English denies before the word, and Hindi after it. To deny a vital sign is to tell of danger."""
    for other in near:
        if other.sentence != mention.sentence:
            continue
        if other.concept == "past":
            return "past"
        if other.concept == "retold" and other.start < mention.start:
            return "retold"
        if other.concept == "if" and (is_hindi or other.start < mention.start):
            return "supposed"
        if other.concept == "not" and other.clause == mention.clause and mention.concept != "vital":
            gap = other.start - mention.end if is_hindi else mention.start - other.end
            if 0 <= gap <= _DENIAL_GAP:
                return "denied"
    return "told"
