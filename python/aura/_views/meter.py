"""The Care / Energy meter."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import Struct

from aura._api.types import Event
from aura._engine.engine import Engine
from aura._views.words import duration, figure

Record = Mapping[str, Any]

_BANNER_STAY = timedelta(seconds=30)
_BREACHES = {
    "turn_cycles": "A turn reached its limit on cycles",
    "turn_tool_calls": "A turn reached its limit on tool calls",
    "turn_tokens": "A turn reached its limit on LLM tokens",
    "turn_seconds": "A turn reached its limit on time",
    "loop_cycles": "A loop reached its limit on cycles",
    "e_max": "A session spent its energy",
    "scope_adjacent_cumulative": "A turn drifted from its question",
}


class Gauge(Struct, frozen=True):
    label: str
    used: float
    limit: float
    text: str


class Reading(Struct, frozen=True, kw_only=True):
    """One session. `details` are labels and their words; `running` means that it can be asked to move to options."""

    session_id: str
    activity: str
    running: bool
    decide_first: bool
    gauges: tuple[Gauge, ...]
    details: dict[str, str]


class Banner(Struct, frozen=True):
    """A breach of the last moments. It is shown `until` then."""

    text: str
    until: datetime


class Loops(Struct, frozen=True):
    """The part of the meter that cannot wait: the sessions that are `running`, and a breach."""

    running: tuple[Reading, ...]
    banner: Banner | None


class Meter(Struct, frozen=True, kw_only=True):
    """`sessions` are the hosts', and `own` is Aura's. The modes are those of all sessions; Regulatory holds Eco on."""

    sessions: tuple[Reading, ...]
    own: Reading
    eco: bool
    decide_first: bool
    regulatory: bool
    banner: Banner | None


def meter_of(engine: Engine, *, now: datetime | None = None) -> Meter:
    *sessions, own = engine.energy.meter(now=now)
    return Meter(
        sessions=tuple(_reading(record, _activity(record), running=record["open_turns"] > 0) for record in sessions),
        own=_reading(own, f"{own['turns']:,} today", running=False),
        eco=own["eco_mode"],
        decide_first=own["care_mode"] == "decide_first",
        regulatory=engine.settings()["closure.regulatory"],
        banner=_latest_banner(engine, now),
    )


def loops_of(engine: Engine, *, now: datetime | None = None) -> Loops:
    running = [record for record in engine.energy.sessions(now=now) if record["open_turns"]]
    return Loops(tuple(_reading(record, "running", running=True) for record in running), _latest_banner(engine, now))


def _latest_banner(engine: Engine, now: datetime | None) -> Banner | None:
    moment = now or datetime.now(UTC)
    events = engine.energy.events(since=moment - _BANNER_STAY, now=now)
    breaches = [event for event in events if event.name == "BUDGET_BREACH" and event.ts <= moment]
    return _banner(breaches[-1]) if breaches else None


def _banner(breach: Event) -> Banner:
    reason, used, limit = (breach.data[key] for key in ("reason", "cb_used", "cb_limit"))
    text = f"{_BREACHES.get(reason, 'A limit was reached')} ({figure(used)} of {figure(limit)})."
    return Banner(text, breach.ts + _BANNER_STAY)


def _activity(record: Record) -> str:
    return "running" if record["open_turns"] else "open" if record["live"] else "closed"


def _reading(record: Record, activity: str, *, running: bool) -> Reading:
    return Reading(
        session_id=record["session_id"],
        activity=activity,
        running=running,
        decide_first=record["care_mode"] == "decide_first",
        gauges=tuple(_gauges(record)),
        details=dict(_details(record)),
    )


def _gauges(record: Record) -> Iterator[Gauge]:
    def gauge(label: str, used: float, limit: float, after: str) -> Gauge:
        return Gauge(label, used, limit, f"{figure(used)} of {figure(limit)}{after}")

    used, total = record["E_allowance_used"], record["E_session"]
    yield gauge("Energy", used, record["E_max"], f", {figure(total)} in all" if total != used else "")
    for level in ("turn", "loop"):
        if (limit := record[f"closure_budget_{level}_limit"]) is not None:
            yield gauge(level.capitalize(), record[f"closure_budget_{level}_used"] or 0, limit, " cycles")


def _details(record: Record) -> Iterator[tuple[str, str]]:
    if record["state"]:
        yield "State", record["state"]
    yield "Mode", record["closure_budget_spec"]["cb_profile"].replace("_", "-").replace("+", ", ")
    lasted = duration(record["cooloff_elapsed_ms"] / 1000)
    yield "Cool-off", f"{record['cooloff_reason']}, for {lasted}" if record["cooloff_active"] else "none"
    if count := record["budget_breach_count"]:
        escalated = ", escalated" if record["escalated"] else ""
        yield "Breaches", f"{count:,}, the last for {record['budget_breach_last_reason']}{escalated}"
    if record["wall_time_s"]:
        yield "Electricity", _estimate(record["energy_kwh_est"], record["energy_kwh_band"], "Wh")
        if not record["co2_hidden"]:
            yield "CO2", _estimate(record["co2_kg_est"], record["co2_ci_band"], "g")


def _estimate(kilo: float, band: Sequence[float], unit: str) -> str:
    """Two digits, since the band is wide."""
    middle, low, high = (f"{float(f'{value * 1000:.2g}'):g}" for value in (kilo, *band))
    return f"under 0.001 {unit}" if band[1] < 1e-6 else f"about {middle} {unit} ({low} to {high})"
