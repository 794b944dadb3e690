"""`demo`: sample days through the real engine."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import click

from aura._engine.engine import Engine
from aura._replay.run import Line
from aura._replay.scenarios import read_scenario
from aura.cli import flows
from aura.cli.options import Options, pass_options
from aura.cli.output import notice
from aura.cli.replaying import begin, chosen_zone, printer, run, simulated_engine

_REFERENCE = list(flows.sample_flows().values())
_SAMPLES = {path.stem: path for path in (flows.NOISY_DAY, *_REFERENCE)}


@click.command()
@click.argument("names", metavar="[DAY]...", nargs=-1, type=click.Choice(list(_SAMPLES)))
@click.option("--why", is_flag=True, help="Show every decision, with each card's reasons under it.")
@pass_options
def demo(options: Options, names: Sequence[str], why: bool) -> None:
    """Run a noisy sample day through the engine, and show on one screen what came in and what rang.

    Name a DAY to see each of its decisions: noisy-day, morning-brief, quiet-group-chat or spend-mirror.
    With --why and no DAY, all four run. With --json and no DAY, the last three run, and print what `replay` prints.

    Each day has a throwaway store, and uses your language model if you have one. With --home the days are merged
    and kept in that store, which must be new or hold only settings and earlier replays.
    """
    model = {} if options.home else options.model_settings()
    if model:
        notice(f"Using the model {model['model.path']}")
    paths = [_SAMPLES[name] for name in dict.fromkeys(names)] or (_REFERENCE if options.json else [*_SAMPLES.values()])
    if names or why or options.json:
        runs = {"The sample days": paths} if options.home else {flows.title_of(path): [path] for path in paths}
        for title, merged in runs.items():
            _replay(options, merged, model, partial(printer, options, drawers=why, title=title))
    else:
        if options.home:
            _replay(options, paths, model, lambda engine: lambda line: None)
        _tell_story(options.store.parent, model)
    if not options.json:
        _show_next_steps(options, reasons_shown=why)


def _replay(
    options: Options,
    paths: Sequence[Path],
    settings: Mapping[str, object],
    view: Callable[[Engine], Callable[[Line], None]],
) -> None:
    zone, events = read_scenario(*paths, zone=options.tz or chosen_zone(options), home=options.store.parent)
    with simulated_engine(options, zone, settings.items(), events[0].ts) as engine:
        run(engine, events, len(events), view(engine))


def _tell_story(plugins_of: Path, settings: Mapping[str, object]) -> None:
    """Always in a new store and in the day's own zone, since its night and morning are part of the story."""
    from aura.cli.render.story import Story

    zone, events = read_scenario(flows.NOISY_DAY, home=plugins_of)
    with Engine.temporary(tz=zone, simulated=True, plugins_of=plugins_of) as engine:
        begin(engine, zone, settings.items(), events[0].ts)
        story = Story(engine.tz, engine.settings()["ceiling"])
        run(engine, events, len(events), story.note)
    story.show(events)


def _show_next_steps(options: Options, *, reasons_shown: bool) -> None:
    from aura.cli.render.parts import show_commands
    from aura.cli.render.screen import Screen

    steps = {} if reasons_shown else {"See the reason for each card": "aura demo --why"}
    if options.home:
        steps["List the kept decisions"] = options.command("traces")
    steps["Try it on your chats and mail"] = "aura replay FILE..."
    steps["Put it in front of your phone"] = "aura serve"
    screen = Screen()
    screen.blank()
    show_commands(screen, [((label, "dim"), line) for label, line in steps.items()])
