"""What the model weighs in a message: its signs, its concepts and their order, and its words."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from aura_agents.comms.emergencies.concepts import ENDS, Mention, Word, mentions_in, words_of
from aura_agents.comms.emergencies.forms import hindi_sound
from aura_agents.comms.emergencies.signs import ALARMING, WORTH_WEIGHING, Sign, signs_in
from aura_agents.comms.text import own_words

_LONGEST_SUBJECT = 120
_OPENING_WORDS = 90
_LONG_WORDS = 45
_PASSAGE_SENTENCES = 3
_MOST_WORDS_TO_A_MARKER = 16
_PEOPLE = frozenset(("kin", "child", "he", "me"))
_PEOPLE_AND_HOME = _PEOPLE | {"home"}
_KINDS_OF_TEXT = frozenset(("news", "fiction", "retold", "sport", "sale", "scam", "link", "laugh"))
_REPLY = re.compile(r"\s*(?:re|aw|sv) ?:", re.I)
_NOT_SAID = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|^(?:>|&gt;)[^\n]*", re.S | re.M)
_NAMED_EMOJI = re.compile(r":[a-z_]{3,30}:")
_FRAMES = frozenset(
    (
        "laugh",
        "figure",
        "leisure",
        "sport",
        "fiction",
        "retold",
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
    words: list[Word]
    is_hindi: bool
    is_passage: bool = False

    def spelt(self) -> str:
        return " ".join(["." if word.text == "\n" else word.text for word in self.words])


def evidence_in(text: str, subject: str = "") -> Iterator[Evidence]:
    """That of a message's opening, then of each passage of a long one. One with nothing to weigh gives none."""
    words = words_of(_said(text, subject))
    if opening := _evidence(words[:_OPENING_WORDS]):
        yield opening
    if len(words) > _LONG_WORDS:
        yield from _passages(words)


def _passages(words: list[Word]) -> Iterator[Evidence]:
    """A passage starts with a sentence that tells of danger, since a polite mail comes to the point late.

    It keeps the concepts that say what kind of text it is from, wherever they stand.
    """
    mentions = mentions_in(words, is_hindi=(is_hindi := _is_hindi(words)))
    kinds = {f"concept {mention.concept}" for mention in mentions if mention.concept in _KINDS_OF_TEXT}
    starts = [0, *[place + 1 for place, word in enumerate(words) if word.text in ENDS]]
    for sentence, group in groupby(mentions, attrgetter("sentence")):
        within = list(group)
        is_personal = any(mention.concept in _PEOPLE_AND_HOME for mention in within)
        if is_personal and any(s.mood == "told" and s.sort != "plea" for s in signs_in(within, is_hindi=is_hindi)):
            after = sentence + _PASSAGE_SENTENCES
            end = starts[after] if after < len(starts) else len(words)
            if found := _evidence(words[starts[sentence] : end][:_OPENING_WORDS]):
                yield replace(found, meaning=found.meaning | kinds, is_passage=True)


def _is_hindi(words: list[Word]) -> bool:
    return sum([word.is_hindi for word in words]) * _MOST_WORDS_TO_A_MARKER > len(words)


def _evidence(words: list[Word]) -> Evidence | None:
    is_hindi = _is_hindi(words)
    mentions = mentions_in(words, is_hindi=is_hindi)
    signs = signs_in(mentions, is_hindi=is_hindi)
    concepts = {mention.concept for mention in mentions}
    if not signs and WORTH_WEIGHING.isdisjoint(concepts):
        return None
    forms = ["^", *[hindi_sound(word.text) if is_hindi else word.stem for word in words if word.text != "\n"], "$"]
    meaning = {f"concept {concept}" for concept in concepts} | _totals(signs, mentions, len(forms) - 2)
    for sign in signs:
        meaning |= {f"rule {sign.rule}", f"sign {sign.sort}"} if sign.mood == "told" else {f"mood {sign.mood}"}
    meaning |= _gist(signs, concepts)
    wording = {f"word {form}" for form in forms[1:-1]} | {f"words {one} {two}" for one, two in pairwise(forms)}
    for place, one in enumerate(mentions):
        wording |= {
            f"order {one.concept} {two.concept}" for two in mentions[place + 1 : place + 4] if two.start >= one.end
        }
    return Evidence(signs, meaning, wording, min(1, (12 / len(forms)) ** 0.5), words, is_hindi)


def _said(text: str, subject: str) -> str:
    """The sender's own prose, without code or emoji such as `:fire:`. The subject of a reply is someone else's."""
    said = own_words(text)
    if "`" in said or ">" in said or "&gt;" in said:
        said = _NOT_SAID.sub(" ", said)
    said = _NAMED_EMOJI.sub(" ", said)
    subject = subject[:_LONGEST_SUBJECT]
    return f"{own_words(subject)}\n{said}" if subject and not _REPLY.match(subject) else said


def _gist(signs: list[Sign], concepts: set[str]) -> set[str]:
    """The gravest thing that is told, and of whom: a crash means more beside "mum" than beside nobody."""
    sorts = {sign.sort for sign in signs if sign.mood == "told"}
    told = "danger" if sorts - {"plea"} else "plea" if sorts else "nothing"
    who = "family" if concepts & {"kin", "child"} else "someone" if concepts & _PEOPLE else "nobody"
    return {f"told {told}", f"told {told} {who}"}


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
        "frames": len({mention.start for mention in mentions if mention.concept in _FRAMES}),
        "length": max(0, length.bit_length() - 2),
    }
    return {f"total {name} {step + 1}" for name, count in counts.items() for step in range(min(count, 5))}
