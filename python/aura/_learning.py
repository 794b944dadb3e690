"""What Aura has learned of each kind of card, and the person's say in it."""

from datetime import datetime

import msgspec
from msgspec import Struct

from aura import _native, _wire
from aura._driver import Driver
from aura._link import Link


class Lesson(Struct, frozen=True, kw_only=True):
    """`correction` is added to the values that `agent` states for `kind`. `answers` counts its evidence by sort."""

    agent: str
    kind: str
    correction: float
    per_day: float
    answers: dict[str, int]


class Learning:
    """`engine.learning`."""

    def __init__(self, _core: _native.Engine, _link: Link, _driver: Driver) -> None:
        self._core = _core
        self._link = _link
        self._driver = _driver

    def lessons(self, *, now: datetime | None = None) -> list[Lesson]:
        """The kinds whose stated values are being corrected."""
        return msgspec.json.decode(self._core.learned(_wire.millis(now)), type=list[Lesson])

    def missed(self, candidate_id: str, *, now: datetime | None = None) -> None:
        """Says "you should have told me" of a candidate that was not shown. Saying it twice counts once."""
        answer = self._core.missed(_wire.text(candidate_id), _wire.millis(now))
        self._driver.wake()
        self._link.receive(answer, type(None))

    def reset(self, kind: str | None = None, *, agent: str | None = None, now: datetime | None = None) -> int:
        """Forgets the answers to one kind, one agent's kinds, or all. Returns how many kinds had any."""
        answer = self._core.reset_learning(_wire.optional_text(agent), _wire.optional_text(kind), _wire.millis(now))
        self._driver.wake()
        return self._link.receive(answer, int).value
