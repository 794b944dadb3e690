"""Brings a word to one form for all its English endings, and one for all its Hindi spellings in either script."""

import re
from functools import lru_cache

_MOST_KEPT_WORDS = 2048

# These only seem to have an ending.
_WHOLE = frozenset(
    ("news", "evening", "being", "dying", "lying", "died", "does", "ours", "sims", "sats", "hives", "bangs")
)
_PLURAL = re.compile(r"(?<=..[^su])s$")
_ENDING = re.compile(r"(.*[aeiouy].*?)(?:ing|(?<!e)ed)")
_SHORT = re.compile(r"[^aeiou]*[aeiouy][^aeiouwxy]")
_DOUBLED_END = re.compile(r"(?<=..)([^aeiouls])\1$")

_CONSONANTS = "k kh g gh n ch ch j jh n t th d dh n t th d dh n n p f b bh m y r r l l l v sh sh s h"
_LETTERS = (
    {chr(code): f"{sound}a" for code, sound in enumerate(_CONSONANTS.split(), 0x915)}
    | dict(zip("अआइईउऊएऐओऔऑ", ("a", "a", "i", "i", "u", "u", "e", "ai", "o", "au", "o"), strict=True))
    # A vowel sign or a virama takes the place of the consonant's own "a", which "<" rubs out.
    | dict(zip("ािीुूृेैोौॉ्", ("<A", "<i", "<i", "<u", "<u", "<ri", "<e", "<ai", "<o", "<au", "<o", "<"), strict=True))
    | {"\u0901": "N", "\u0902": "N", "\u093c": ""}
)
_TO_LATIN = str.maketrans(_LETTERS)
_UNSPOKEN = re.compile(r"a<|<|(?<=[^aeiouA])a$|N$")
_SOUNDS = {
    "ee": "i",
    "oo": "u",
    "ph": "f",
    "w": "v",
    "z": "j",
    "q": "k",
    "chch": "ch",
    "cch": "ch",
    "yi": "i",
    "ye": "e",
}
# These are read so only in a Hindi message, since in English they are other words.
_CLIPPED = {"m": "me", "mei": "me", "mein": "me", "ni": "nahi", "nai": "nahi", "lia": "liya", "dia": "diya"}
_SOUND = re.compile("|".join(_SOUNDS))
_DOUBLED = re.compile(r"(.)\1+")
_INNER_A = re.compile(r"(?<=.)a(?=.)")


def english_stem(word: str) -> str:
    if len(word) < 4 or not word.endswith(("s", "e", "ed", "ing")) or word in _WHOLE:
        return word
    stem = _PLURAL.sub("", word)
    if stem not in _WHOLE and (inflected := _ENDING.fullmatch(stem)):
        stem = inflected[1]
        return f"{stem}e" if _SHORT.fullmatch(stem) else _DOUBLED_END.sub(r"\1", stem)
    return stem[:-1] if stem.endswith("e") and not _SHORT.fullmatch(stem[:-1]) else stem


@lru_cache(_MOST_KEPT_WORDS)
def hindi_sound(word: str) -> str:
    """The word without what writers disagree on: long vowels, doubled letters and the inner "a"."""
    word = _CLIPPED.get(word, word)
    if not word.isascii():
        word = _UNSPOKEN.sub("", word.translate(_TO_LATIN)).lower()
    return _INNER_A.sub("", _DOUBLED.sub(r"\1", _SOUND.sub(lambda sound: _SOUNDS[sound[0]], word)))
