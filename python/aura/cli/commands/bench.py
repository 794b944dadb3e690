"""`bench`: this machine against the latency targets."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from aura._agents.discovery import inspect_plugins
from aura._api.errors import InputError, NotFoundError
from aura._api.signals import Signal
from aura._replay.scenarios import read_scenario
from aura.cli import flows, timings
from aura.cli.exits import FAILED_CHECK
from aura.cli.options import Options, pass_options, text
from aura.cli.output import Progress, notice, print_json

_ROUNDS = 3
_OFFERS = 400
_VALIDATIONS = 500
_WORDED_CARDS = 20
_WORDED_FLOW = "Quiet group chat"

_Run = tuple[str, list[Signal]]  # a zone, and events


@click.command()
@click.option("--agent", type=text, metavar="NAME", help="Time only this agent, on its own scenarios.")
@pass_options
def bench(options: Options, agent: str | None) -> None:
    """Time each installed agent and each stage of a decision, in throwaway stores. Exits 1 on a miss.

    If the home has a language model, the group chat is timed too, up to a card whose rationale that model wrote.
    """
    home = options.store.parent
    if agent is None:
        samples = measure(home)
        if model := options.model_settings():
            _measure_model(samples, model, home)
        rows = samples.rows()
    else:
        options.refuse_disabled(agent)
        rows = [row for row in measure_agent(agent, home).rows() if (row.type, row.name) == ("agent", agent)]
    if options.json:
        for row in rows:
            print_json(row)
    else:
        from aura.cli.render import latency

        latency.show_rows(rows)
    if not all(row.ok for row in rows):
        raise click.exceptions.Exit(FAILED_CHECK)


def measure(home: Path) -> timings.Samples:
    runs = _sample_runs(home) * _ROUNDS
    samples = timings.Samples()
    with Progress("Measuring", sum(len(events) for _, events in runs) + _OFFERS + _VALIDATIONS) as progress:
        for zone, events in runs:
            timings.time_agents(samples, zone, events, progress.advance, home=home)
        timings.time_deliberation(samples, _OFFERS, progress.advance)
        timings.time_validation(samples, _VALIDATIONS, progress.advance)
    return samples


def measure_agent(name: str, home: Path | None = None) -> timings.Samples:
    """The built-in agents run beside it, since it may go by their facts."""
    runs, agents = _scenarios_of(name, home)
    samples = timings.Samples()
    with Progress("Measuring", _ROUNDS * sum(len(events) for _, events in runs)) as progress:
        for zone, events in runs * _ROUNDS:
            timings.time_agents(samples, zone, events, progress.advance, agents=agents, home=home)
            if name in samples.agent_failures:
                break
    return samples


def _scenarios_of(name: str, home: Path | None) -> tuple[list[_Run], list[str]]:
    """An installed agent's scenarios, and the agents that run in them."""
    plugins = inspect_plugins(home)
    owners = {agent.manifest.name: plugin for plugin in plugins for agent in plugin.agents}
    if name not in owners:
        causes = [cause for plugin in plugins for whose, cause in plugin.problems if whose == name]
        if causes:
            raise InputError(f"{name} cannot run: {causes[0]}")
        raise NotFoundError(f"no agent named {name!r} is installed; there are: {', '.join(sorted(owners))}")
    folder = owners[name].folder
    paths = sorted((folder / "scenarios").glob("*.jsonl")) if folder else []
    if not paths and not owners[name].built_in:
        notice(f"{name} has no scenarios/*.jsonl in its package, so it gets the sample flows.")
    agents = [each for each, plugin in owners.items() if plugin.built_in or plugin is owners[name]]
    return [read_scenario(path, home=home) for path in paths] or _sample_runs(home), agents


def _sample_runs(home: Path | None) -> list[_Run]:
    return [read_scenario(path, home=home) for path in flows.sample_flows().values()]


def _measure_model(samples: timings.Samples, model: Mapping[str, Any], home: Path) -> None:
    zone, events = read_scenario(flows.sample_flows()[_WORDED_FLOW], home=home)
    with Progress("Measuring the model", _WORDED_CARDS) as progress:
        for _ in range(_WORDED_CARDS):
            timings.time_worded_card(samples, zone, events, model, home)
            progress.advance()
