"""Trains the comms classifier and writes its weights: python -m evaluation.train_comms DATA"""

import zlib
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from aura_agents.comms import model
from aura_agents.comms.text import own_words
from aura_agents.comms.words import Reader, Sentence
from evaluation.comms_data import Example, load

WEIGHTS = Path(__file__).parent.parent / "plugins" / "aura_agents" / "comms" / model.WEIGHTS_FILE.name

# A feature of a single message, such as a name, gets no weight.
_FEWEST_MESSAGES = 2
# The mail set is much the largest, and chats are what the agent mostly reads.
_WRITTEN_WEIGHT = 3.0
_RARE_KIND_WEIGHT = 15.0
_CHAT_REQUEST_WEIGHT = 2.0
# Inverse strengths of regularisation.
_REQUEST_SLACK, _KIND_SLACK = 0.7, 0.5

_Floats = NDArray[np.float64]


def train(examples: Sequence[Example]) -> bytes:
    """The weights, as `model.Model` takes them."""
    reader = Reader()
    read = [(example, said) for example in examples if (said := reader.sentences(own_words(example.text)))]
    tables = [_request_table([pair for pair in read if pair[0].asks is not None])]
    tables += _kind_tables([pair for pair in read if pair[0].kind])
    return zlib.compress(np.clip(np.round(np.array(tables) / model.STEP), -127, 127).astype(np.int8).tobytes(), 9)


def _request_table(read: list[tuple[Example, list[Sentence]]]) -> _Floats:
    """A label says that some sentence asks. A first fit, without the longer requests, tells which."""
    owners = np.array([place for place, (_, said) in enumerate(read) for _ in said])
    rows = _matrix([[sentence] for _, said in read for sentence in said], with_order=True)
    asks = np.array([example.asks for example, _ in read])[owners]
    weights = np.array([_weight(example) for example, _ in read])[owners]
    is_sure = ~asks | (np.bincount(owners)[owners] == 1)
    odds = rows @ _fit(rows[is_sure], asks[is_sure], weights[is_sure], _REQUEST_SLACK)[0]
    best = np.full(len(read), -np.inf)
    np.maximum.at(best, owners, odds)
    used = is_sure | (odds == best[owners])
    return np.asarray(_fit(rows[used], asks[used], weights[used], _REQUEST_SLACK)[0])


def _kind_tables(read: list[tuple[Example, list[Sentence]]]) -> list[_Floats]:
    kinds = ("PERSONAL", *model.TABLES[1:])
    labels = np.array([kinds.index(example.kind or "") for example, _ in read])
    weights = np.array([_weight(example) for example, _ in read])
    personal, *others = _fit(_matrix([said for _, said in read], with_order=False), labels, weights, _KIND_SLACK)
    return [table - personal for table in others]


def _weight(example: Example) -> float:
    if example.source == "written":
        return _WRITTEN_WEIGHT if example.kind == "PERSONAL" else _RARE_KIND_WEIGHT
    return _CHAT_REQUEST_WEIGHT if example.source == "chat" and example.asks else 1.0


def _matrix(texts: Sequence[Sequence[Sentence]], *, with_order: bool) -> sparse.csr_matrix:
    columns, values, starts = [], [], [0]
    for said in texts:
        words = [word for sentence in said for word in sentence]
        buckets = [bucket for w in words for bucket in model.word_features(w.text, w.kind, w.code, w.kind_code)]
        if with_order:
            buckets += [bucket for sentence in said for bucket in model.order_features(sentence)]
        columns += buckets
        values += [1 / model.damping(len(words))] * len(buckets)
        starts.append(len(columns))
    rows = sparse.csr_matrix((values, columns, starts), shape=(len(texts), model.BUCKETS + 1))
    rows.sum_duplicates()
    return rows


def _fit(rows: sparse.csr_matrix, labels: NDArray[np.generic], weights: _Floats, slack: float) -> _Floats:
    used = np.flatnonzero(rows.getnnz(axis=0) >= _FEWEST_MESSAGES)
    fitted = LogisticRegression(C=slack, max_iter=500).fit(rows[:, used], labels, sample_weight=weights)
    tables = np.zeros((len(fitted.coef_), model.BUCKETS + 1))
    tables[:, used] = fitted.coef_
    tables[:, -1] = fitted.intercept_
    return tables


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    click.echo(f"Wrote {WEIGHTS.write_bytes(train(load(data))):,} bytes to {WEIGHTS.name}")


if __name__ == "__main__":
    main()
