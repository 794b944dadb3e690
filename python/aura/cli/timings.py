"""Times the agents and the stages of a decision, and holds them against their targets."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from aura._api.signals import Signal
from aura._api.types import Candidate, Event
from aura._client import native
from aura._engine.engine import Engine
from aura._replay.run import Replay

TARGETS_MS: Mapping[str, Mapping[str, float]] = {
    "agent": {"p50": 300, "p95": 700},
    "deliberation": {"p95": 210},
    "validation": {"p95": 5},
    "signal to card": {"p95": 3000},
}

_FIRST_DAY = datetime(2026, 1, 1, tzinfo=UTC)
_OFFER_SPACING = timedelta(hours=4)  # a held candidate has expired by the next, and a day's tokens last


class Row(Struct, frozen=True, kw_only=True):
    """One line of `aura bench`. `problem` says why it is not `ok`."""

    type: Literal["agent", "stage"]
    name: str
    case: str
    samples: int
    p50_ms: float | None
    p95_ms: float | None
    p99_ms: float | None
    target_ms: Mapping[str, float]
    ok: bool
    problem: str | None


@dataclass
class Samples:
    """Seconds by (name, case), the first failure of each name, and the traces that the runs left."""

    agents: dict[tuple[str, str], list[float]] = field(default_factory=lambda: defaultdict(list))
    stages: dict[tuple[str, str], list[float]] = field(default_factory=lambda: defaultdict(list))
    agent_failures: dict[str, str] = field(default_factory=dict)
    stage_failures: dict[str, str] = field(default_factory=dict)
    traces: list[dict[str, Any]] = field(default_factory=list)

    def rows(self) -> list[Row]:
        agents = [
            _row("agent", name, case, seconds, TARGETS_MS["agent"], self.agent_failures.get(name))
            for (name, case), seconds in sorted(self.agents.items())
        ]
        return agents + [
            _row("stage", name, case, seconds, TARGETS_MS[name], self.stage_failures.get(name))
            for (name, case), seconds in self.stages.items()
        ]


def time_agents(
    samples: Samples,
    zone: str | None,
    events: Sequence[Signal],
    advance: Callable[[int], None],
    *,
    agents: Sequence[str] | None = None,
    home: Path | None = None,
) -> None:
    """Ticks that end in a decision also get a row of their own, since idle ones would hide them.

    Plugins that are disabled in `home` are left out.
    """
    spent: dict[str, float] = defaultdict(float)
    happened: set[str] = set()

    def note_time(agent: str, seconds: float) -> None:
        spent[agent] += seconds

    def end_tick(count: int) -> None:
        for case in ("all ticks", "deciding") if happened & {"card", "silence"} else ("all ticks",):
            for agent, seconds in spent.items():
                samples.agents[agent, case].append(seconds)
        spent.clear()
        happened.clear()
        advance(count)

    with Engine.temporary(tz=zone, agents=agents, simulated=True, plugins_of=home) as engine:
        engine._runner.on_timing = note_time
        engine._runner.idling.is_allowed = False  # every call is a sample
        engine.on_event(lambda event: happened.add(event.name))
        run = Replay(engine, end_tick)
        for _ in run.run(events):
            pass
        samples.traces += engine.traces()
    _note_failures(samples, run.problems)


def time_deliberation(samples: Samples, offers: int, advance: Callable[[int], None]) -> None:
    """From a host's offer to its durable, audited trace. Worthy and worthless candidates alternate."""
    cases = {"shown": samples.stages["deliberation", "shown"], "silent": samples.stages["deliberation", "silent"]}
    with Engine.temporary(tz="UTC", agents=[]) as engine:
        for index in range(offers):
            now = _FIRST_DAY + index * _OFFER_SPACING
            value = 0.05 if index % 2 else 0.99
            candidate = Candidate(
                kind="BUILD_FAILED", title=f"Build {index} failed", value=value, facts={"build": index}
            )
            started = time.perf_counter()
            decision = engine.offer(candidate, now=now)
            cases["shown" if decision.card else "silent"].append(time.perf_counter() - started)
            if decision.card:
                engine.ack(decision.card.id, now=now)
            advance(1)
        samples.traces += engine.traces(limit=2, now=now)


def time_worded_card(
    samples: Samples, zone: str | None, events: Sequence[Signal], model: Mapping[str, Any], home: Path
) -> None:
    """From the deciding signal to the first card that needs consent, with every deadline in force.

    Cards are rare and an idle model is unloaded, so the time includes loading it.
    """
    seconds = samples.stages["signal to card", "with model"]
    step_ends: list[float] = []
    with Engine.temporary(tz=zone, plugins_of=home) as engine:
        engine._runner.idling.is_allowed = False  # so that a step is one instant
        for key, value in model.items():
            engine.configure(key, value, now=events[0].ts)
        lines = Replay(engine, lambda _: step_ends.append(time.perf_counter())).run(events)
        card = next((line for line in lines if line.get("confirm_required")), None)
        if card:
            seconds.append(step_ends[-1] - step_ends[-2])
        if card and engine.trace(card["trace_id"])["rationale_source"] != "llm":
            samples.stage_failures.setdefault("signal to card", "the model failed or was late, so a template stood")


def time_validation(samples: Samples, checks: int, advance: Callable[[int], None]) -> None:
    seconds = samples.stages["validation", "traces"]
    payloads = [msgspec.json.encode(trace) for trace in samples.traces]
    for index in range(checks):
        payload = payloads[index % len(payloads)]
        started = time.perf_counter()
        fault = native.validate_trace(payload)
        seconds.append(time.perf_counter() - started)
        if fault:
            samples.stage_failures.setdefault("validation", f"a stored trace is not valid at {fault[0]}")
        advance(1)


def percentiles_ms(seconds: Sequence[float]) -> dict[str, float]:
    """By nearest rank, so that each figure is a time that was seen. Empty if none was."""
    ordered = sorted(seconds)
    return {f"p{p}": 1000 * ordered[math.ceil(p * len(ordered) / 100) - 1] for p in (50, 95, 99) if ordered}


def _note_failures(samples: Samples, problems: Sequence[Event]) -> None:
    for problem in problems:
        if "agent" in problem.data:
            samples.agent_failures.setdefault(problem.data["agent"], f"it failed: {problem.data['error']}")
        else:
            samples.stage_failures.setdefault("validation", f"a trace was quarantined at {problem.data['path']}")


def _row(
    type: Literal["agent", "stage"],
    name: str,
    case: str,
    seconds: Sequence[float],
    target_ms: Mapping[str, float],
    failure: str | None,
) -> Row:
    ms = percentiles_ms(seconds)
    misses = [f"{p} is over {limit:g} ms" for p, limit in target_ms.items() if ms.get(p, 0) > limit]
    problem = failure or " and ".join(misses) or (None if seconds else "nothing was measured")
    p50, p95, p99 = (round(value, 4) for value in ms.values()) if ms else (None, None, None)
    return Row(
        type=type,
        name=name,
        case=case,
        samples=len(seconds),
        p50_ms=p50,
        p95_ms=p95,
        p99_ms=p99,
        target_ms=target_ms,
        ok=problem is None,
        problem=problem,
    )
