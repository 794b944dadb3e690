"""What Aura has learned of each kind of card, and the person's say in it."""

from datetime import datetime

import msgspec
from msgspec import Struct

from aura._agents.runner import Runner
from aura._api import wire
from aura._api.errors import AgentError
from aura._api.records import Lesson
from aura._client.client import Client
from aura._engine.training import Training


class _OwnLesson(Struct, frozen=True):
    """One item from an agent's `lessons` tool."""

    kind: str
    answers: dict[str, int] = {}
    notes: tuple[str, ...] = ()


class Learning:
    """`engine.learning`."""

    def __init__(self, _client: Client, _runner: Runner, _training: Training) -> None:
        self._client = _client
        self._runner = _runner
        self._training = _training

    def lessons(self, *, now: datetime | None = None) -> list[Lesson]:
        """The kinds whose stated values are being corrected, or of which their agent has learned something."""
        lessons = {(lesson.agent, lesson.kind): lesson for lesson in self._client.learned(now)}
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
        self._client.missed(candidate_id, now)

    def reset(self, kind: str | None = None, *, agent: str | None = None, now: datetime | None = None) -> int:
        """Forgets the answers to one kind, one agent's kinds, or all, with those agents' personal adapters.

        Returns how many kinds had any.
        """
        agent, kind, forgotten = wire.optional_text(agent), wire.optional_text(kind), set[tuple[str, str]]()
        for learner in self._learners(agent, kind):
            forgotten.update((learner, own.kind) for own in self._own_lessons(learner, now))
            self._runner.call_tool(f"{learner}.reset_lessons", {}, now)
        for name in self._training._trainable():
            if agent in (None, name) and kind in (None, *self._runner.agents[name].manifest.learns):
                self._training.roll_back(name, all=True, now=now)
        return len(forgotten.union(self._client.reset_learning(agent, kind, now)))

    def _learners(self, agent: str | None, kind: str | None) -> list[str]:
        """The running agents that learn for themselves, or those of them with this name or kind."""
        learnt = {name: own.manifest.learns for name, own in self._runner.agents.items() if agent in (None, name)}
        return [name for name, kinds in learnt.items() if kinds and kind in (None, *kinds)]

    def _own_lessons(self, agent: str, now: datetime | None) -> list[_OwnLesson]:
        try:
            return msgspec.convert(self._runner.call_tool(f"{agent}.lessons", {}, now), list[_OwnLesson])
        except msgspec.ValidationError as error:
            raise AgentError(f"{agent}.lessons returned no list of lessons: {wire.explain(error)}") from None
