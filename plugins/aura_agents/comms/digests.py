"""When a digest is due, and what it says."""

import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from msgspec import Struct

import aura
from aura_agents.comms import messages, quotes, replies, tracker
from aura_agents.comms.bursts import Burst
from aura_agents.comms.messages import MAIL, Message
from aura_agents.comms.needs.cards import facts_of
from aura_agents.comms.needs.queue import Need, Queue

KIND = "BATCH_DIGEST"

_ID_PREFIX = "digest-"
_GOOD_FOR = timedelta(hours=1)
_GOOD_FOR_AFTER_MUTE = timedelta(hours=12)
_NAME_CHARS = 60
_MOST_ITEMS = 5
_MOST_IDS = 20
_SILENT_VALUE = 0.75
_LEAST_VALUE = 0.6


class Tally(Struct, frozen=True):
    """`social` is all that is not actionable. `items` are the actionable messages' summaries, most urgent first."""

    actionable: int
    social: int
    urgency: float
    items: list[str]


class _Plan(Struct, frozen=True, kw_only=True):
    """A digest of one conversation from `since` through `through`. A new `version` is proposed again."""

    id: str
    conversation: str
    since: datetime
    through: datetime
    due: datetime
    expires: datetime
    version: int
    bursts: list[Burst]
    after_mute: bool = False


def tally(read: Sequence[Message]) -> Tally:
    asks = sorted((message for message in read if message.is_actionable), key=lambda message: -message.urgency)
    items = list(dict.fromkeys(message.summary for message in asks if message.summary))
    return Tally(len(asks), len(read) - len(asks), asks[0].urgency if asks else 0.0, items[:_MOST_ITEMS])


def propose(queue: Queue, ctx: aura.Context) -> list[aura.Candidate]:
    bursts = tracker.published_bursts(ctx)
    waiting = {candidate_id for candidate_id in ctx.waiting if candidate_id.startswith(_ID_PREFIX)}
    if not (bursts or ctx.mutes or waiting):
        return []
    now = ctx.now.astimezone(UTC)
    plans = [plan for plan in _plans(bursts, queue, ctx) if now < plan.expires]
    due = {plan.id: plan for plan in plans if plan.due <= now}
    for plan in plans:
        ctx.wake_at(plan.due)
        ctx.idle(plan.expires)
    for lapsed in sorted(waiting - due.keys()):
        ctx.withdraw(lapsed)
        queue.release(lapsed)
    if not plans and not waiting:
        return []

    # Writing a digest reads memory, so each version is written once.
    proposed = ctx.load("proposed", dict[str, int]) or {}
    versions = {plan.id: plan.version for plan in due.values()}
    if versions != proposed:
        ctx.save("proposed", versions)
    written = {plan.id: _write(plan, queue, ctx) for plan in due.values() if proposed.get(plan.id) != plan.version}
    for candidate_id, candidate in written.items():
        if candidate is None:
            ctx.withdraw(candidate_id)
    return [candidate for candidate in written.values() if candidate]


def _plans(bursts: list[Burst], queue: Queue, ctx: aura.Context) -> Iterator[_Plan]:
    covered = set()
    for mute in ctx.mutes:
        own = [burst for burst in bursts if (burst.app, burst.channel) == (mute.app, mute.channel)]
        cause = [burst for burst in own if burst.start <= mute.start < burst.end + _GOOD_FOR][-1:]
        within = [burst for burst in own if mute.start < burst.start and burst.last <= mute.end]
        covered |= {burst.id for burst in cause + within}
        yield _Plan(
            id=f"{_ID_PREFIX}after-mute-{round(mute.start.timestamp() * 1000)}",
            conversation=messages.conversation_of(mute.app, mute.channel, ctx),
            since=cause[0].start if cause else mute.start,
            through=max([mute.end, *(burst.last for burst in cause)]),
            due=mute.end,
            expires=mute.end + _GOOD_FOR_AFTER_MUTE,
            version=0,
            bursts=cause + within,
            after_mute=True,
        )

    wanted = [burst for burst in bursts if burst.id not in covered]
    wanted = [b for b in wanted if b.actionable or _need_among(b.conversation, b.start, b.last, queue)]
    if not wanted:
        return
    snoozes, written = tracker.snoozes(ctx), replies.load(ctx)
    for burst in wanted:
        if written.wrote_after(burst.conversation, burst.last):  # the person has read it
            continue
        due = max(burst.end, snoozes.get(burst.conversation, burst.end))
        yield _Plan(
            id=f"{_ID_PREFIX}{burst.id}",
            conversation=burst.conversation,
            since=burst.start,
            through=burst.last,
            due=due,
            expires=due + _GOOD_FOR,
            version=burst.count,
            bursts=[burst],
        )


