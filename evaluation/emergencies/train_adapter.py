"""Trains the adapter with which the encoder reads doubtful emergencies, and writes it."""

from pathlib import Path

import click

from evaluation import adapters
from evaluation.emergencies.messages import labelled, public, written
from evaluation.emergencies.train import WEIGHTS, read

ADAPTER = WEIGHTS.with_name("adapter")
_EPOCHS = 3


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    examples = read([*public(data), *written(), *labelled("tuning")])
    english = {evidence.spelt(): is_emergency for evidence, is_emergency in examples if not evidence.is_hindi}
    adapters.train("emergency", english, _EPOCHS, ADAPTER)
    click.echo(f"Wrote {ADAPTER.name}/, from {len(english):,} texts")


if __name__ == "__main__":
    main()
