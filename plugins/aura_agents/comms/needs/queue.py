"""The messages that need the person: those that wait for a card, and those that lately had one or went without."""

from collections.abc import Set
from datetime import datetime, timedelta
from itertools import count

from msgspec import Struct

import aura
from aura_agents.comms import brief
from aura_agents.comms.messages import MAIL
from aura_agents.comms.needs.evidence import Evidence
from aura_agents.comms.needs.history import Medium

MOST_WAITING = 30
MOST_PAST = 40

_WAITING, _PAST = "needs", "past_needs"
_REMEMBERED = timedelta(days=7)


class Need(Struct, kw_only=True, omit_defaults=True):
    """One conversation's claim on the person. `id` is its candidate's, and `quote` the key of its private text.

    `reasons` are the phrases of the evidence that counted, the strongest in favour first; `in_favour` counts those.
    From `bedtime` on it is left to the morning brief. A mute of the channel `muted_as` silences it.
    `is_wanted` is what the person's rules said of it when it came.
    """

    id: str
    ts: datetime
    due: datetime
    expires: datetime
    bedtime: datetime | None = None
    conversation: str
    app: str
    group: str | None = None
    muted_as: str
    medium: Medium
    sender: str
    value: float
    chance: float
    evidence: Evidence
    reasons: dict[str, str] = {}
    in_favour: int = 0
    emergency: str | None = None
    signal_ids: list[str] = []
    quote: str = ""
    is_wanted: bool | None = None
    is_offered: bool = False
    is_in_digest: bool = False
    was_shown: bool = False
    was_counted: bool = False
    was_answered: bool = False
    was_tapped: bool = False
    is_over: bool = False

    @property
    def rank(self) -> tuple[bool, bool, bool, float]:
        """Which of two to keep. One that a rule will hold must not stand in for one that would be shown."""
        return self.emergency is not None, self.is_wanted is True, self.is_wanted is None, self.value

    def is_open(self, now: datetime) -> bool:
        """Whether its card was shown, and has neither expired nor been withdrawn."""
        return self.was_shown and not self.is_over and now < self.expires


_Needs = list[Need]


class Queue:
    """Lasts for one call."""

    def __init__(self, ctx: aura.Context) -> None:
        self.waiting = ctx.load(_WAITING, _Needs) or []
        self.has_changed = False
        self._ctx = ctx
        self._past: list[Need] | None = None
        if shown := [need for need in list(self.waiting) if self._settle(need)]:
            brief.mark_shown({need.conversation for need in shown}, ctx)

    @property
    def past(self) -> list[Need]:
        if self._past is None:
            self._past = self._ctx.load(_PAST, _Needs) or []
        return self._past

    def waiting_in(self, conversation: str) -> Need | None:
        return next((need for need in self.waiting if need.conversation == conversation), None)

    def shown_in(self, conversation: str) -> list[Need]:
        return [need for need in self.past if need.was_shown and need.conversation == conversation]

    def new_id(self, ts: datetime) -> str:
        """Named for its time, so that none is used twice if the queue is erased."""
        stem, taken = f"needs-{round(ts.timestamp() * 1000)}", {need.id for need in self.waiting + self.past}
        return next(name for number in count(1) if (name := f"{stem}-{number}") not in taken)

    def add(self, need: Need) -> None:
        self.waiting.append(need)
        self.has_changed = True
        if len(self.waiting) > MOST_WAITING:
            self.drop(min(self.waiting, key=lambda each: each.rank))

    def drop(self, need: Need) -> None:
        """Takes back one that waits."""
        self._ctx.withdraw(need.id)
        self.waiting.remove(need)
        self.has_changed = True

    def end(self, need: Need) -> None:
        """Takes back one that was shown."""
        if self._ctx.now <= need.expires:
            self._ctx.withdraw(need.id, shown=True)
        need.is_over = self.has_changed = True

    def mark_seen(self, signal_ids: Set[str]) -> int:
        """Takes back each need of which no message is left unseen, and returns how many."""
        over = 0
        for need in [*self.waiting, *(need for need in self.past if need.is_open(self._ctx.now))]:
            if need.app == MAIL and not signal_ids.isdisjoint(need.signal_ids):
                need.signal_ids, self.has_changed = [each for each in need.signal_ids if each not in signal_ids], True
                if not need.signal_ids:
                    (self.end if need.was_shown else self.drop)(need)
                    over += 1
        return over

    def take_back(self, need: Need) -> None:
        """Withdraws its candidate, and leaves it waiting."""
        if need.id in self._ctx.waiting:
            self._ctx.withdraw(need.id)
            need.is_offered, self.has_changed = False, True

    def hand_over(self, need: Need, digest_id: str, expires: datetime) -> None:
        """Lets a digest of its conversation be its card."""
        if need.id != digest_id:
            self._ctx.withdraw(need.id)
        need.id, need.expires = digest_id, expires
        need.is_offered = need.is_in_digest = self.has_changed = True

    def release(self, digest_id: str) -> None:
        """Undoes `hand_over`, for a digest that is withdrawn."""
        for need in self.waiting:
            if need.id == digest_id:
                need.id, need.is_offered, need.is_in_digest = self.new_id(need.ts), False, False
                self.has_changed = True

    def save(self) -> None:
        if not self.has_changed:
            return
        self._ctx.save(_WAITING, self.waiting or None)
        if self._past is not None:
            recent = [need for need in self._past if self._ctx.now - need.ts <= _REMEMBERED]
            while len(recent) > MOST_PAST:
                recent.remove(min(recent, key=lambda need: (need.was_shown, need.ts)))
            self._ctx.save(_PAST, recent or None)

    def _settle(self, need: Need) -> bool:
        """Moves it to the past if the engine has done with it. Returns whether it was shown."""
        is_late = need.expires < self._ctx.now
        if need.id in self._ctx.waiting or not (need.is_offered or is_late):
            return False
        self.has_changed = True
        fate = self._ctx.fate(need.id)
        if fate is None and not is_late:  # the decision that would have taken it was never committed
            need.is_offered = False
            return False
        self.waiting.remove(need)
        if fate is not None:
            need.was_shown, need.reasons = fate.state in ("shown", "shadowed"), {}
            self.past.append(need)
        return need.was_shown
