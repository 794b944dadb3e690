"""Trains the adapter with which comms reads requests, and writes it: python -m evaluation.train_requests DATA"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from aura_agents.comms import encoder
from aura_agents.comms.model import Model, shipped
from aura_agents.comms.text import own_words
from aura_agents.comms.words import spelt
from evaluation import adapters
from evaluation.comms_data import Example, load

ADAPTER = Path(__file__).parent.parent / "plugins" / "aura_agents" / "comms" / encoder.REQUESTS.name
_EPOCHS = 2


def train(examples: Sequence[Example], model: Model, out: Path) -> None:
    """`model` is the small classifier, trained on the same examples."""
    adapters.train("request", dict(_sentences(examples, model)), _EPOCHS, out)


def _sentences(examples: Sequence[Example], model: Model) -> Iterator[tuple[str, bool]]:
    """A label says that some sentence asks. The small classifier tells which."""
    for example in examples:
        said = model.sentences(own_words(example.text))
        if example.asks and said:
            asking = model.judge(said).asking
            yield spelt(said[asking.index(max(asking))]), True
        elif example.asks is not None:
            yield from ((spelt(sentence), False) for sentence in said)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    train(load(data), shipped(), ADAPTER)
    click.echo(f"Wrote {sum(path.stat().st_size for path in ADAPTER.iterdir()):,} bytes to {ADAPTER.name}/")


if __name__ == "__main__":
    main()
