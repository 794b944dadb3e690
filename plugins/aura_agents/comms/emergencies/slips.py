"""Mends what a hurried hand does to the words that matter most: slips of the finger, and Hinglish shorthand."""

from collections.abc import Iterator
from functools import cache

_OFTEN_MISTYPED = """accident allergic ambulance answer attack bleeding blood breathe breathing burning choking
    collapsed conscious crashed drowning emergency fainted flooding happened heart hospital immediately injured
    intruder missing moving overdose paramedics phone please police responding scared seizure serious smoke someone
    stabbed stroke suicide swallowed trapped unconscious unresponsive urgent urgently waking"""
# Each of these is one slip away from a word above, and is meant as it stands.
_WORDS_TOO = """breath cashed coking collapse downing droning hart hear heat intrude inured paramedic pease pone sacred
    scare stoke tapped"""
_SHORTHAND = {
    "ghar": "ghr",
    "phone": "phn fone",
    "bahut": "bht bhut bhot bohot bahot boht",
    "problem": "prblm",
    "jaldi": "jldi jaldee",
    "mummy": "mmy mumy",
    "behosh": "behos",
    "karu": "kru",
    "accident": "axident accidant exident",
    "ho gaya": "hogaya hogya",
    "ho gayi": "hogayi hogyi hogai",
    "ho gaye": "hogaye hogye hogae",
    "aa jao": "aajao ajao",
    "gir gaya": "girgaya girgya",
    "gir gayi": "girgayi girgyi",
    "lag gayi": "laggayi laggyi",
}


def mended(word: str) -> tuple[str, ...]:
    return _mendings().get(word) or (word,)


@cache
def _mendings() -> dict[str, tuple[str, ...]]:
    words = _OFTEN_MISTYPED.split()
    meant = {*words, *_WORDS_TOO.split()}
    slips: dict[str, tuple[str, ...]] = {slip: (word,) for word in words for slip in _slips(word) if slip not in meant}
    return slips | {short: tuple(full.split()) for full, shorts in _SHORTHAND.items() for short in shorts.split()}


def _slips(word: str) -> Iterator[str]:
    """The word with a letter dropped, doubled or swapped with the next. The first letter is seldom wrong."""
    for place in range(1, len(word)):
        before, letter, after = word[:place], word[place], word[place + 1 :]
        yield before + after
        yield before + letter * 2 + after
        yield before + after[:1] + letter + after[1:]
