"""Brings what stands between two spaces to standard spelling. Numbers, links and addresses leave only their shape."""

import re

from aura_agents.comms.lexicon import ABBREVIATIONS, CLASS_OF, STANDARD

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
_MARKS = frozenset(",:;.?!")
_STRETCH = re.compile(r"([a-z])\1\1+")
_LAUGH = re.compile(r"[abm]?(?:h+[ae]+){2,}h*|l+o+l+z?|lmf?ao+")
_INITIALS = re.compile(r"(?:[A-Z]\.)+|(?:[a-z]\.){2,}")
_DIGIT = re.compile(r"\d")


def standard_words(chunk: str) -> tuple[str, ...]:
    """Marks and emoji count as words."""
    lower = chunk.lower().replace("'", "")
    # Nearly all chunks are one word, perhaps with a mark after it, and `_TOKEN` is slow.
    if lower.isalpha():
        return _standard(lower)
    if lower[:-1].isalpha() and lower[-1] in _MARKS and lower != "www.":
        texts = (*_standard(lower[:-1]), lower[-1])
    else:
        texts = _tokens(lower)
    if len(texts) > 1 and texts[-1] == "." and (texts[-2] in ABBREVIATIONS or _INITIALS.fullmatch(chunk)):
        return texts[:-1]
    return texts


def _tokens(lower: str) -> tuple[str, ...]:
    """A word or mark that is repeated counts once."""
    texts: list[str] = []
    for token in _TOKEN.finditer(lower):
        shape = token.lastgroup
        for text in _standard(token[0]) if shape == "word" else (token[0] if shape == "mark" else f"<{shape}>",):
            if not texts or text != texts[-1]:
                texts.append(text)
    return tuple(texts)


def _standard(word: str) -> tuple[str, ...]:
    if _LAUGH.fullmatch(word):
        return ("haha",)
    if _STRETCH.search(word):
        doubled = _STRETCH.sub(r"\1\1", word)
        word = doubled if doubled in CLASS_OF else _STRETCH.sub(r"\1", word)
    return STANDARD.get(word) or (word if word.isalpha() or not _DIGIT.search(word) else "<serial>",)
