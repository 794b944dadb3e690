"""`bench`: this machine against the latency targets."""

from collections.abc import Mapping
from typing import Any

import click

from aura._exports import guess_zone
from aura.cli import flows, timings
from aura.cli.exits import FAILED_CHECK
from aura.cli.options import Options, pass_options
from aura.cli.output import Progress, print_json

_ROUNDS = 3
_OFFERS = 400
_VALIDATIONS = 500
_WORDED_CARDS = 20
_WORDED_FLOW = "Quiet group chat"


@click.command(short_help="Time the agents and the engine against their targets.")
@pass_options
def bench(options: Options) -> None:
    """Time each installed agent and each stage of a decision, in throwaway stores. Exits 1 on a miss.

    If the home has a language model, the group chat is timed too, up to a card whose rationale that model wrote.
    """
    samples = measure()
    if model := options.model_settings():
        _measure_model(samples, model)
    rows = samples.rows()
    if options.json:
        for row in rows:
            print_json(row)
    else:
        from aura.cli.views import latency

        latency.show_rows(rows)
    if not all(row.ok for row in rows):
        raise click.exceptions.Exit(FAILED_CHECK)


def measure() -> timings.Samples:
    zones = [(export, guess_zone([export])) for export in flows.sample_flows().values()]
    runs = [(zone, flows.events_of([export], zone)) for export, zone in zones] * _ROUNDS
    samples = timings.Samples()
    with Progress("Measuring", sum(len(events) for _, events in runs) + _OFFERS + _VALIDATIONS) as progress:
        for zone, events in runs:
            timings.time_agents(samples, zone, events, progress.advance)
        timings.time_deliberation(samples, _OFFERS, progress.advance)
        timings.time_validation(samples, _VALIDATIONS, progress.advance)
    return samples


def _measure_model(samples: timings.Samples, model: Mapping[str, Any]) -> None:
    export = flows.sample_flows()[_WORDED_FLOW]
    zone = guess_zone([export])
    events = flows.events_of([export], zone)
    with Progress("Measuring the model", _WORDED_CARDS) as progress:
        for _ in range(_WORDED_CARDS):
            timings.time_worded_card(samples, zone, events, model)
            progress.advance()