def _need_among(conversation: str, since: datetime, through: datetime, queue: Queue) -> Need | None:
    """What some messages hold for this person that has had no card. An emergency keeps its own.

    So does one that a rule speaks of, since the rules read only a digest's title.
    """
    need = queue.waiting_in(conversation)
    return need if need and since <= need.ts <= through and not need.emergency and need.is_wanted is None else None


def _write(plan: _Plan, queue: Queue, ctx: aura.Context) -> aura.Candidate | None:
    read = [m for m in messages.recall(plan.since, plan.through, ctx) if m.conversation == plan.conversation]
    # While memory is paused, only the bursts' own counts tell of the messages.
    total = max(len(read), sum(burst.count for burst in plan.bursts))
    if total < 2:  # a digest never echoes a single message
        return None
    asks = sorted((message for message in read if message.is_actionable), key=lambda message: -message.urgency)
    actionable = max(len(asks), sum(burst.actionable for burst in plan.bursts))
    social = total - actionable
    name = _name(read[0] if read else plan.bursts[0])
    times = [message.ts for message in read] + [ts for burst in plan.bursts for ts in (burst.start, burst.last)]
    minutes = max(1, math.ceil((max(times) - min(times)) / timedelta(minutes=1)))
    volume = f"{total} messages in {minutes} min"
    asking = "asks for something" if actionable == 1 else "ask for something"
    held = f"{actionable or 'none'} {asking}"
    opening = f"{total} messages since {min(times).astimezone(ctx.tz):%H:%M}; {held}."
    rationale = f"{'The mute has ended' if plan.after_mute else 'The chat has gone quiet'} after {volume}, and {held}."
    facts: dict[str, aura.Fact | str] = {
        "channel": name,
        "messages": aura.Fact(total, phrase=f"{volume} from {name}"),
        "actionable": aura.Fact(actionable, phrase=f"{_messages(actionable)} {asking}"),
        "social": aura.Fact(social, phrase=f"{_messages(social)} can wait"),
    }
    quote_keys, signal_ids = [ask.quote for ask in asks], [ask.signal_id for ask in asks if ask.signal_id]
    need = None if plan.after_mute else _need_among(plan.conversation, plan.since, plan.through, queue)
    if need and (need.due > ctx.now or (need.bedtime and need.bedtime <= ctx.now)):
        need = None
    if need:
        queue.hand_over(need, plan.id, plan.expires)
        quote_keys, signal_ids = [need.quote, *quote_keys], [*need.signal_ids[:1], *signal_ids]
        facts |= facts_of(need)
        opening, rationale = f"{opening} One is for you.", f"{rationale} One is for you."
    lines = _headlines(quote_keys, ctx)
    return aura.Candidate(
        id=plan.id,
        kind=KIND,
        title=f"{name}{' while muted' if plan.after_mute else ''}: {actionable} actionable, {social} social",
        body=opening,
        private_body="\n".join([opening, *lines]) if lines else None,
        value=max(need.value, _LEAST_VALUE) if need else _SILENT_VALUE,
        surface="PHONE_CARD" if need else "SILENT",
        expires=plan.expires,
        trigger=aura.Trigger(
            "mute_ended" if plan.after_mute else "comms_burst_ended", {"count": total, "window_min": minutes}
        ),
        facts=facts,
        rationale=rationale,
        data={"actionable": actionable, "social": social, "signal_ids": list(dict.fromkeys(signal_ids))[:_MOST_IDS]},
        drew_on=[
            aura.Nodes("Conversation", since=min(times), until=max(times), having={"conversation": plan.conversation})
        ],
    )


def _headlines(keys: list[str], ctx: aura.Context) -> list[str]:
    found = (quotes.kept(key, ctx) for key in list(dict.fromkeys(keys))[:_MOST_IDS])
    return list(dict.fromkeys(f"- {quote.headline}" for quote in found if quote))[:_MOST_ITEMS]


def _name(source: Message | Burst) -> str:
    name = quotes.one_line(source.channel or "")
    if not name or (isinstance(source, Burst) and source.direct):
        return "A mail thread" if source.app == MAIL else "A direct chat"
    return quotes.shortened(name, _NAME_CHARS)


def _messages(count: int) -> str:
    return "1 message" if count == 1 else f"{count or 'no'} messages"
