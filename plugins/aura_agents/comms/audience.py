"""Whom a message is meant for, going by the names in the setting `comms.names`."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal

from msgspec import Struct

from aura_agents.comms.senders import identity
from aura_agents.comms.text import own_words

# "unknown" is a text without its context, and "others" a group's message that calls on someone else.
Audience = Literal["unknown", "named", "direct", "group", "copied", "others"]

_MENTION = re.compile(r"(?<![\w.])@(?:([^\W\d]\w*)|\+?(\d{7,}))")
_OPENING = re.compile(r"(?:^\W*|[,.!?\n] ?)(?:(?:hi|hey|hello|dear|ok|so|and|arre)\W+)?\Z", re.I)
_SPOKEN_OF = re.compile(
    r" (?:is|was|has|had|will|would|said|says|and|&|did|got|ne|ko|ka|ki|ke|se)\b(?! (?:you|u)\b)", re.I
)
_TO_YOU = re.compile(r"\b(?:you|u|please|pls|plz)\b[^.!?\n]*\Z", re.I)
_CLOSING = re.compile(r" *(?:[.!?\n]|$)")
_NEAR_CHARS = 80
_MOST_CALLS = 3
EVERYONE = frozenset(("all", "everyone", "here", "channel", "team", "group"))
_NUMBER_DIGITS = 10  # the same with and without a country's code
_MANY_RECIPIENTS = 4


class Address(Struct, frozen=True, gc=False):
    """Where the person stands among a mail's `count` recipients. `is_own` marks a mail from themselves."""

    count: int = 0
    is_alone: bool = False
    is_addressed: bool = False
    is_copied: bool = False
    is_own: bool = False


class Names:
    """The flags say that a handle or an address of the person's is known, though it may not be in `setting`."""

    def __init__(self, setting: str, *, knows_handle: bool = False, knows_address: bool = False) -> None:
        given = {identity(name).removeprefix("@") for name in setting.split(",")} - {""}
        self._addresses = {name for name in given if "@" in name}
        self._numbers = {name[-_NUMBER_DIGITS:] for name in given if name.isdigit()}
        names = {name for name in given - self._addresses if not name.isdigit()}
        first_names = {name.split()[0] for name in names if name.strip()}
        called = "|".join(map(re.escape, sorted(names | first_names)))
        self._called = re.compile(rf"(?<![\w./])(?:{called})(?![\w'@\u0900-\u0963])", re.I) if names else None
        self._knows_address = knows_address or bool(self._addresses)
        self.has_name = bool(names)
        self._knows_handle = knows_handle or self.has_name

    def occur_in(self, said: str) -> bool:
        return self._called is not None and self._called.search(said) is not None

    def are_called_in(self, said: str) -> bool:
        """Whether a text that names the person speaks to them, and not of them. A number is only ever a mention."""
        found = list(islice(self._called.finditer(said), _MOST_CALLS)) if self._called else []
        return not found or any(_is_call(said, name) for name in found)

    def address(self, sender: str, to: Sequence[str], cc: Sequence[str]) -> Address:
        """Where none of the person's addresses is known, they are taken to be in `to`."""
        is_addressed, is_copied = (not self._addresses.isdisjoint(map(identity, field)) for field in (to, cc))
        is_addressed = is_addressed or not self._knows_address or not (to or cc)
        is_own = identity(sender) in self._addresses
        return Address(len(to) + len(cc), is_addressed and len(to) <= 1, is_addressed, is_copied > is_addressed, is_own)

    def in_group(self, text: str) -> Audience:
        if not self._knows_handle and not self._numbers:
            return "group"
        text = own_words(text)
        if self._called and self._called.search(text):
            return "named"
        if "@" not in text:
            return "group"
        mentions = _MENTION.findall(text)
        if any(number[-_NUMBER_DIGITS:] in self._numbers for _, number in mentions):
            return "named"
        # A mention is someone else's only if the person gave a name, or a number, to compare it with.
        are_others = [
            bool(self._numbers if number else self._knows_handle and name.casefold() not in EVERYONE)
            for name, number in mentions
        ]
        return "others" if mentions and all(are_others) else "group"

    def in_mail(self, text: str, to: Sequence[str], cc: Sequence[str]) -> Audience:
        is_addressed, is_copied = (not self._addresses.isdisjoint(map(identity, field)) for field in (to, cc))
        if len(to) == 1 and not is_copied:
            return "direct"
        if self._called and self._called.search(own_words(text)):
            return "named"
        if is_copied and not is_addressed:
            return "copied"
        return "group" if len(to) >= _MANY_RECIPIENTS else "unknown"


def _is_call(said: str, name: re.Match[str]) -> bool:
    """As in "@Mira", "Mira, come" and "can you come Mira?"."""
    before = said[max(0, name.start() - _NEAR_CHARS) : name.start()]
    if before.endswith("@"):
        return True
    if _OPENING.search(before):
        return not _SPOKEN_OF.match(said, name.end())
    return bool(_CLOSING.match(said, name.end()) and _TO_YOU.search(before))


@lru_cache(16)
def names_in(setting: str, *, knows_handle: bool = False, knows_address: bool = False) -> Names:
    return Names(setting, knows_handle=knows_handle, knows_address=knows_address)
