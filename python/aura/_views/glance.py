"""A card where there is little room: on a watch, or read aloud."""

import re

from msgspec import Struct

from aura._api.types import Card
from aura._views.drawer import Drawer

_WORDS = 3
_LONGEST_WORD = 24
_SPOKEN_CHARS = 160
_SPARE = {"a", "an", "the", "your", "is", "are"}
_LEANING = {"at", "by", "for", "from", "if", "in", "it", "of", "on", "to", "which", "with"}  # on words beside them
_CLAUSE_END = re.compile(r"[,;:.!?](?:\s+(?:(?:and|but|so)\s+)?|$)")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n")


class Glance(Struct, frozen=True):
    """What was chosen, and why in at most three words."""

    chosen: str
    words: str


def glance_of(drawer: Drawer) -> Glance:
    """A whole title or clause of three words if there is one, since a cut can change the sense. A cut is marked."""
    title = next((row.title for row in drawer.considered if row.won and row.kind == drawer.kind), "")
    # A card that was scheduled beside the winner shares its trace, but not its rationale.
    is_follower = bool(title) and drawer.kind not in drawer.chosen.split("+")
    clauses = [] if is_follower else _CLAUSE_END.split(drawer.rationale)
    phrases = (text.split() for text in (title, *clauses))
    whole = (phrase for phrase in phrases if len(phrase) == _WORDS and phrase[0].lower() not in _LEANING)
    words = next(whole, None) or _headline(title or drawer.rationale)
    kept = [word[:_LONGEST_WORD] for word in words[:_WORDS]]
    if len(words) > _WORDS and kept[-1].lower() in _LEANING:
        kept.pop()
    return Glance(str(drawer.kind) if is_follower else drawer.chosen, " ".join(kept) + ("" if kept == words else "…"))


def earbud_line_of(card: Card) -> str:
    """The title and, if it fits, the body's first sentence. A card that needs consent says so."""
    line, more = _sentence(card.title), _sentence(_SENTENCE_END.split(card.body.strip())[0])
    if len(line) > _SPOKEN_CHARS:
        line = line[:_SPOKEN_CHARS].rsplit(" ", 1)[0] + "…"
    elif len(line) + len(more) < _SPOKEN_CHARS:
        line = f"{line} {more}".strip()
    return f"{line} Confirm or dismiss." if card.confirm_required else line


def _headline(text: str) -> list[str]:
    words = text.split()
    return words if len(words) <= _WORDS else [word for word in words if word.lower() not in _SPARE] or words


def _sentence(text: str) -> str:
    line = " ".join(text.split())
    return f"{line}." if line[-1:].isalnum() else line
