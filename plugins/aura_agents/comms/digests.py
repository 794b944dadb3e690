"""When a digest is due, and what it says."""

import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from msgspec import Struct

import aura
from aura_agents.comms import messages, replies, tracker
from aura_agents.comms.bursts import Burst
from aura_agents.comms.messages import MAIL, Message

KIND = "BATCH_DIGEST"

_GOOD_FOR = timedelta(hours=1)
_GOOD_FOR_AFTER_MUTE = timedelta(hours=12)
_NAME_CHARS = 60
_MOST_ITEMS = 5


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


def propose(ctx: aura.Context) -> list[aura.Candidate]:
    bursts = tracker.published_bursts(ctx)
    if not (bursts or ctx.mutes or ctx.waiting):
        return []
    now = ctx.now.astimezone(UTC)
    plans = [plan for plan in _plans(bursts, ctx) if now < plan.expires]
    due = {plan.id: plan for plan in plans if plan.due <= now}
    for plan in plans:
        ctx.wake_at(plan.due)
    for lapsed in sorted(ctx.waiting - due.keys()):
        ctx.withdraw(lapsed)
    if not plans and not ctx.waiting:
        return []

    # Writing a digest reads memory, so each version is written once.
    proposed = ctx.load("proposed", dict[str, int]) or {}
    versions = {plan.id: plan.version for plan in due.values()}
    if versions != proposed:
        ctx.save("proposed", versions)
    written = {plan.id: _write(plan, ctx) for plan in due.values() if proposed.get(plan.id) != plan.version}
    for candidate_id, candidate in written.items():
        if candidate is None:
            ctx.withdraw(candidate_id)
    return [candidate for candidate in written.values() if candidate]


def _plans(bursts: list[Burst], ctx: aura.Context) -> Iterator[_Plan]:
    covered = set()
    for mute in ctx.mutes:
        own = [burst for burst in bursts if (burst.app, burst.channel) == (mute.app, mute.channel)]
        cause = [burst for burst in own if burst.start <= mute.start < burst.end + _GOOD_FOR][-1:]
        within = [burst for burst in own if mute.start < burst.start and burst.last <= mute.end]
        covered |= {burst.id for burst in cause + within}
        yield _Plan(
            id=f"digest-after-mute-{round(mute.start.timestamp() * 1000)}",
            conversation=messages.conversation_of(mute.app, mute.channel, ctx),
            since=cause[0].start if cause else mute.start,
            through=max([mute.end, *(burst.last for burst in cause)]),
            due=mute.end,
            expires=mute.end + _GOOD_FOR_AFTER_MUTE,
            version=0,
            bursts=cause + within,
            after_mute=True,
        )

    wanted = [burst for burst in bursts if burst.actionable and burst.id not in covered]
    if not wanted:
        return
    snoozes, written = tracker.snoozes(ctx), replies.load(ctx)
    for burst in wanted:
        if written.wrote_after(burst.conversation, burst.last):  # the person has read it
            continue
        due = max(burst.end, snoozes.get(burst.conversation, burst.end))
        yield _Plan(
            id=f"digest-{burst.id}",
            conversation=burst.conversation,
            since=burst.start,
            through=burst.last,
            due=due,
            expires=due + _GOOD_FOR,
            version=burst.count,
            bursts=[burst],
        )


def _write(plan: _Plan, ctx: aura.Context) -> aura.Candidate | None:
    read = [m for m in messages.recall(plan.since, plan.through, ctx) if m.conversation == plan.conversation]
    # While memory is paused, only the bursts' own counts tell of the messages.
    total = max(len(read), sum(burst.count for burst in plan.bursts))
    if total < 2:  # a digest never echoes a single message
        return None
    known = tally(read)
    actionable = max(known.actionable, sum(burst.actionable for burst in plan.bursts))
    counts = Tally(actionable, total - actionable, known.urgency, known.items)
    name = _name(read[0] if read else plan.bursts[0])
    times = [message.ts for message in read] + [ts for burst in plan.bursts for ts in (burst.start, burst.last)]
    minutes = max(1, math.ceil((max(times) - min(times)) / timedelta(minutes=1)))
    volume = f"{total} messages in {minutes} min"
    verb = "needs" if counts.actionable == 1 else "need"
    need = f"{counts.actionable or 'none'} {verb} you"
    opening = f"{total} messages since {min(times).astimezone(ctx.tz):%H:%M}; {need}."
    cause = "The mute has ended" if plan.after_mute else "The chat has gone quiet"
    return aura.Candidate(
        id=plan.id,
        kind=KIND,
        title=f"{name}{' while muted' if plan.after_mute else ''}: "
        f"{counts.actionable} actionable, {counts.social} social",
        body="\n".join([opening, *(f"- {item}" for item in counts.items)]),
        value=round(min(0.95, 0.72 + 0.03 * min(counts.actionable, 4) + 0.12 * counts.urgency), 3),
        surface="SILENT" if plan.after_mute else "PHONE_CARD",
        expires=plan.expires,
        trigger=aura.Trigger(
            "mute_ended" if plan.after_mute else "comms_burst_ended", {"count": total, "window_min": minutes}
        ),
        facts={
            "channel": name,
            "messages": aura.Fact(total, phrase=f"{volume} from {name}"),
            "actionable": aura.Fact(counts.actionable, phrase=f"{_messages(counts.actionable)} {verb} you"),
            "social": aura.Fact(counts.social, phrase=f"{_messages(counts.social)} can wait"),
        },
        rationale=f"{cause} after {volume}, and {need}.",
        data={"actionable": counts.actionable, "social": counts.social},
    )


def _name(source: Message | Burst) -> str:
    name = " ".join((source.channel or "").split())
    if not name or (isinstance(source, Burst) and source.direct):
        return "A mail thread" if source.app == MAIL else "A direct chat"
    return name if len(name) <= _NAME_CHARS else f"{name[: _NAME_CHARS - 1]}…"


def _messages(count: int) -> str:
    return "1 message" if count == 1 else f"{count or 'no'} messages"
