"""Trains the emergency recogniser and writes its weights: python -m evaluation.emergencies.train DATA"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random

import click
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from aura_agents.comms.emergencies import model
from aura_agents.comms.emergencies.features import Evidence, evidence_in, prose_of
from aura_agents.comms.emergencies.passages import passages_in
from evaluation.emergencies.messages import Message, labelled, public, written
from evaluation.emergencies.variations import UNKNOWN_WORD, varied

WEIGHTS = Path(__file__).parents[2] / "plugins" / "aura_agents" / "comms" / "emergencies" / model.WEIGHTS_FILE.name

# How freely each family of features may take weight. Cross-validation chose these.
_SCALES = {
    "told": 1,
    "mood": 1,
    "total": 0.5,
    "sign": 0.5,
    "rule": 0.3,
    "concept": 0.3,
    "order": 0.3,
    "word": 1,
    "words": 0.7,
}
_SLACK = 0.7  # the inverse strength of regularisation
_REAL_WEIGHT = 1.0
_THRESHOLD = 0.35  # in log-odds
_SMALLEST_WEIGHT = 0.02

Example = tuple[Evidence, bool]


def read(messages: Sequence[Message]) -> list[Example]:
    """An emergency with passages teaches by the one with the most signs, since its opening may be small talk."""
    examples = []
    for message in messages:
        prose = prose_of(message.text, message.subject)
        found = list(filter(None, [*(passage.evidence for passage in passages_in(prose)), evidence_in(prose.text)]))
        if message.is_emergency and found:
            found = [max(found, key=lambda evidence: sum(sign.mood == "told" for sign in evidence.signs))]
        examples += [(evidence, message.is_emergency) for evidence in found]
    return examples


def train(own: Sequence[Example], others: Sequence[Example]) -> dict[str, float]:
    """Only a feature of the project's `own` examples gets a weight, so no word is taken from `others`."""
    known = Counter(name for evidence, _ in own for name in evidence.meaning | evidence.wording)
    rows = [
        {
            name: _scale(name) * value
            for names, value in ((evidence.meaning, 1), (evidence.wording, evidence.damping))
            for name in names
            if name in known and UNKNOWN_WORD not in name
        }
        for evidence, _ in (*own, *others)
    ]
    columns = DictVectorizer()
    fitted = LogisticRegression(C=_SLACK, max_iter=1000).fit(
        columns.fit_transform(rows),
        [label for _, label in (*own, *others)],
        sample_weight=np.repeat([1, _REAL_WEIGHT], [len(own), len(others)]),
    )
    weights = {name: w * _scale(name) for name, w in zip(columns.feature_names_, fitted.coef_[0], strict=True)}
    kept = {name: weight for name, weight in weights.items() if abs(weight) >= _SMALLEST_WEIGHT}
    return {model.BIAS: fitted.intercept_[0] - _THRESHOLD} | kept


def _scale(name: str) -> float:
    return _SCALES[name.partition(" ")[0]]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    random = Random(0)
    own = [each for one in (*written(), *labelled("tuning")) for each in (one, *varied(one, random))]
    weights = train(read(own), read(public(data)))
    WEIGHTS.write_text("".join(f"{name}\t{weight:.2f}\n" for name, weight in weights.items()), "utf-8")
    click.echo(f"Wrote {len(weights):,} weights to {WEIGHTS.name}")


if __name__ == "__main__":
    main()
