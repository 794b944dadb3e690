"""Today: the cards, the tray, and the one drawer that `?open=` names."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import Any

import aura
from aura import views
from aura.app.pages import energy, rules, training
from aura.app.pages.screen import Said, Screen, Visit
from aura.app.pages.setup import setup_of

_AFTER_CONFIRM = {
    "confirmed": "Confirmed.",
    "timed_out": "Too late: the time to confirm has passed, so nothing ran.",
    "dismissed": "The card was dismissed, so nothing ran.",
    "failed": "The card or its action failed.",
}


def _look(visit: Visit) -> dict[str, Any]:
    engine, now = visit.engine, visit.now
    today, loops = views.today_of(engine, now=now), views.loops_of(engine, now=now)
    for card_id in today.unacknowledged:
        with suppress(aura.NotFoundError):  # it may have been erased since
            engine.ack(card_id, now=now)
    for tile in today.cards:
        visit.note_delivered(tile.card.id)
    opened: dict[str, Any] = {"opened": None}
    with suppress(aura.NotFoundError):
        opened = next(_drawers(visit, today, visit.query.get("open")), opened)
    midnight = datetime.combine(today.date + timedelta(days=1), time(), engine.tz)
    good_for_s = min(midnight.timestamp() - now.timestamp(), energy.good_for_s(loops, now))
    has_heard = today.has_signals or any((today.cards, today.silent, today.scheduled, today.held))
    return {
        "today": today,
        "loops": loops,
        "setup": setup_of(visit, has_heard=has_heard),
        "key_of": _key_of,
        "good_for_s": good_for_s,
        "days": rules.DAYS,
        **opened,
    }


def _key_of(agent: str, candidate_id: str) -> str:
    """A held item keeps its name when it becomes a card, and so keeps its drawer open."""
    return "i" + hashlib.blake2s(f"{agent} {candidate_id}".encode(), digest_size=8).hexdigest()


def _drawers(visit: Visit, today: views.Today, wanted: str | None) -> Iterator[dict[str, Any]]:
    """`wanted` is an item's key, or a card's id."""
    for card in (tile.card for tile in (*today.cards, *today.silent, *today.scheduled)):
        keys = [_key_of(card.agent, member) for member in card.candidate_ids]
        if wanted in (card.id, *keys):
            drawer = views.drawer_of(visit.engine.trace(card.trace_id, now=visit.now), card.id)
            small = {"glance": views.glance_of(drawer), "earbud_line": views.earbud_line_of(card)}
            yield {"opened": keys[0], "drawer": drawer, "example_offer": visit.engine.training.offer(card.id), **small}
    for held in today.held:
        if held.trace_id and wanted == _key_of(held.agent, held.candidate_id):
            trace = visit.engine.trace(held.trace_id, now=visit.now)
            drawer = views.drawer_of(trace, held=held.kind, candidate_id=held.candidate_id)
            yield {"opened": wanted, "drawer": drawer}


def _useful(visit: Visit) -> Said:
    tap = visit.engine.tap(visit.field("card"), "useful", now=visit.now)
    return Said("Marked useful. A token is back." if tap.refunded else "Marked useful.")


def _confirm(visit: Visit) -> Said:
    outcome = visit.engine.tap(visit.field("card"), "confirm", now=visit.now).outcome
    return Said(_AFTER_CONFIRM.get(outcome, "This card needs no consent."), is_error=outcome != "confirmed")


def _dismiss(visit: Visit) -> Said:
    outcome = visit.engine.tap(visit.field("card"), "dismiss", now=visit.now).outcome
    return Said("Dismissed. Its action was already confirmed." if outcome == "confirmed" else "Dismissed.")


def _edit(visit: Visit) -> Said:
    is_kept = training.keep(visit)
    if visit.field("note") or not is_kept:
        visit.engine.correct(visit.field("id"), visit.field("note"), now=visit.now)
    return Said("The message is kept as an example." if is_kept else "Your correction is kept.")


def _missed(visit: Visit) -> Said:
    visit.engine.learning.missed(visit.form.get("candidate", ""), now=visit.now)
    return Said("Noted. The next one like it will count for more.")


def _not_urgent(visit: Visit) -> Said:
    visit.engine.configure(f"urgent.{visit.form.get('source', '')}", False, now=visit.now)
    return Said("Its cards are no longer urgent. Settings can undo that.")


SCREEN = Screen(
    "/",
    "today.html",
    _look,
    {
        "useful": _useful,
        "confirm": _confirm,
        "dismiss": _dismiss,
        "edit": _edit,
        "rule": rules.add,
        "missed": _missed,
        "not-urgent": _not_urgent,
        "options": energy.move_to_options,
    },
)
