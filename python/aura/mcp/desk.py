"""Does what the tools say, for one source at a time. It gives a client news of its own cards, and of no other."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Self

import aura
from aura.aio import AsyncEngine
from aura.connections import MCP_CLIENT, mcp_names
from aura.mcp import questions, words

ANSWER = "MCP_ANSWER"  # the action of a question's card, which has nothing to do but be confirmed

_DELIVERY_S = 5.0
_LOOK_EVERY_S = 0.1
_ANSWER_KEPT = timedelta(hours=1)
_TOLD_WITHIN = timedelta(days=9)  # the longest time between reminders


class Sender(NamedTuple):
    """The core knows a client's source by its `mcp:`. Its kinds are its own too, since they are learned."""

    source: str
    kind: str
    asking_kind: str

    @classmethod
    def of_source(cls, source: str) -> Self:
        return cls.named(source.removeprefix(MCP_CLIENT))._replace(source=source)

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(*mcp_names(name))


_Key = tuple[Sender, str, str]  # with the question and its body


class _Question(NamedTuple):
    id: str  # its candidate's, and its topic
    asked_at: datetime
    priority: str


class Desk:
    """`has_a_way` says whether anything runs that could show a card."""

    def __init__(
        self, engine: AsyncEngine, now: Callable[[], datetime], has_a_way: Callable[[], Awaitable[bool]]
    ) -> None:
        self._engine = engine
        self._now = now
        self._has_a_way = has_a_way
        self._questions: dict[_Key, _Question] = {}
        self._asking = asyncio.Lock()
        self._events = 0
        engine.on_event(self._hear)
        engine.on_action(ANSWER, lambda _: None, idempotent=True)

    async def notify(
        self, sender: Sender, title: str, body: str, priority: Any, topic: str | None, url: str | None
    ) -> str:
        notice = aura.Candidate(
            kind=sender.kind, source=sender.source, title=title, body=body, priority=priority, topic=topic, url=url
        )
        offered = await self._engine.offer(notice, now=self._now())
        decision = offered
        if offered.state == "repeat":
            decision = await self._decision(offered.repeat_of or offered.candidate_id)
        if decision.state == "held":
            answer = await self._held(decision, is_question=False)
        elif decision.state not in ("shown", "repeat"):
            answer = words.NOT_SHOWN
        elif offered.card:
            is_delivered = await self._arrives(offered.card.id, offered.card.ts, _DELIVERY_S)
            answer = words.shown(offered.card) if is_delivered else await self._not_delivered()
        else:
            record = await self._record(decision.candidate_id, self._now() - _TOLD_WITHIN)
            is_delivered = not record or await self._arrives(record.card.id, record.card.ts, _DELIVERY_S)
            if not is_delivered:
                answer = await self._not_delivered()
            elif offered.state == "repeat":
                answer = words.already_told(record, self._now())
            else:
                answer = words.JOINED
        was_urgent = offered.card and offered.card.urgent  # the person may have made its kind so
        is_lowered = priority == "urgent" and not was_urgent and not await self._may_be_urgent(sender)
        return f"{answer} {words.COUNTED_AS_HIGH}" if is_lowered else answer

    async def ask(self, sender: Sender, question: str, body: str, priority: Any, wait_s: float) -> str:
        """A yes is given once, so that it cannot be taken for consent to the same thing later."""
        key, deadline = (sender, question, body), time.monotonic() + wait_s
        async with self._asking:
            await self._forget_old_questions()
            if (asked := self._questions.get(key)) is None:
                if refusal := await self._refusal(sender, question, body):
                    return refusal
                asked = _Question(questions.new_id(question, body), self._now(), priority)
                await self._put(key, asked)
            elif asked.priority != priority and (await self._decision(asked.id)).state == "held":
                await self._put(key, asked := asked._replace(priority=priority))
        seen, record = None, None
        while True:
            if seen != (seen := (self._events, await self._engine.look(self._engine.sync.outside_version))):
                decision = await self._decision(asked.id)
                record = await self._record(asked.id, asked.asked_at) if decision.state == "shown" else None
                if decision.state == "held":
                    return await self._held(decision, is_question=True)
                if record is None or questions.is_closed(record):
                    break
            if time.monotonic() >= deadline:
                assert record is not None
                is_delivered = await self._arrives(record.card.id, record.card.ts, 0)
                return words.WAITING if is_delivered else f"{await self._not_delivered()} {words.WAITING}"
            await asyncio.sleep(_LOOK_EVERY_S)
        if record and record.outcome == "confirmed":
            return words.YES if self._forget(key, asked) else words.TAKEN
        if record and record.outcome == "dismissed":
            return words.NO
        if record and not questions.was_delivered(record):
            self._forget(key, asked)
            return f"{await self._not_delivered()} {words.UNANSWERED}"
        return words.UNANSWERED

    async def resolve(self, sender: Sender, topic: str) -> str:
        asked = [self._questions.pop(key).id for key in list(self._questions) if key[:2] == (sender, topic)]
        ended = [await self._engine.resolve(own, source=sender.source, now=self._now()) for own in (topic, *asked)]
        return words.resolved(was_open=any(ended))

    async def budget(self, sender: Sender) -> str:
        left = await self._engine.budget(now=self._now())
        answer = words.budget(left, may_be_urgent=await self._may_be_urgent(sender))
        return answer if await self._has_a_way() else f"{answer} {words.NO_WAY}"

    async def _refusal(self, sender: Sender, question: str, body: str) -> str | None:
        """Why a new question is not put."""
        now = self._now()
        records = await self._engine.look(self._engine.sync.review.cards, since=now - questions.COUNTED_WITHIN, now=now)
        if (rest := questions.resting(records, sender.source, question, body)) and now < rest[1]:
            return words.not_asked_again(*rest, now)
        return None if await self._has_a_way() else f"Not asked. {words.NO_WAY}"

    async def _put(self, key: _Key, asked: _Question) -> None:
        sender, question, body = key
        about: dict[str, Any] = {"id": asked.id, "topic": asked.id, "source": sender.source, "priority": asked.priority}
        action = aura.Action(ANSWER, label="Yes")
        candidate = aura.Candidate(kind=sender.asking_kind, title=question, body=body, action=action, **about)
        await self._engine.offer(candidate, now=self._now())
        self._questions[key] = asked

    def _forget(self, key: _Key, asked: _Question) -> bool:
        """False if another call has done so. That may have asked anew since."""
        is_open = key in self._questions and self._questions[key].id == asked.id
        if is_open:
            del self._questions[key]
        return is_open

    async def _forget_old_questions(self) -> None:
        for key, asked in list(self._questions.items()):
            if self._now() - asked.asked_at > _ANSWER_KEPT:
                decision = await self._decision(asked.id)
                record = await self._record(asked.id, asked.asked_at) if decision.state == "shown" else None
                if decision.state != "held" and (not record or self._now() - record.card.ts > _ANSWER_KEPT):
                    self._questions.pop(key, None)

    async def _held(self, decision: aura.Decision, *, is_question: bool) -> str:
        now = self._now()
        outlook = await self._engine.look(self._engine.sync.review.outlook, decision.candidate_id, now=now)
        answer = words.held(decision.reason_code, outlook, now, is_question=is_question)
        return answer if await self._has_a_way() else f"{answer} {words.NO_WAY}"

    async def _arrives(self, card_id: str, shown_at: datetime, wait_s: float) -> bool:
        """Whether a surface or a connection takes the card in time, in this process or another."""
        review, deadline = self._engine.sync.review, time.monotonic() + wait_s
        while any(card.id == card_id for card in await self._engine.look(review.outbox, now=self._now())):
            if time.monotonic() >= deadline or not await self._has_a_way():
                return False
            await asyncio.sleep(_LOOK_EVERY_S)
        records = await self._engine.look(review.cards, since=shown_at, now=self._now())
        return any(own.card.id == card_id and questions.was_delivered(own) for own in records)

    async def _not_delivered(self) -> str:
        return words.not_delivered(has_a_way=await self._has_a_way())

    async def _decision(self, candidate_id: str) -> aura.Decision:
        try:
            return await self._engine.look(self._engine.sync.decision, candidate_id, now=self._now())
        except aura.NotFoundError:  # the person has erased it
            nothing: dict[str, Any] = {"reason_code": None, "trace_id": None, "deliver_at": None}
            return aura.Decision(candidate_id=candidate_id, agent="host", kind="", state="withdrawn", **nothing)

    async def _record(self, candidate_id: str, since: datetime) -> aura.CardRecord | None:
        records = await self._engine.look(self._engine.sync.review.cards, since=since, now=self._now())
        return next((own for own in reversed(records) if candidate_id in own.card.candidate_ids), None)

    async def _may_be_urgent(self, sender: Sender) -> bool:
        settings = await self._engine.look(self._engine.sync.settings)
        return bool(settings["urgent_per_day"] and settings.get(f"urgent.{sender.source}"))

    def _hear(self, event: aura.Event) -> None:
        self._events += 1
