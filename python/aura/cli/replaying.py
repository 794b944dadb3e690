"""What `replay` and `demo` share: an engine on a simulated clock, and a run through it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from aura._api.signals import Signal
from aura._engine.engine import Engine
from aura._replay.run import Line, Replay
from aura._views.words import counted
from aura.cli.failures import in_words, report_problems
from aura.cli.options import Options
from aura.cli.output import Progress, notice, print_json


def chosen_zone(options: Options) -> str | None:
    return options.chosen_zone() if options.home else None


@contextmanager
def simulated_engine(
    options: Options, zone: str | None, settings: Iterable[tuple[str, object]], start: datetime
) -> Iterator[Engine]:
    """On `--home`'s store, or else a throwaway."""
    if options.home:
        engine = Engine.open(options.home, tz=None if options.store.exists() else zone, simulated=True)
    else:
        engine = Engine.temporary(tz=zone, simulated=True, plugins_of=options.store.parent)
    with engine:
        begin(engine, zone, settings, start)
        yield engine


def begin(engine: Engine, zone: str | None, settings: Iterable[tuple[str, object]], start: datetime) -> None:
    """Refuses a store with live data. `settings` hold for this run only."""
    engine._client.begin_replay(zone)
    for key, value in settings:
        engine._override_setting(key, value, start)


def printer(options: Options, engine: Engine, *, drawers: bool, title: str | None = None) -> Callable[[Line], None]:
    if options.json:
        return print_json
    from aura.cli.render.timeline import Timeline

    return Timeline(engine, options.command if options.home else None, drawers=drawers, title=title).show


def run(engine: Engine, events: Iterable[Signal], count: int, show: Callable[[Line], None]) -> bool:
    """Returns whether an agent failed."""
    with Progress("Replaying", count) as progress:
        replay = Replay(engine, progress.advance)
        for line in replay.run(events):
            show(line)
    report_problems(Counter(map(in_words, replay.problems)))
    if known := replay.already_known:
        notice(f"The store already had {counted(known, 'signal')}; replay without --home to run them anew.")
    return any(problem.name != "trace_quarantined" for problem in replay.problems)
