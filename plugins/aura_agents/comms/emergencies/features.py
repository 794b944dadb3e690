"""What the model weighs in a message: its signs, its concepts and their order, and its words."""

import re
from itertools import pairwise

from msgspec import Struct

from aura_agents.comms.emergencies.concepts import Mention, Word, is_in_hindi, mentions_in, words_of
from aura_agents.comms.emergencies.forms import hindi_sound
from aura_agents.comms.emergencies.signs import ALARMING, WORTH_WEIGHING, Sign, signs_in
from aura_agents.comms.text import own_words

_LONGEST_SUBJECT = 120
_MOST_CHARS = 20_000
_MOST_WORDS = 90
_PEOPLE = frozenset(("kin", "child", "he", "me"))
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


class Prose(Struct, frozen=True, gc=False):
    """`has_code` is whether a block of code was left out of it."""

    text: str
    has_code: bool


class Evidence(Struct, frozen=True):
    """A feature's name starts with its family. Those in `wording` count for less in a longer message."""

    signs: list[Sign]
    meaning: set[str]
    wording: set[str]
    damping: float
    words: list[Word]
    is_hindi: bool

    def spelt(self) -> str:
        return " ".join(["." if word.text == "\n" else word.text for word in self.words])


def evidence_in(said: str) -> Evidence | None:
    """That of the first words of a message or a passage, or None if they have nothing to weigh."""
    words = words_of(said, _MOST_WORDS)
    is_hindi = is_in_hindi(words)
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


def prose_of(text: str, subject: str) -> Prose:
    """The sender's own prose, without code or emoji such as `:fire:`. The subject of a reply is someone else's."""
    said = own_words(text, _MOST_CHARS)
    has_code = "```" in said
    if "`" in said or ">" in said or "&gt;" in said:
        said = _NOT_SAID.sub(" ", said)
    said = _NAMED_EMOJI.sub(" ", said)
    subject = subject[:_LONGEST_SUBJECT]
    return Prose(f"{own_words(subject)}\n{said}" if subject and not _REPLY.match(subject) else said, has_code)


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
