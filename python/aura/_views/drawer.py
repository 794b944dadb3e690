"""The drawer: a trace as the five sections that every host shows."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, ClassVar, Literal

from msgspec import Struct

from aura._views.reasons import DO_NOTHING, Trace, outcome_in_words, reason_in_words

TITLES = ("Why now", "What I saw", "What I considered", "What I chose and why", "What you can do")
_LOW, _HIGH = "_usual_low", "_usual_high"


class Seen(Struct, frozen=True):
    """One fact. `usual` is empty where no range is known."""

    key: str
    value: str
    usual: str


class Considered(Struct, frozen=True, kw_only=True):
    """One candidate. Its `components` add up to its `score`."""

    kind: str
    title: str
    surface: str | None
    score: float
    components: Mapping[str, float]
    won: bool
    verdict: str


class Choice(Struct, frozen=True):
    """One of the four answers. `note` says what it does or, where it does not apply, why not."""

    name: Literal["confirm", "dismiss", "edit", "rule"]
    label: str
    applies: bool
    note: str


class Drawer(Struct, frozen=True, kw_only=True):
    """`card_id` and `kind` are what the choices act on. `TITLES` head the sections, in their order."""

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


def drawer_of(trace: Trace, card_id: str | None = None, *, held: str | None = None) -> Drawer:
    """The outcome and choices are for `card_id` if it is one of the trace's cards, and else for the first.

    With `held`, the kind of a candidate that lost, the choices are for that candidate and touch no card.
    """
    cards = [] if held else trace.get("cards", [])
    card = next((card for card in cards if card["card_id"] == card_id), cards[0] if cards else None)
    kind = card["kinds"][0] if card else held or subject_of(trace).get("kind")
    ending = _ending(card) if card and card is not cards[0] else trace
    label = subject_of(trace).get("confirm_label") if card and ending["confirm_required"] else None
    return Drawer(
        trace_id=trace["trace_id"],
        ts=datetime.fromisoformat(trace["ts"]),
        why_now=_why_now(trace["trigger"]),
        saw=tuple(dict.fromkeys(row for facts in trace["signals"] for row in _seen(facts))),
        considered=tuple(_considered(candidate, trace["chosen"]) for candidate in _ranked(trace)),
        left_out=tuple(_left_out(trace)),
        chosen=trace["chosen"],
        rationale=trace["rationale"],
        outcome=outcome_in_words(ending),
        choices=_choices(ending, card, kind, label),
        card_id=card["card_id"] if card else None,
        kind=kind,
        confirm_label=label,
    )


def subject_of(trace: Trace) -> Mapping[str, Any]:
    """The candidate that a decision is about: its winner, or else the best that it held back. Empty if neither."""
    real = [candidate for candidate in _ranked(trace) if candidate["kind"] != DO_NOTHING]
    winners = [
        candidate for status in ("chosen", "scheduled") for candidate in real if candidate.get("status") == status
    ]
    return next(iter(winners + real), {})


def _ending(card: Mapping[str, Any]) -> Trace:
    """A trace's outcome and consent are its first card's. Each other needs no consent, and has its own outcome."""
    return {"chosen": "+".join(card["kinds"]), "confirm_required": False, "outcome": "pending", **card}


def _why_now(trigger: Mapping[str, Any]) -> str:
    details = ", ".join(f"{key} {_written(value)}" for key, value in trigger["value"].items())
    return f"{trigger['source']}: {details}" if details else str(trigger["source"])


def _seen(facts: Mapping[str, Any]) -> Iterator[Seen]:
    ranged = {key for key in facts if key + _LOW in facts and key + _HIGH in facts}
    bounds = {key + end for key in ranged for end in (_LOW, _HIGH)}
    for key, value in facts.items():
        if key not in bounds:
            usual = f"{_written(facts[key + _LOW])} to {_written(facts[key + _HIGH])}" if key in ranged else ""
            yield Seen(key, _written(value), usual)


def _written(value: object) -> str:
    if value is None:
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.2f}".rstrip("0").rstrip(".") if 1 <= abs(value) < 1e15 else f"{value:.3g}"
    return str(value)


def _ranked(trace: Trace) -> list[Mapping[str, Any]]:
    return sorted(trace["candidates"], key=lambda candidate: -candidate["score"])


def _considered(candidate: Mapping[str, Any], chosen: str) -> Considered:
    status = candidate.get("status") or ("chosen" if candidate["kind"] in chosen.split("+") else "outranked")
    code = candidate.get("reason_code")
    return Considered(
        kind=candidate["kind"],
        title=candidate.get("title", ""),
        surface=candidate.get("surface"),
        score=candidate["score"],
        components=candidate.get("components", {}),
        won=status in ("chosen", "scheduled"),
        verdict=f"{status}: {reason_in_words(code)}" if code else status,
    )


def _left_out(trace: Trace) -> Iterator[str]:
    if joined := trace.get("joined"):
        yield f"It was added to the card {joined} at no cost."
    elif trace.get("urgent"):
        is_paid = trace["budget"]["after"] < trace["budget"]["before"]
        yield f"It is urgent, so it did not wait, and took {'a token' if is_paid else 'an extra card'}."
    if omitted := trace.get("candidates_omitted"):
        yield f"And {omitted} more {'with it' if joined else 'that this trace does not list'}."
    for agent in trace.get("agents", ()):
        if agent["status"] != "ok":
            cause = f" ({agent['error']})" if "error" in agent else ""
            yield f"The {agent['name']} agent {agent['status'].replace('_', ' ')} and was left out{cause}."


def _choices(trace: Trace, card: Mapping[str, Any] | None, kind: str | None, label: str | None) -> tuple[Choice, ...]:
    if card is None:
        no_confirm = no_dismiss = f"it is part of {trace['joined']}" if "joined" in trace else "no card was shown"
    else:
        ended = outcome_in_words(trace)
        no_confirm = "it needs no consent" if not trace["confirm_required"] else ""
        no_confirm = no_confirm or ("" if trace["outcome"] == "pending" else ended)
        is_to_come = "deliver_at" in card and trace["outcome"] == "pending" and not trace["confirm_required"]
        no_dismiss = ended if is_to_come or trace["outcome"] in ("dismissed", "failed") else ""
    return (
        Choice("confirm", "Confirm", not no_confirm, no_confirm or label or "let it go ahead"),
        Choice("dismiss", "Dismiss", not no_dismiss, no_dismiss or "say that it was not wanted"),
        Choice("edit", "Edit", True, "correct this decision"),
        Choice(
            "rule", "Tell me when not to", bool(kind), "set a rule for its kind" if kind else "nothing was proposed"
        ),
    )
