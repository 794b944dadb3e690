"""Prints how many messages are taken for emergencies, and exits 1 if a figure misses its target.

LIVES is a folder of real mail and chat, which docs/agents/figures.md describes.
"""

from pathlib import Path

import click

from aura_agents.comms.encoder import EMERGENCIES
from evaluation import adapters
from evaluation.emergencies import measure


@click.command(help=__doc__)
@click.argument("lives", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--encoder", is_flag=True, help="Download all-MiniLM-L6-v2, and have it read the doubtful messages.")
def main(lives: Path | None, encoder: bool) -> None:
    if lives is not None and not all(any((lives / folder).glob("*.json.gz")) for folder in ("mail", "chat")):
        raise click.UsageError(f"{lives} needs .json.gz files in mail/ and chat/; see docs/agents/figures.md")
    all_met = True
    for figure in measure(lives, adapters.opinion_of(EMERGENCIES) if encoder else None):
        baseline = "" if figure.baseline is None else f"  ({figure.baseline_name}: {figure.baseline:.1f})"
        target = f"  {figure.target}: {'met' if figure.is_met else 'missed'}" if figure.target else ""
        click.echo(f"{figure.name:<52}{figure.value:>9.2f}{baseline}{target}")
        all_met &= figure.is_met
    raise SystemExit(0 if all_met else 1)


if __name__ == "__main__":
    main()
