"""Cuts a text into sentences of words in standard spelling. Numbers, links and addresses leave only their shape."""

import re
from functools import lru_cache
from itertools import groupby
from zlib import crc32

from msgspec import Struct

from aura_agents.comms.lexicon import ABBREVIATIONS, CLASS_OF, STANDARD

CODES = 1 << 16
CACHED_WORDS = 20_000

_LONGEST_CHUNK = 80
_EMOJI = "\u2300-\u23ff\u2600-\u27bf\U0001f000-\U0001f3fa\U0001f400-\U0001faff"  # without the skin tones
_TOKEN = re.compile(
    r"(?P<address>[\w.+-]+@[\w.-]+\w)"
    r"|(?P<link>(?:https?://|www\.|\$link\b|[\w.-]+\.[a-z]{2,7}/)(?:\S*[\w/])?|[\w.-]+\.(?:com|net|org)\b)"
    r"|(?P<mention>@[^\W\d][\w-]*|@\+?\d{7,})"
    r"|(?P<money>(?:[₹$€£]|rs\.?|inr)\d(?:[\d,.]*\d)?)"
    r"|(?P<clock>\d\d?(?:[:.]\d\d)?[ap]\.?m\b|\d\d?:\d\d\b)"
    r"|(?P<percent>\d+%)|(?P<phone>\+?\d[\d-]{8,})|(?P<code>\d{4,}\b)|(?P<number>\d(?:[\d,./]*\d)?(?:st|nd|rd|th)?\b)"
    rf"|(?P<word>[\w\u0900-\u0963]+)|(?P<mark>[,:;?!{_EMOJI}]|\.(?![\w.]))"
)
_STRETCH = re.compile(r"([a-z])\1{2,}")
_LAUGH = re.compile(r"[abm]?(?:h+[ae]+){2,}h*|l+o+l+z?|lmf?ao+")
_INITIALS = re.compile(r"(?:[A-Z]\.)+|(?:[a-z]\.){2,}")
_DIGIT = re.compile(r"\d")
_ENDS = frozenset(".?!")
_EDGE_MARKS = ".,;:!?()\"'*"


# For the next word, for the next class after this class and after this word, and for the class after the next.
Leads = tuple[int, int, int, int]


class Word(Struct, frozen=True, gc=False):
    """`kind` is the word's class, or else the word itself, and the codes are their 16-bit hashes.

    A word that is not `alone` is part of something longer, such as a file's name. A pair's hash is one of the first
    word's `leads` plus a code of the second.
    """

    text: str
    kind: str
    code: int
    kind_code: int
    alone: bool
    titled: bool
    leads: Leads


Sentence = list[Word]


def code_of(text: str) -> int:
    return crc32(text.encode("utf-8", "replace")) & (CODES - 1)


def kind_of(text: str) -> str:
    return CLASS_OF.get(text) or ("<emoji>" if text >= "\u2300" and not text.isalpha() else text)


def leads_of(code: int, kind_code: int) -> Leads:
    return code * 15_013 % CODES, kind_code * 13_003 % CODES, code * 10_037 % CODES, kind_code * 9_011 % CODES


def sentences(text: str) -> list[Sentence]:
    """The sentences of `text.own_words`, each with its closing mark."""
    found = []
    for line in text.split("\n"):
        sentence: Sentence = []
        for chunk in line.split():
            words, closes = _read(chunk[:_LONGEST_CHUNK])
            sentence += words
            if closes:
                found.append(sentence)
                sentence = []
        if sentence:
            found.append(sentence)
    return found


def spelt(sentence: Sentence) -> str:
    return " ".join([word.text for word in sentence])


@lru_cache(CACHED_WORDS)
def _read(chunk: str) -> tuple[tuple[Word, ...], bool]:
    """The words between two spaces, and whether a sentence ends with them."""
    texts: list[str] = []
    for token in _TOKEN.finditer(chunk.lower().replace("'", "")):
        texts += _standard(token[0], token.lastgroup)
    texts = [text for text, _ in groupby(texts)]
    if len(texts) > 1 and texts[-1] == "." and (texts[-2] in ABBREVIATIONS or _INITIALS.fullmatch(chunk)):
        texts.pop()
    bare = chunk.strip(_EDGE_MARKS)
    return tuple([_word(text, bare.isalpha(), bare.istitle()) for text in texts]), bool(texts) and texts[-1] in _ENDS


def _standard(token: str, shape: str | None) -> tuple[str, ...]:
    if shape not in ("word", "mark"):
        return (f"<{shape}>",)
    if _LAUGH.fullmatch(token):
        return ("haha",)
    if _STRETCH.search(token):
        doubled = _STRETCH.sub(r"\1\1", token)
        token = doubled if doubled in CLASS_OF else _STRETCH.sub(r"\1", token)
    return STANDARD.get(token) or ("<serial>" if _DIGIT.search(token) else token,)


def _word(text: str, alone: bool, titled: bool) -> Word:
    kind = kind_of(text)
    codes = code_of(text), code_of(f" {kind}")
    return Word(text, kind, *codes, alone, titled, leads_of(*codes))
