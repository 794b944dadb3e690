"""The few key words that an actionable message leaves behind."""

from aura_agents.comms.classifier import Verdict
from aura_agents.comms.vocabulary import DEEDS, THINGS, TIMES
from aura_agents.comms.words import Sentence, spelt

MOST_WORDS = 4

_MARKS = frozenset(",:;.?!")
_SECRETS = frozenset(("password", "passcode", "passphrase", "pwd", "pin", "otp", "secret", "phrase"))


def summarise(verdict: Verdict) -> str:
    """Up to four words of the vocabulary, and never more than half of the words of the text or of the subject."""
    asked: list[str] = []
    others: list[str] = []
    for sentence, length in _before_secret(verdict.body):
        words = _ordinary(sentence[:length])
        others += words
        if sentence in verdict.requests:
            asked += words
    titled = [word.text for part, length in _before_secret(verdict.heading) for word in part[:length] if word.alone]

    deed = [word for word in asked + titled if word in DEEDS][:1]
    things = [word for word in titled + asked + others if word in THINGS]
    things.sort(key=lambda word: word not in asked)
    time = [word for word in asked + titled + others if word in TIMES][:1]

    parts = [{word.text for sentence in said for word in sentence} - _MARKS for said in (verdict.body, verdict.heading)]
    short_parts = [part for part in parts if 0 < len(part) < 2 * MOST_WORDS]
    chosen: set[str] = set()
    for word in things[:1] + deed + [word for word in titled if word in THINGS][:1] + things[1:3] + time + things[3:]:
        wider = chosen | {word}
        if len(wider) <= MOST_WORDS and not [part for part in short_parts if 2 * len(wider & part) > len(part)]:
            chosen = wider
    return ", ".join(word for word in dict.fromkeys(deed + things + time) if word in chosen)


def _before_secret(said: list[Sentence]) -> list[tuple[Sentence, int]]:
    """Each sentence with how many of its words may be used. A password can be made of ordinary words."""
    usable: list[tuple[Sentence, int]] = []
    for sentence in said:
        for place, word in enumerate(sentence, 1):
            if word.text in _SECRETS or (word.text == "code" and spelt(sentence[place : place + 1]) in ("is", ":")):
                return [*usable, (sentence, place)]
        usable.append((sentence, len(sentence)))
    return usable


def _ordinary(sentence: Sentence) -> list[str]:
    """The words that stand alone. One with a capital inside a sentence is part of a name or an address."""
    return [
        word.text
        for place, word in enumerate(sentence)
        if word.alone and (place == 0 or not word.titled or word.text in TIMES)
    ]
