"""What Aura has learned of each kind of card, and the person's say in it."""

from collections.abc import Mapping
from datetime import datetime

import msgspec
from msgspec import Struct

from aura import _native
from aura._agents.remote import AnyAgent
from aura._api import wire
from aura._api.errors import AgentError
from aura._engine.actions import Link
from aura._engine.scheduler import Driver


class Lesson(Struct, frozen=True, kw_only=True):
    """`correction` is added to the values that `agent` states for `kind`. `answers` counts its evidence by sort.

    `notes` say in plain words what the agent has learned for itself, which is already in the values that it states.
    """

    agent: str
    kind: str
    correction: float
    per_day: float
    answers: dict[str, int]
    notes: tuple[str, ...] = ()


class _OwnLesson(Struct, frozen=True):
    """One item from an agent's `lessons` tool."""

    kind: str
    answers: dict[str, int] = {}
    notes: tuple[str, ...] = ()


class Learning:
    """`engine.learning`."""

    def __init__(self, _core: _native.Engine, _link: Link, _driver: Driver, _agents: Mapping[str, AnyAgent]) -> None:
        self._agents = _agents
        self._core = _core
        self._link = _link
        self._driver = _driver

    def lessons(self, *, now: datetime | None = None) -> list[Lesson]:
        """The kinds whose stated values are being corrected, or of which their agent has learned something."""
        corrected = msgspec.json.decode(self._core.learned(wire.millis(now)), type=list[Lesson])
        lessons = {(lesson.agent, lesson.kind): lesson for lesson in corrected}
        for agent in self._learners(None, None):
            for own in self._own_lessons(agent, now):
                blank = Lesson(agent=agent, kind=own.kind, correction=0.0, per_day=0.0, answers={})
                known = lessons.get((agent, own.kind), blank)
                lessons[agent, own.kind] = msgspec.structs.replace(
                    known, answers=own.answers | known.answers, notes=own.notes
                )
        return [lessons[key] for key in sorted(lessons)]

    def missed(self, candidate_id: str, *, now: datetime | None = None) -> None:
        """Says "you should have told me" of a candidate that was not shown. Saying it twice counts once."""
        answer = self._core.missed(wire.text(candidate_id), wire.millis(now))
        self._driver.wake()
        self._link.receive(answer, type(None))

    def reset(self, kind: str | None = None, *, agent: str | None = None, now: datetime | None = None) -> int:
        """Forgets the answers to one kind, one agent's kinds, or all. Returns how many kinds had any."""
        agent, kind, forgotten = wire.optional_text(agent), wire.optional_text(kind), set[tuple[str, str]]()
        for learner in self._learners(agent, kind):
            forgotten.update((learner, own.kind) for own in self._own_lessons(learner, now))
            self._link.call(f"{learner}.reset_lessons", {}, now=now)
        answer = self._core.reset_learning(agent, kind, wire.millis(now))
        self._driver.wake()
        return len(forgotten.union(self._link.receive(answer, list[tuple[str, str]]).value))

    def _learners(self, agent: str | None, kind: str | None) -> list[str]:
        """The running agents that learn for themselves, or those of them with this name or kind."""
        learnt = {name: own.manifest.learns for name, own in self._agents.items() if agent in (None, name)}
        return [name for name, kinds in learnt.items() if kinds and kind in (None, *kinds)]

    def _own_lessons(self, agent: str, now: datetime | None) -> list[_OwnLesson]:
        try:
            return msgspec.convert(self._link.call(f"{agent}.lessons", {}, now=now), list[_OwnLesson])
        except msgspec.ValidationError as error:
            raise AgentError(f"{agent}.lessons returned no list of lessons: {wire.explain(error)}") from None
