"""For plugins' tests: a fake clock, a throwaway engine and scenario replay.

No wall-clock deadline applies, so a busy machine or a debugger changes nothing. An agent's error is raised where a
host's engine would record it and go on: as it was, or from a worker as an `AgentError` with its type and line.
"""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import wraps
from pathlib import Path
from typing import Any

from msgspec import Struct

from aura._api import zones
from aura._api.batches import RawSignal
from aura._api.contract import Agent
from aura._api.errors import AgentError, InputError
from aura._api.replay_events import EVENT_TYPES
from aura._api.signals import parse_signal
from aura._api.times import as_time, parse_iso
from aura._api.types import Card
from aura._engine.engine import Engine
from aura._replay.run import Replay
from aura._replay.scenarios import read_scenario

__all__ = ["Clock", "Replayed", "engine", "replay"]


class Clock:
    """Stands still until it is moved. A `start` without an offset is in `tz`."""

    def __init__(self, start: datetime | str = "2026-05-07T09:00", *, tz: str | tzinfo = "UTC") -> None:
        moment = parse_iso(start) if isinstance(start, str) else start
        if not isinstance(moment, date):
            raise InputError("`start` must be a datetime or an ISO 8601 time, such as 2026-05-07T09:00")
        self.tz: tzinfo = zones.find_zone(zones.name_of(tz))
        self.now: datetime = zones.in_zone(as_time(moment), self.tz)

    def advance(self, *, days: float = 0, hours: float = 0, minutes: float = 0, seconds: float = 0) -> datetime:
        """Lets that much time pass, so a day is 24 hours also when the clocks change. It runs no tick."""
        try:
            span = timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
            later = (self.now.astimezone(UTC) + span).astimezone(self.tz)
        except (TypeError, ValueError, OverflowError):
            raise InputError("advance() takes finite numbers that keep the clock within the year 9999") from None
        if span < timedelta():
            raise InputError("a clock cannot go backwards; to call the engine at an earlier time, pass `now`")
        self.now = later
        return self.now


class Replayed(Struct, frozen=True, kw_only=True):
    """Every card, what `aura replay --json` would print, and the traces that are still kept at the end."""

    cards: list[Card]
    lines: list[dict[str, Any]]
    traces: list[dict[str, Any]]


def engine(
    agents: Iterable[str | Agent],
    clock: Clock | None = None,
    *,
    settings: Mapping[str, object] | None = None,
    in_process: bool = True,
) -> Engine:
    """A throwaway engine with only `agents`, in the clock's zone. A call without `now` goes by `clock`.

    With `in_process=False`, installed agents run in workers, as they do for a host.
    """
    if agents is None:
        raise InputError("`agents` must be a list of the agents to run, not None")
    if not isinstance(clock, Clock | None):
        raise InputError(
            f'`clock` must be a Clock, not {type(clock).__name__}; write testing.Clock("2026-05-07T09:00")'
        )
    if not isinstance(settings, Mapping | None):
        raise InputError(f"`settings` must be a dict of values by name, not {type(settings).__name__}")
    clock = clock or Clock()
    opened = Engine.temporary(tz=clock.tz, agents=agents, in_process=in_process, simulated=True)
    opened._runner.strict = True
    for part in (opened, opened.audit, opened.energy, opened.learning, opened.memory, opened.review):
        for name, method in inspect.getmembers(part, inspect.ismethod):
            if not name.startswith("_") and "now" in inspect.signature(method).parameters:
                setattr(part, name, _going_by(clock, method))
    try:
        for key, value in (settings or {}).items():
            opened.configure(key, value)
    except BaseException:
        opened.close()
        raise
    return opened


def replay(
    scenario: str | os.PathLike[str] | Iterable[RawSignal],
    agents: Iterable[str | Agent],
    *,
    tz: str | tzinfo | None = None,
    settings: Mapping[str, object] | None = None,
    in_process: bool = True,
) -> Replayed:
    """Runs a file or a list of events, `clock` and `react` among them, as `aura replay` does.

    The zone is `tz`, else the one that the file's times point to, else UTC.
    """
    zone = None if tz is None else zones.name_of(tz)
    if isinstance(scenario, str | os.PathLike):
        zone, events = read_scenario(Path(scenario), zone=zone)
    elif isinstance(scenario, Mapping) or not isinstance(scenario, Iterable):
        raise InputError(f"`scenario` must be a file's path or a list of events, not {type(scenario).__name__}")
    else:
        zone = zone or "UTC"
        events = [parse_signal(event, zones.find_zone(zone), EVENT_TYPES) for event in scenario]
    if not events:
        raise InputError("there are no events to replay")
    clock, cards = Clock(min(event.ts for event in events), tz=zone), list[Card]()
    with engine(agents, clock, settings=settings, in_process=in_process) as opened:
        run = Replay(opened)
        run.on_card = cards.append
        lines = list(run.run(events))
        if run.problems:
            raise AgentError(f"the replay went wrong with {run.problems[0].name}: {run.problems[0].data}")
        return Replayed(cards=cards, lines=lines, traces=opened.traces(now=run.now))


def _going_by(clock: Clock, method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(*arguments: Any, now: datetime | None = None, **options: Any) -> Any:
        return method(*arguments, now=now or clock.now, **options)

    return call
