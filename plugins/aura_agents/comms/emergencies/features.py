"""What the model weighs in a message: its signs, its concepts and their order, and its words."""

import re
from itertools import pairwise

from msgspec import Struct

from aura_agents.comms.emergencies.concepts import Mention, mentions_in, words_of
from aura_agents.comms.emergencies.forms import hindi_sound
from aura_agents.comms.emergencies.signs import ALARMING, Sign, signs_in
from aura_agents.comms.text import GLANCE_CHARS, own_words

_LONGEST_SUBJECT = 120
_MOST_WORDS_TO_A_MARKER = 16
_REPLY = re.compile(r"\s*(?:re|aw|sv) ?:", re.I)
_NOT_SAID = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|^(?:>|&gt;)[^\n]*", re.S | re.M)
FRAMES = frozenset(
    (
        "laugh",
        "figure",
        "leisure",
        "sport",
        "fiction",
        "tech",
        "work",
        "news",
        "past",
        "if",
        "advice",
        "clear",
        "later",
        "sale",
        "scam",
        "link",
    )
)


class Evidence(Struct, frozen=True):
    """A feature's name starts with its family. Those in `wording` count for less in a longer message."""

    signs: list[Sign]
    meaning: set[str]
    wording: set[str]
    damping: float


def evidence_of(text: str, subject: str = "") -> Evidence | None:
    """None for a message that mentions nothing alarming, as most do."""
    words = words_of(_said(text, subject))
    is_hindi = sum([word.is_hindi for word in words]) * _MOST_WORDS_TO_A_MARKER > len(words)
    mentions = mentions_in(words, is_hindi=is_hindi)
    signs = signs_in(mentions, is_hindi=is_hindi)
    concepts = {mention.concept for mention in mentions}
    if not signs and ALARMING.isdisjoint(concepts):
        return None
    forms = ["^", *[hindi_sound(word.text) if is_hindi else word.stem for word in words if word.text != "\n"], "$"]
    meaning = {f"concept {concept}" for concept in concepts} | _totals(signs, mentions, len(forms) - 2)
    for sign in signs:
        meaning |= {f"rule {sign.rule}", f"sign {sign.sort}"} if sign.mood == "told" else {f"mood {sign.mood}"}
    wording = {f"word {form}" for form in forms[1:-1]} | {f"words {one} {two}" for one, two in pairwise(forms)}
    for place, one in enumerate(mentions):
        wording |= {
            f"order {one.concept} {two.concept}" for two in mentions[place + 1 : place + 4] if two.start >= one.end
        }
    return Evidence(signs, meaning, wording, min(1, (12 / len(forms)) ** 0.5))


def _said(text: str, subject: str) -> str:
    """The sender's own prose. The subject of a reply is someone else's."""
    said = own_words(text)[:GLANCE_CHARS]
    if "`" in said or ">" in said or "&gt;" in said:
        said = _NOT_SAID.sub(" ", said)
    subject = subject[:_LONGEST_SUBJECT]
    return f"{own_words(subject)}\n{said}" if subject and not _REPLY.match(subject) else said


def _totals(signs: list[Sign], mentions: list[Mention], length: int) -> set[str]:
    """Counts, each as a feature for every step that it reaches."""
    told = [sign for sign in signs if sign.mood == "told"]
    alarms = {mention.start for mention in mentions if mention.concept in ALARMING}
    counts = {
        "signs": len({sign.rule for sign in told}),
        "dangers": len({sign.rule for sign in told if sign.sort != "plea"}),
        "whole": len({sign.rule for sign in told if sign.rule == sign.sort}),
        "alarms": len(alarms),
        "density": 12 * len(alarms) // length,
        "frames": len({mention.start for mention in mentions if mention.concept in FRAMES}),
        "length": max(0, length.bit_length() - 2),
    }
    return {f"total {name} {step + 1}" for name, count in counts.items() for step in range(min(count, 5))}
