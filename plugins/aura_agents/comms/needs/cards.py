"""Proposes the needs that are due, and words their cards."""

from datetime import datetime, timedelta

import aura
from aura_agents.comms import quotes, tracker
from aura_agents.comms.messages import MAIL, Message
from aura_agents.comms.needs.queue import Need, Queue

KIND = "NEEDS_YOU"

_NAME_CHARS = 60
_MOST_REASONS = 4
_LOOK_AGAIN = timedelta(minutes=1)
_NOTICES = {
    "plans_changed": "A booking was cancelled or changed",
    "payment_failed": "A payment has failed",
    "due_today": "Something is due today",
}


def propose(queue: Queue, ctx: aura.Context) -> list[aura.Candidate]:
    candidates, are_on = [], ctx.settings["cards"] == "on"
    snoozes = tracker.snoozes(ctx) if queue.waiting else {}
    for need in list(queue.waiting):
        ctx.idle(need.due, need.bedtime, need.expires, snoozes.get(need.conversation))
        if not need.emergency and (_is_muted(need, ctx) or (need.bedtime and need.bedtime <= ctx.now)):
            queue.drop(need)
            continue
        if need.is_in_digest:
            continue
        due = need.due if need.emergency else max(need.due, snoozes.get(need.conversation, need.due))
        if ctx.now < due or not are_on:
            queue.take_back(need)
            if are_on and due < need.expires:
                ctx.wake_at(due)
        elif not need.is_offered:
            need.is_offered = queue.has_changed = True
            candidates.append(_candidate(need, ctx))
            if need.app == MAIL:  # the brief must learn that it was shown, though no other message comes
                ctx.wake_at(ctx.now + _LOOK_AGAIN)
    return candidates


def facts_of(need: Need) -> dict[str, aura.Fact]:
    return {name: aura.Fact(phrase, phrase=phrase) for name, phrase in need.reasons.items()}


def is_wanted(quote: quotes.Quote, message: Message, ctx: aura.Context, *, by_meaning: bool) -> bool | None:
    """What the person's rules would say of its card."""
    body = _private_body(quote, *_where_and_when(message.channel, message.ts, ctx))
    return ctx.is_wanted(KIND, quote.headline, body, by_meaning=by_meaning)


def _where_and_when(group: str | None, ts: datetime, ctx: aura.Context) -> tuple[str, str]:
    return quotes.shortened(quotes.one_line(group or ""), _NAME_CHARS), f"{ts.astimezone(ctx.tz):%H:%M}"


def _candidate(need: Need, ctx: aura.Context) -> aura.Candidate:
    (group, time), quote = _where_and_when(need.group, need.ts, ctx), quotes.kept(need.quote, ctx)
    facts: dict[str, aura.Fact | str] = {"channel": group} if group else {}
    facts |= facts_of(need)
    if not need.emergency:
        facts["chance"] = aura.Fact(need.chance, phrase=f"it is about {need.chance:.0%} likely to need you")
    return aura.Candidate(
        id=need.id,
        kind=KIND,
        title=_title(need, group),
        body=f"It came at {time}. {_sentence(list(need.reasons.values())[: min(need.in_favour, 2)])}".strip(),
        private_title=quote.headline if quote else None,
        private_body=_private_body(quote, group, time) if quote else None,
        value=need.value,
        priority="urgent" if need.emergency else None,
        expires=need.expires,
        trigger=aura.Trigger("message_received", {"time": time}),
        facts=facts,
        rationale=_rationale(need),
        data={"signal_ids": need.signal_ids},
        drew_on=[aura.Nodes("Conversation", since=need.ts, until=need.ts, having={"conversation": need.conversation})],
    )


def _title(need: Need, group: str) -> str:
    noun = "mail" if need.app == MAIL else f"message in {group}" if group else "direct message"
    if need.emergency:
        return f"A {noun} may be an emergency"
    return next((title for notice, title in _NOTICES.items() if notice in need.evidence), f"A {noun} needs you")


def _private_body(quote: quotes.Quote, group: str, time: str) -> str:
    return "\n".join(filter(None, (quote.excerpt, f"In {group}, at {time}." if group else f"It came at {time}.")))


def _rationale(need: Need) -> str:
    in_favour = _sentence(list(need.reasons.values())[: min(need.in_favour, _MOST_REASONS)])
    if need.emergency:
        return f"{in_favour} That cannot wait."
    if need.is_wanted:
        return f"It is about something that you always want to hear of. {in_favour}".strip()
    return in_favour or "You answer most messages like it."


def _sentence(phrases: list[str]) -> str:
    if not phrases:
        return ""
    text = f"{', '.join(phrases[:-1])} and {phrases[-1]}" if len(phrases) > 1 else phrases[0]
    return f"{text[0].upper()}{text[1:]}."


def _is_muted(need: Need, ctx: aura.Context) -> bool:
    return any((mute.app, mute.channel) == (need.app, need.muted_as) and ctx.now < mute.end for mute in ctx.mutes)
