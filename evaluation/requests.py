"""Cross-validates requests with the encoder's second opinion and without, on the folds of the comms evaluation."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from aura_agents.comms.model import Model
from evaluation import adapters, comms, train_comms, train_requests
from evaluation.comms_data import Example, load
from evaluation.figure import Figure

_LEAST_GAIN = 0.03
_SOURCES = {"mail": "mail sentences", "chat": "real chat", "written": "written chat and Hinglish"}


def _labelled(known: Sequence[Example], unseen: Sequence[Example]) -> tuple[comms.Labelled, comms.Labelled]:
    """With the encoder, and without."""
    model = Model(train_comms.train(known))
    with tempfile.TemporaryDirectory() as folder:
        train_requests.train(known, model, Path(folder))
        opinion = adapters.opinion_of(Path(folder))
    both = comms.labelled_by(model, unseen, opinion)
    return both, comms.labelled_by(model, unseen)


def figures(data: Path) -> Iterable[Figure]:
    folds = [_labelled(*split) for split in comms.folds(load(data))]
    both, alone = ([result for fold in side for result in fold] for side in zip(*folds, strict=True))

    def beside(name: str, value: float, baseline: float, at_least: float | None = None) -> Figure:
        return Figure(name=name, value=value, baseline=baseline, baseline_name="no encoder", at_least=at_least)

    for source, name in _SOURCES.items():
        before = comms.f1(alone, source)
        yield beside(
            f"F1 on {name}", comms.f1(both, source), before, before + _LEAST_GAIN if source == "mail" else None
        )
    own, before = (1 - comms.share(results, "promotion", "ACTIONABLE") for results in (both, alone))
    yield beside("Promotions not actionable", own, before, 0.95)
