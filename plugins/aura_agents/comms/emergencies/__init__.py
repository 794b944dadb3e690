"""Recognises a person telling of present danger to life or home, or begging for a call."""

from collections import Counter

from msgspec import Struct

from aura_agents.comms.emergencies.features import Evidence, evidence_in, prose_of
from aura_agents.comms.emergencies.model import log_odds, shipped_weights
from aura_agents.comms.emergencies.passages import passages_in
from aura_agents.comms.encoder import Opinion, reconsidered

__all__ = ["Emergency", "locate", "recognise"]

_DANGERS = {
    "medical": "it tells of a medical emergency",
    "accident": "it tells of an accident",
    "fire": "it tells of a fire",
    "disaster": "it tells of danger to a home",
    "crime": "it tells of violence or an intruder",
    "selfharm": "it tells of a life at risk",
    "missing": "it tells of a missing person",
    "death": "it tells of grave news",
    "trapped": "it tells of someone trapped",
}


class Emergency(Struct, frozen=True):
    """`phrase` says what sort it is in fixed words that quote nothing, so it may be stored."""

    phrase: str


def recognise(text: str, subject: str = "", opinion: Opinion | None = None) -> Emergency | None:
    """The emergency that a message tells of in its sender's own words, if any. `opinion` helps in doubtful cases."""
    found = locate(text, subject, opinion)
    return found[0] if found else None


def locate(text: str, subject: str = "", opinion: Opinion | None = None) -> tuple[Emergency, str] | None:
    """As `recognise`, with the sender's words from where they tell of it. Those are empty if the message opens so."""
    prose = prose_of(text, subject)
    if (opening := evidence_in(prose.text)) and _passes(opening, 0, opinion):
        # The opening is longer than a card, and may itself begin with small talk.
        first = next((one.onward for one in passages_in(prose) if _passes(one.evidence, one.bar, None)), "")
        return _named(opening), "" if prose.text.startswith(first) else first
    best = max(passages_in(prose), key=lambda one: log_odds(one.evidence, shipped_weights()) - one.bar, default=None)
    return (_named(best.evidence), best.onward) if best and _passes(best.evidence, best.bar, opinion) else None


def _named(evidence: Evidence) -> Emergency:
    told = [sign for sign in evidence.signs if sign.mood == "told"]
    dangers = Counter[str]()
    for sign in told:
        if sign.sort in _DANGERS:
            dangers[sign.sort] += 3 if sign.rule == sign.sort else 1
    if dangers:
        return Emergency(_DANGERS[dangers.most_common(1)[0][0]])
    if told:
        return Emergency("it begs for a call" if "concept call" in evidence.meaning else "it begs for help")
    return Emergency("it tells of an emergency")


def _passes(evidence: Evidence, bar: float, opinion: Opinion | None) -> bool:
    odds = log_odds(evidence, shipped_weights())
    if opinion and not evidence.is_hindi:  # the encoder reads only English
        [odds] = reconsidered([odds], bar, opinion, [evidence], Evidence.spelt)
    return odds > bar
