"""The few key words that an actionable message leaves behind."""

from aura_agents.comms.classifier import Verdict
from aura_agents.comms.vocabulary import DEEDS, THINGS, TIMES
from aura_agents.comms.words import Sentence, spelt, texts_of

MOST_WORDS = 4

_MARKS = frozenset(",:;.?!")
_SECRET = ("password", "passcode", "passphrase", "passwd", "pwd", "pw", "pin", "otp", "secret", "phrase", "credential")
_SECRETS = frozenset(form for word in _SECRET for form in (word, f"{word}s"))
_CODES = frozenset(("code", "codes"))
_GIVING = frozenset(("is", "are", "hai", ":"))  # "review the code" gives none away
_MAY_BE_SECRET = _SECRETS | _CODES


def summarise(verdict: Verdict) -> str:
    """Up to four words of the vocabulary, and never more than half of the words of the text or of the subject."""
    asked: list[str] = []
    others: list[str] = []
    titled: list[str] = []
    parts = [(verdict.body_words or texts_of(verdict.body)) - _MARKS]
    for number, usable in enumerate(_before_secret(verdict.body, parts[0])):
        if words := _ordinary(usable):
            others += words
            if verdict.body[number] in verdict.requests:
                asked += words
    if verdict.heading:
        parts.append(texts_of(verdict.heading) - _MARKS)
        titled = [word.text for usable in _before_secret(verdict.heading, parts[1]) for word in usable if word.is_key]
    if not others and not titled:
        return ""

    deed = _first(DEEDS, asked + titled)
    time = _first(TIMES, asked + titled + others)
    things = [word for word in titled + asked + others if word in THINGS]
    if titled or others != asked:
        things.sort(key=set(asked).__contains__, reverse=True)
    found = dict.fromkeys(deed + things + time)
    if len(found) <= MOST_WORDS and 2 * len(found) <= len(parts[0]) and not verdict.heading:  # all of them fit
        return ", ".join(found)
    best_first = things[:1] + deed + _first(THINGS, titled) + things[1:3] + time + things[3:]
    return ", ".join(filter(_choose(best_first, parts).__contains__, found))


def _first(vocabulary: frozenset[str], words: list[str]) -> list[str]:
    for word in words:
        if word in vocabulary:
            return [word]
    return []


def _choose(best_first: list[str], parts: list[set[str]]) -> set[str]:
    short_parts = [part for part in parts if 0 < len(part) < 2 * MOST_WORDS]
    chosen: set[str] = set()
    for word in best_first:
        chosen.add(word)
        if short_parts and any(2 * len(chosen & part) > len(part) for part in short_parts):
            chosen.remove(word)
        if len(chosen) == MOST_WORDS:
            break
    return chosen


def _before_secret(said: list[Sentence], words: set[str]) -> list[Sentence]:
    """The sentences as far as the mention of a secret. A password can be made of ordinary words."""
    if words.isdisjoint(_MAY_BE_SECRET):
        return said
    for number, sentence in enumerate(said):
        for place, word in enumerate(sentence, 1):
            if word.text in _SECRETS or (word.text in _CODES and spelt(sentence[place : place + 1]) in _GIVING):
                return [*said[:number], sentence[:place]]
    return said


def _ordinary(sentence: Sentence) -> list[str]:
    """Its key words. One with a capital inside a sentence is part of a name or an address."""
    return [
        word.text
        for place, word in enumerate(sentence)
        if word.is_key and (not word.is_titled or place == 0 or word.text in TIMES)
    ]
