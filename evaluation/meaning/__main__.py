"""Prints the figures of docs/models.md and docs/rules.md, for the set-aside cases or those that were tuned on."""

import click

from aura._models import download
from evaluation.meaning import cases, held, joined


@click.command(help=__doc__)
@click.argument("part", type=click.Choice(["set-aside", "tuning"]), default="set-aside")
def main(part: str) -> None:
    minilm = download.download(download.find("minilm").repo, show_progress=False)
    for name, encoder in (("Without the encoder", None), ("With it", minilm)):
        click.echo(name)
        for label, pairs in cases(f"repeats-{part}").items():
            found = joined(pairs, encoder)
            click.echo(f"  {label} pairs joined: {len(found)} of {len(pairs)}")
            for pair in found if label == "different" else ():
                click.echo(f"    {' | '.join(pair)}")
        counts = held(cases(f"rules-{part}"), encoder)
        for is_about, label in ((True, "about the subject"), (False, "about something else")):
            total = counts[is_about, True] + counts[is_about, False]
            click.echo(f"  cards {label} matched: {counts[is_about, True]} of {total}")


if __name__ == "__main__":
    main()
