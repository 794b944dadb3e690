"""The drawer: a trace as the five sections that every host shows."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, ClassVar, Literal

from msgspec import Struct

from aura._views.facts import fact_in_words, range_in_words, written
from aura._views.names import capitalized, kind_in_words
from aura._views.reasons import DO_NOTHING, Trace, match_in_words, outcome_in_words, reason_in_words
from aura._views.triggers import arrival_in_words, trigger_in_words
from aura._views.words import day_and_time

TITLES = ("Why now", "What I saw", "What I considered", "What I chose and why", "What you can do")
_LOW, _HIGH = "_usual_low", "_usual_high"
_BY_SCORE_ALONE = re.compile(r"^It scored [\d.]+, against [\d.]+ for staying silent\.$")  # the engine's last resort
_WON = ("chosen", "scheduled")
_SURFACES = {
    "PHONE_CARD": "To tell you",
    "WATCH": "To tell you on your watch",
    "EARBUD_TTS": "To tell you in your earbuds",
    "SILENT": "To leave it in the app, without a sound",
}

Row = Mapping[str, Any]


class Seen(Struct, frozen=True):
    """One fact, as it was given and then in words, with its unit. The ranges are empty where none is known."""

    key: str
    value: str
    usual: str
    label: str = ""
    amount: str = ""
    usual_amount: str = ""


class Considered(Struct, frozen=True, kw_only=True):
    """One candidate. Its `components` add up to its `score`. `name` is its title, or else its kind in words."""

    kind: str
    title: str
    surface: str | None
    score: float
    components: Mapping[str, float]
    won: bool
    verdict: str
    name: str = ""


class Choice(Struct, frozen=True):
    """One of the four answers. `note` says what it does or, where it does not apply, why not."""

    name: Literal["confirm", "dismiss", "edit", "rule"]
    label: str
    applies: bool
    note: str


class Drawer(Struct, frozen=True, kw_only=True):
    """`card_id` and `kind` are what the choices act on. `TITLES` head the sections, in their order.

    `chosen`, `rationale` and `kind` are as the trace has them; `decision`, `because` and `kind_name` say the same in a
    person's words. `circumstances` are labels and values that go with what it `saw`.
    """

    TITLES: ClassVar[tuple[str, ...]] = TITLES

    trace_id: str
    ts: datetime
    why_now: str
    saw: tuple[Seen, ...]
    considered: tuple[Considered, ...]
    left_out: tuple[str, ...]
    chosen: str
    rationale: str
    outcome: str
    choices: tuple[Choice, ...]
    card_id: str | None
    kind: str | None
    confirm_label: str | None = None
    decision: str = ""
    because: str = ""
    kind_name: str = ""
    circumstances: tuple[tuple[str, str], ...] = ()


def drawer_of(
    trace: Trace, card_id: str | None = None, *, held: str | None = None, candidate_id: str | None = None
) -> Drawer:
    """The outcome and choices are for `card_id` if it is one of the trace's cards, and else for the first.

    With `held`, the kind of a candidate that lost, the choices are for that candidate and touch no card.
    `candidate_id` tells it from others of its kind.
    """
    cards = [] if held else trace.get("cards", [])
    card = next((card for card in cards if card["card_id"] == card_id), cards[0] if cards else None)
    kind = card["kinds"][0] if card else held or subject_of(trace).get("kind")
    ending = _ending(card) if card and card is not cards[0] else trace
    label = subject_of(trace).get("confirm_label") if card and ending["confirm_required"] else None
    lead = subject_of(trace)
    own = [row for row in _ranked(trace) if row["kind"] == kind and candidate_id in (None, row.get("id"))]
    subject = next((row for row in own if held or row.get("status") in _WON), lead)
    # A card that was scheduled beside the winner shares its trigger and its facts.
    is_lead = subject is lead or subject.get("status") in _WON
    return Drawer(
        trace_id=trace["trace_id"],
        ts=datetime.fromisoformat(trace["ts"]),
        why_now=trigger_in_words(trace["trigger"], lead) if is_lead else arrival_in_words(subject),
        saw=tuple(dict.fromkeys(_saw(trace, subject, is_lead))),
        considered=tuple(_considered(candidate, trace["chosen"]) for candidate in _ranked(trace)),
        left_out=tuple(_left_out(trace)),
        chosen=trace["chosen"],
        rationale=trace["rationale"],
        outcome=outcome_in_words(ending),
        choices=_choices(ending, card, kind, label),
        card_id=card["card_id"] if card else None,
        kind=kind,
        confirm_label=label,
        decision=_decision(trace, ending, subject, card),
        because=_because(trace, subject),
        kind_name=kind_in_words(kind or ""),
        circumstances=tuple(_circumstances(trace, subject)),
    )


def subject_of(trace: Trace) -> Mapping[str, Any]:
    """The candidate that a decision is about: its winner, or else the best that it held back. Empty if neither."""
    real = [candidate for candidate in _ranked(trace) if candidate["kind"] != DO_NOTHING]
    winners = [candidate for status in _WON for candidate in real if candidate.get("status") == status]
    return next(iter(winners + real), {})


def _ending(card: Mapping[str, Any]) -> Trace:
    """A trace's outcome and consent are its first card's. Each other needs no consent, and has its own outcome."""
    return {"chosen": "+".join(card["kinds"]), "confirm_required": False, "outcome": "pending", **card}


def _saw(trace: Trace, subject: Row, is_lead: bool) -> Iterator[Seen]:
    """A trace has the facts of its winners and its lead, which say nothing of another candidate that lost."""
    owners = {row.get("signal"): row for row in trace["candidates"]}
    for place, facts in enumerate(trace["signals"]):
        if is_lead or place == subject.get("signal"):
            yield from _seen(facts, owners.get(place, {}).get("agent", ""))


def _seen(facts: Mapping[str, Any], agent: str) -> Iterator[Seen]:
    ranged = {key for key in facts if key + _LOW in facts and key + _HIGH in facts}
    bounds = {key + end for key in ranged for end in (_LOW, _HIGH)}
    for key, value in facts.items():
        if key not in bounds:
            label, write = fact_in_words(key, facts, agent)
            ends = [facts[key + _LOW], facts[key + _HIGH]] if key in ranged else []
            usual = range_in_words(*map(write, ends)) if ends else ""
            yield Seen(key, written(value), " to ".join(map(written, ends)), label, write(value), usual)


def _circumstances(trace: Trace, subject: Row) -> Iterator[tuple[str, str]]:
    if tags := subject.get("tags"):
        yield "Tags", ", ".join(tags)
    if budget := trace.get("budget"):
        yield "Tokens left then", f"{budget['before']} of {budget['ceiling']}"


def _decision(trace: Trace, ending: Trace, subject: Row, card: Row | None) -> str:
    if subject.get("status", "chosen") not in _WON or trace["chosen"] == DO_NOTHING:
        return "To stay silent."
    if "joined" in trace:
        return "To add it to a card that you already had."
    choice = _SURFACES.get(subject.get("surface", ""), "To tell you")
    if card and "deliver_at" in card:
        choice += f" on {day_and_time(datetime.fromisoformat(card['deliver_at']))}"
    is_plain = ending["outcome"] == "executed_auto" and not trace.get("shadow")
    return f"{choice}." if is_plain else f"{choice}: {outcome_in_words(ending)}."


def _because(trace: Trace, subject: Row) -> str:
    if trace["chosen"] == DO_NOTHING or subject.get("status", "chosen") not in _WON:
        reason = reason_in_words(subject.get("reason_code") or trace.get("reason_code"), subject.get("rule"))
        return f"{capitalized(reason)}."
    return _BY_SCORE_ALONE.sub("It was worth more than staying silent.", str(trace["rationale"]))


def _ranked(trace: Trace) -> list[Mapping[str, Any]]:
    return sorted(trace["candidates"], key=lambda candidate: -candidate["score"])


def _considered(candidate: Mapping[str, Any], chosen: str) -> Considered:
    status = candidate.get("status") or ("chosen" if candidate["kind"] in chosen.split("+") else "outranked")
    code = candidate.get("reason_code")
    reason = reason_in_words(code, candidate.get("rule"))
    return Considered(
        kind=candidate["kind"],
        title=candidate.get("title", ""),
        surface=candidate.get("surface"),
        score=candidate["score"],
        components=candidate.get("components", {}),
        won=status in _WON,
        verdict=(f"held back: {reason}" if code else status if status in _WON else "scored lower")
        + match_in_words(candidate),
        name=candidate.get("title") or kind_in_words(candidate["kind"]),
    )


def _left_out(trace: Trace) -> Iterator[str]:
    if joined := trace.get("joined"):
        yield f"It was added to the card {joined} at no cost."
    elif trace.get("urgent"):
        is_paid = trace["budget"]["after"] < trace["budget"]["before"]
        yield f"It is urgent, so it did not wait, and took {'a token' if is_paid else 'an extra card'}."
    if omitted := trace.get("candidates_omitted"):
        yield f"And {omitted} more{' with it' if joined else ', not listed here'}."
    for agent in trace.get("agents", ()):
        if agent["status"] != "ok":
            cause = f" ({agent['error']})" if "error" in agent else ""
            yield f"The {agent['name']} agent {agent['status'].replace('_', ' ')} and was left out{cause}."


def _choices(trace: Trace, card: Mapping[str, Any] | None, kind: str | None, label: str | None) -> tuple[Choice, ...]:
    if card is None:
        no_confirm = no_dismiss = f"it is part of {trace['joined']}" if "joined" in trace else "no card was shown"
    else:
        ended = outcome_in_words(trace)
        no_confirm = "nothing to confirm" if not trace["confirm_required"] else ""
        no_confirm = no_confirm or ("" if trace["outcome"] == "pending" else ended)
        is_to_come = "deliver_at" in card and trace["outcome"] == "pending" and not trace["confirm_required"]
        no_dismiss = ended if is_to_come or trace["outcome"] in ("dismissed", "failed") else ""
    return (
        Choice("confirm", "Confirm", not no_confirm, no_confirm or label or "let it go ahead"),
        Choice("dismiss", "Dismiss", not no_dismiss, no_dismiss or "say that it was not wanted"),
        Choice("edit", "Edit", True, "correct this decision"),
        Choice(
            "rule",
            "Tell me when not to",
            bool(kind),
            "set a rule for cards like this" if kind else "nothing was proposed",
        ),
    )
