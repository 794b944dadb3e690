"""Trains the encoder's adapters that comms ships, and reads with them."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import aura
from aura import _native
from aura._models import download
from aura_agents.comms.encoder import Opinion


def minilm() -> Path:
    return download.download(download.find("minilm").repo, show_progress=False)


def train(label: str, examples: Mapping[str, bool], epochs: int, out: Path) -> None:
    """Writes an adapter to the folder `out`, in place of any that is there."""
    with tempfile.TemporaryDirectory() as folder:
        labelled = [aura.Example(text, {label: holds}) for text, holds in examples.items()]
        aura.train_adapter(minilm(), labelled, folder, labels=[label], epochs=epochs)
        out.mkdir(exist_ok=True)
        for path in Path(folder).iterdir():
            shutil.copyfile(path, out / path.name)


def opinion_of(adapter: Path) -> Opinion:
    encoder = _native.Encoder(minilm(), adapter)
    return lambda texts: [odds for (odds,) in encoder.score(texts)]
