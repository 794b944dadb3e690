"""`replay` and `demo`: files through an engine, on a simulated clock."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime

import click

from aura._api.errors import InputError
from aura._api.signals import Signal
from aura._api.zones import find_zone
from aura._engine.engine import Engine
from aura._replay.run import Line, Replay, end_of
from aura._replay.scenarios import read_scenario
from aura._views.words import counted
from aura.cli import flows, sources
from aura.cli.failures import in_words, report_problems
from aura.cli.options import Options, pass_options, settings_option
from aura.cli.output import Progress, notice, print_json

_Setting = tuple[str, object]


@click.command(short_help="See what Aura would have said about your exports.")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@settings_option
@click.option("--why", is_flag=True, help="Show each card's drawer under it.")
@sources.range_options
@sources.pass_hints
@pass_options
def replay(
    options: Options,
    files: Sequence[str],
    settings: Sequence[_Setting],
    why: bool,
    start: datetime | None,
    end: datetime | None,
    hints: sources.Hints,
) -> None:
    """Merge event files and exports by time, and run them on a simulated clock.

    A FILE may be a zip or a folder, and - is standard input. The store is a throwaway unless --home is given.
    """
    found = sources.find(files, options.store.parent)
    zone = options.tz or _chosen_zone(options) or sources.zone_named_by(found)
    events, faulty = sources.read_events(found, hints.options(find_zone(zone), start, end, cancellations=True))
    if not events.count:
        raise InputError("there are no events to replay")
    _run(options, zone, list(events), settings, drawers=why)
    if not options.json:
        from aura.cli.render import timeline

        timeline.show_next_steps(options.command if options.home else None, drawers_shown=why)
    if faulty:
        raise InputError(f"some of {', '.join(faulty)} could not be read; all the rest was run")


@click.command(short_help="Watch three sample days, with each card's reasons.")
@pass_options
def demo(options: Options) -> None:
    """Replay three sample flows, and show their cards, dots and drawers.

    Each has a throwaway store of its own, with the default home's model if that has one.
    With --home they are merged into that store.
    """
    samples = flows.sample_flows()
    runs = (
        {"The sample flows, merged": list(samples.values())} if options.home else {n: [p] for n, p in samples.items()}
    )
    model = {} if options.home else options.model_settings()
    if model:
        notice(f"Using the model {model['model.path']}")
    for title, paths in runs.items():
        zone, events = read_scenario(*paths, zone=options.tz or _chosen_zone(options), home=options.store.parent)
        _run(options, zone, events, list(model.items()), drawers=True, title=title)
    if not options.json:
        from aura.cli.render import timeline

        timeline.show_after_demo(options.command if options.home else None)


def _chosen_zone(options: Options) -> str | None:
    return options.chosen_zone() if options.home else None


def _run(
    options: Options,
    zone: str | None,
    events: Sequence[Signal],
    settings: Sequence[_Setting],
    *,
    drawers: bool,
    title: str | None = None,
) -> None:
    with ExitStack() as stack:
        engine = stack.enter_context(
            Engine.open(options.home, tz=zone, simulated=True)
            if options.home
            else Engine.temporary(tz=zone, simulated=True, plugins_of=options.store.parent)
        )
        progress = Progress("Replaying", len(events))
        clock = _SimulatedClock(events, engine, progress)
        stack.enter_context(_borrowed(engine, settings, clock))
        show: Callable[[Line], None] = print_json
        if not options.json:
            from aura.cli.render.timeline import Timeline

            show = Timeline(engine, options.command if options.home else None, drawers=drawers, title=title).show
        run = Replay(engine, clock.pass_events)
        with progress:
            for line in run.run(events):
                clock.pass_line(line)
                show(line)
    report_problems(Counter(map(in_words, run.problems)))
    if run.already_known:
        notice(f"The store already had {counted(run.already_known, 'signal')}; replay without --home to run them anew.")


class _SimulatedClock:
    """How far a replay has got. Undoing a setting at any other time would move the store's day."""

    def __init__(self, events: Sequence[Signal], engine: Engine, progress: Progress) -> None:
        self.now = events[0].ts
        self._events = events
        self._end = end_of(events, engine.tz)
        self._progress = progress
        self._passed = 0

    def pass_events(self, count: int) -> None:
        self._progress.advance(count)
        if count:
            self._passed += count
            self.now = self._events[self._passed - 1].ts

    def pass_line(self, line: Line) -> None:
        self.now = datetime.fromisoformat(line["ts"]) if "ts" in line else self._end


@contextmanager
def _borrowed(engine: Engine, settings: Sequence[_Setting], clock: _SimulatedClock) -> Iterator[None]:
    before, changed = engine.settings(), []
    try:
        for key, value in settings:
            engine.configure(key, value, now=clock.now)
            changed.append(key)
        yield
    finally:
        # Unset first, so that a default which follows another setting goes on following it.
        for key in changed:
            engine.configure(key, None, now=clock.now)
        for key, earlier in before.items():
            if key in changed and engine.settings().get(key) != earlier:
                engine.configure(key, earlier, now=clock.now)
