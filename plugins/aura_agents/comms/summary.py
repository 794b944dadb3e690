"""The few key words that an actionable message leaves behind."""

import re

from aura_agents.comms import requests
from aura_agents.comms.text import own_words, regular, sentences
from aura_agents.comms.vocabulary import DEEDS, THINGS, TIMES

MOST_WORDS = 4

_EDGE_MARKS = ".,;:!?()\"'*"
_REPLY_PREFIX = re.compile(r"(?:(?:re|fwd?) ?: *)*", re.I)
_SECRET = re.compile(
    r"\b(?:pass(?:word|code|phrase)|pwd|pin|otp|secret|code(?= is|:)|(?:seed|recovery) phrase)\b", re.I
)


def summarise(text: str, subject: str = "") -> str:
    """Up to four words of the vocabulary, and never more than half of the words of the text or of the subject."""
    body, heading = own_words(text), _REPLY_PREFIX.sub("", own_words(subject).strip(), count=1)
    said = sentences(_before_secret(body))
    asked = [word for sentence in said if requests.asks(regular(sentence)) for word in _words(sentence)]
    titled = _words(_before_secret(heading).lower())
    others = [word for sentence in said for word in _words(sentence)]

    deed = [word for word in asked + titled if word in DEEDS][:1]
    things = [word for word in titled + asked + others if word in THINGS]
    things.sort(key=lambda word: word not in asked)
    time = [word for word in asked + titled + others if word in TIMES][:1]

    parts = [set(regular(part).split()) - set(",:;?") for part in (body, heading)]
    chosen: set[str] = set()
    for word in things[:1] + deed + [word for word in titled if word in THINGS][:1] + things[1:3] + time + things[3:]:
        wider = chosen | {word}
        if len(wider) <= MOST_WORDS and all(2 * len(wider & part) <= len(part) for part in parts):
            chosen = wider
    return ", ".join(word for word in dict.fromkeys(deed + things + time) if word in chosen)


def _before_secret(text: str) -> str:
    """A password can be made of ordinary words."""
    cue = _SECRET.search(text)
    return text[: cue.end()] if cue else text


def _words(sentence: str) -> list[str]:
    """The words that stand alone. One with a capital inside a sentence is part of a name or an address."""
    words = []
    for place, token in enumerate(sentence.split()):
        bare = token.strip(_EDGE_MARKS)
        word = regular(bare) if bare.isalpha() else ""
        if word and (place == 0 or not bare.istitle() or word in TIMES):
            words.append(word)
    return words
