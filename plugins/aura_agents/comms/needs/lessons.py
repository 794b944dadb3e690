"""Learns from taps, and lists and resets all that is learned."""

from typing import Any

import aura
from aura_agents.comms.needs.cards import KIND
from aura_agents.comms.needs.evidence import BIAS, TOPICS
from aura_agents.comms.needs.history import HOUR_S, History, Medium, Personal, Profile, Sender
from aura_agents.comms.needs.model import Model
from aura_agents.comms.needs.queue import Need, Queue

_NOUNS: dict[Medium, str] = {
    "mail": "mails",
    "group": "messages in groups",
    "direct": "direct messages",
    "service": "notices from services",
}
_NOTABLE_SHIFT = 0.25
_MOST_NAMED = 3


def count_cards(queue: Queue, history: History) -> None:
    for need in queue.past:
        if need.was_shown and not need.was_counted:
            need.was_counted = queue.has_changed = True
            history.profile.scorecard.cards += 1


def read_taps(queue: Queue, history: History, ctx: aura.Context, sender: str | None = None) -> None:
    """Learns from each new tap on the cards about one sender, or about any. People dismiss an alarm that was right."""
    for need in queue.past:
        if sender in (None, need.sender) and not need.was_tapped and not need.emergency:
            fate = ctx.fate(need.id)
            if fate and (fate.missed or fate.taps):
                tap = "missed" if fate.missed else "useful" if "useful" in fate.taps else fate.taps[-1]
                _learn(need, tap, history)
                need.was_tapped = queue.has_changed = True


def read_taps_hourly(queue: Queue, history: History, ctx: aura.Context) -> None:
    if abs((now := int(ctx.now.timestamp())) - history.profile.taps_read_at) >= HOUR_S:
        history.profile.taps_read_at = now
        read_taps(queue, history, ctx)


def up_to_date(ctx: aura.Context) -> History:
    """The history, with the cards and taps since the last message."""
    queue, history = Queue(ctx), History(ctx)
    count_cards(queue, history)
    read_taps(queue, history, ctx)
    if queue.has_changed:
        queue.save()
        history.save()
    return history


def listed(history: History) -> list[dict[str, Any]]:
    profile = history.profile
    notes = [note for medium, personal in sorted(profile.media.items()) for note in _notes(_NOUNS[medium], personal)]
    if known := sum(bool(sender.turns or sender.written or sender.taps) for sender in history.senders.rows()):
        notes.append(f"It knows how you treat {known} {'sender' if known == 1 else 'senders'}, and keeps no names.")
    if profile.addresses or profile.names or profile.handles:
        notes.append("It has keyed hashes of what may be your own names and addresses.")
    if any(profile.hours):
        notes.append(f"You write most from {profile.hours.index(max(profile.hours)):02}:00, for an hour.")
    answered = sum(personal.answered for personal in profile.media.values())
    unanswered = sum(personal.seen for personal in profile.media.values()) - answered
    answers = {name: count for name, count in (("replied", answered), ("not_replied", unanswered)) if count > 0}
    return [{"kind": KIND, "answers": answers, "notes": notes}] if notes else []


def reset(history: History) -> None:
    """The scorecard stays, since it teaches nothing."""
    history.forget(Profile(scorecard=history.profile.scorecard))
    history.has_lesson = True
    history.save()


def _learn(need: Need, tap: str, history: History) -> None:
    is_wanted = tap != "dismiss"
    Model(need.medium, history.profile.personal(need.medium)).learn_tap(need.evidence, is_wanted=is_wanted)
    history.senders.edit(need.sender, Sender).taps += 1 if is_wanted else -1
    history.has_lesson = True


def _notes(noun: str, personal: Personal) -> list[str]:
    notes = [f"You answered {personal.answered:,} of {personal.seen:,} {noun}."] if personal.seen else []
    shifts = {name: shift for name, shift in personal.weights.items() if name != BIAS and name in TOPICS}
    for sign, how in ((1, "more"), (-1, "less")):
        names = sorted(shifts, key=shifts.__getitem__, reverse=sign > 0)[:_MOST_NAMED]
        if topics := [TOPICS[name] for name in names if sign * shifts[name] >= _NOTABLE_SHIFT]:
            notes.append(f"In {noun}, these count {how} than at first: {'; '.join(topics)}.")
    if personal.threshold:
        notes.append(f"Your taps have {'raised' if personal.threshold > 0 else 'lowered'} the bar for {noun}.")
    return notes
