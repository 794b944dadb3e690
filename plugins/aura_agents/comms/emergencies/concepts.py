"""Finds the concepts that a text mentions, by the phrases in english.txt and hindi.txt."""

import re
import sys
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import chain, product
from pathlib import Path

from msgspec import Struct, field

from aura_agents.comms.emergencies.forms import english_stem, hindi_sound
from aura_agents.comms.emergencies.slips import mended
from aura_agents.comms.phrases import words_in
from aura_agents.comms.spelling import standard_words
from aura_agents.comms.words import keep_first

_MOST_WORDS_TO_A_MARKER = 16
_LONGEST_CHUNK = 40
_MOST_KEPT_CHUNKS = 8192
_DEVANAGARI = re.compile("[\u0900-\u097f]")
_NONE: tuple[str, ...] = ()
_ENDS = frozenset(".?!\n")
_BREAKS = _ENDS | {",", ";", ":", "but", "and", "lekin", "aur"}
# These may stand inside a phrase.
_FILLERS = "a an the my his her your our their is are am was has have been just really very all being so hi bhi bahut"
# One of these marks a message as Hindi. None is also an English word.
_HINDI_MARKERS = """hai raha rahe nahi gaya gya gayi gyi gaye gye gai ko ne ka ki ke se mein mujhe mera meri mere karo
    kar jaldi bachao aao aaja madad liya diya hua hui tha thi hu hoon kya koi kuch bahut ghar aag yaar turant uthao
    bulao bhejo lagi laga wala wale aaya aayi hum khoon behosh jao pe ho maine apna nai aur pahucho jaunga jaungi
    aya ayi pada utha karu aapke aapka aapki bhai hogi chal sakta sakti"""
_MARKERS = frozenset(_HINDI_MARKERS.split())


class Word(Struct, frozen=True, gc=False):
    """`participle` stands for both the word's -ed and its -ing form, and is empty if it is neither."""

    text: str
    stem: str
    participle: str
    is_hindi: bool


class Mention(Struct, frozen=True, gc=False):
    """`start` and `end` count words, and `clause` and `sentence` count those that came before."""

    concept: str
    start: int
    end: int
    clause: int
    sentence: int


class _Phrases(Struct):
    """A tree of phrases, with a word to each branch."""

    concepts: tuple[str, ...] = ()
    branches: dict[str, "_Phrases"] = field(default_factory=dict)


class _Chunks(dict[str, tuple[Word, ...]]):
    """The words of each recent chunk, which is what stands between two spaces."""

    def __missing__(self, chunk: str) -> tuple[Word, ...]:
        words = tuple(map(_word, _spelled(chunk[:_LONGEST_CHUNK])))
        if len(self) >= _MOST_KEPT_CHUNKS:
            keep_first(self, _MOST_KEPT_CHUNKS // 2)
        if len(chunk) <= _LONGEST_CHUNK:
            self[chunk] = words
        return words


_read = _Chunks().__getitem__


def words_of(text: str, most: int = sys.maxsize) -> list[Word]:
    """The first words of a text, with its marks and the ends of its lines."""
    words: list[Word] = []
    for line in text.split("\n"):
        words += chain.from_iterable(map(_read, line.split()))
        if len(words) >= most:
            return words[:most]
        if words and words[-1].text not in _ENDS:
            words.append(_LINE_END)
    return words[:-1] if words and words[-1] is _LINE_END else words


def is_in_hindi(words: list[Word]) -> bool:
    return sum([word.is_hindi for word in words]) * _MOST_WORDS_TO_A_MARKER > len(words)


def may_mention(text: str, concepts: frozenset[str]) -> bool:
    """A far quicker look than `mentions_in`, by the phrases of one word, spelt as they are listed."""
    return not _single_words(concepts).isdisjoint(words_in(text.lower())) or _DEVANAGARI.search(text) is not None


def mentions_in(words: list[Word], *, is_hindi: bool) -> list[Mention]:
    """At each place the longest phrase counts. A Hindi message has English in it too, and Hindi wins a tie."""
    english, stems = _phrases("english", english_stem).branches, [word.stem for word in words]
    hindi = _phrases("hindi", hindi_sound).branches if is_hindi else {}
    sounds = [hindi_sound(word.text) for word in words] if is_hindi else []
    found = []
    free = clause = sentence = 0  # `free` is the first place after the last phrase
    for start, word in enumerate(words):
        if start < free:
            continue
        end, concepts = start, _NONE
        if branch := english.get(word.stem):
            end, concepts = _longest(branch, stems, start) if branch.branches else (start + 1, branch.concepts)
        if word.participle and end <= start + 1 and (branch := english.get(word.participle)):
            end, concepts = start + 1, branch.concepts
        if is_hindi and (branch := hindi.get(sounds[start])):
            longest = _longest(branch, sounds, start)
            if longest[0] >= max(end, start + 1):
                end, concepts = longest
        for concept in concepts:
            found.append(Mention(concept, start, end, clause, sentence))
            free = end
        if word.text in _BREAKS:
            clause += 1
            sentence += word.text in _ENDS
    return found


@lru_cache(_MOST_KEPT_CHUNKS)
def _word(text: str) -> Word:
    stem = english_stem(text)
    participle = f"{stem}~" if stem != text and text.endswith(("ed", "ing")) else ""
    return Word(text, stem, participle, text in _MARKERS or "\u0900" <= text[0] <= "\u097f")


_LINE_END = Word("\n", "\n", "", is_hindi=False)
_SKIPPED = frozenset(form(word) for word in _FILLERS.split() for form in (english_stem, hindi_sound))


def _spelled(chunk: str) -> list[str]:
    return [text for word in standard_words(chunk) for text in mended(word)]


def _longest(phrases: _Phrases, forms: list[str], start: int) -> tuple[int, tuple[str, ...]]:
    """Where the longest of the `phrases` that open with the word at `start` ends, and its concepts."""
    best = start + bool(phrases.concepts), phrases.concepts
    for place in range(start + 1, len(forms)):
        if branch := phrases.branches.get(forms[place]):
            phrases = branch
            if branch.concepts:
                best = place + 1, branch.concepts
        elif forms[place] not in _SKIPPED:
            break
    return best


@cache
def _phrases(language: str, form: Callable[[str], str]) -> _Phrases:
    @cache
    def forms(word: str) -> list[str]:
        return [word] if word.startswith("<") else [form(text) for text in _spelled(word)]

    root = _Phrases()
    for concept, words in _entries(language):
        node = root
        keys = [key for word in words for key in forms(word)]
        if language == "english" and len(keys) == 1:
            keys = [_word(words[0]).participle or keys[0]]  # "robbed" is not said by "Rob"
        for key in keys:
            node = node.branches.get(key) or node.branches.setdefault(key, _Phrases())
        if concept not in node.concepts and node is not root:
            node.concepts += (concept,)
    return root


@cache
def _single_words(concepts: frozenset[str]) -> frozenset[str]:
    entries = (*_entries("english"), *_entries("hindi"))
    return frozenset(words[0] for concept, words in entries if concept in concepts and len(words) == 1)


def _entries(language: str) -> Iterator[tuple[str, list[str]]]:
    concept = ""
    for line in Path(__file__).with_name(f"{language}.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            concept = line.strip("[]")
        elif line and not line.startswith("#"):
            for entry in line.split(", "):
                for choice in product(*[place.split("|") for place in entry.split()]):
                    yield concept, "_".join(choice).split("_")
