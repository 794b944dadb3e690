"""The LoRA trainer against PEFT, on the mail sentences in the folder AURA_DATA.

It needs the `peft` extra, or AURA_PEFT_PYTHON set to a Python that has PEFT. Each trainer runs in a process of its own,
on one thread, from the same first adapter and through the same batches. AURA_BENCH_EXAMPLES takes fewer sentences.
"""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from random import Random

import numpy as np
import pytest
from safetensors.numpy import load_file
from sklearn.metrics import f1_score

import aura
from aura import _native
from aura._models import download
from evaluation import comms, comms_data

PEER = os.environ.get("AURA_PEFT_PYTHON") or (find_spec("peft") and sys.executable)
pytestmark = pytest.mark.skipif(not PEER or "AURA_DATA" not in os.environ, reason="needs PEFT and AURA_DATA")

STATEMENT = "It asks the reader to do something"
BY_AURA = """
import json, sys, time
from aura import _native
from peak_memory import peak_mb
started = time.process_time()
_native.train_adapter(open(sys.argv[1], "rb").read(), lambda done, total: None)
print(json.dumps({"cpu_s": time.process_time() - started, "peak_mb": peak_mb()}))
"""


class Trainers:
    """Both trainers, for one model."""

    def __init__(self, kind, folder):
        self.is_encoder, self.folder = kind == "encoder", folder
        self.source = download.download(
            download.find("minilm" if self.is_encoder else "smollm2-135m").repo, show_progress=False
        )
        self.model = self.source if self.is_encoder else download.install(self.source, "smol", "Q8_0", folder, max)
        self.instruction, self.floats = "Does this sentence ask the reader to do something?", False
        self.labels = ["request"] if self.is_encoder else ["no", "yes"]
        matrices, rate = ("all", 2e-3) if self.is_encoder else ("attention", 1e-3)
        self.options = {"rank": 8, "matrices": matrices, "learning_rate": rate, "batch": 16, "shuffle": False}

    def stop_rounding(self):
        self.floats = True
        if not self.is_encoder:
            self.model = download.install(self.source, "smol", "F32", self.folder, max)

    def run(self, trainer, out, mail, options=None, **more):
        if self.is_encoder:
            examples = {"classify": [{"text": one.text, "chances": [float(one.asks)]} for one in mail]}
        else:
            examples = {
                "score": {"instruction": self.instruction, "texts": [(one.text, int(one.asks)) for one in mail]}
            }
        model = self.model if trainer == "aura" else self.source
        job = {"model": model, "labels": self.labels, "examples": examples, "out": self.folder / out, "threads": 1}
        path = self.folder / "job.json"
        path.write_text(json.dumps({**job, "options": self.options | (options or {}), **more}, default=str))
        program = [sys.executable, "-c", BY_AURA] if trainer == "aura" else [PEER, "peft_reference.py"]
        done = subprocess.run([*program, path], cwd=Path(__file__).parent, stdout=subprocess.PIPE, check=True)
        return json.loads(done.stdout)

    def chances(self, trainer, adapter, mail):
        """That each sentence is a request."""
        texts, adapter = [one.text for one in mail], self.folder / adapter
        if trainer == "peft":
            return np.array(self.run("peft", "unused", [], start=adapter, score=texts))[:, -1]
        if self.is_encoder:
            return 1 / (
                1 + np.exp(-np.array(_native.Encoder(self.model, adapter, floats=self.floats).score(texts))[:, 0])
            )
        return np.array(_native.score_labels(self.model, adapter, self.instruction, self.labels, texts))[:, -1]

    def values(self, adapter):
        tensors = {k: v for path in (self.folder / adapter).glob("*.safetensors") for k, v in load_file(path).items()}
        return dict(sorted(tensors.items()))


@pytest.fixture(params=["encoder", "language"])
def trainers(request, tmp_path):
    return Trainers(request.param, tmp_path)


@pytest.fixture(scope="module")
def mail():
    """Sentences to train on, and others: the first fold of the comms evaluation."""
    fold = next(comms.folds(comms_data.load(Path(os.environ["AURA_DATA"]))))
    known, unseen = ([one for one in part if one.source == "mail"] for part in fold)
    for part in (known, unseen):
        Random(0).shuffle(part)
    most = int(os.environ.get("AURA_BENCH_EXAMPLES", len(known)))
    return known[:most], unseen[:most]


def cosine(a, b):
    return float(np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b))


def test_gradients_and_scores(trainers, mail, show):
    """With floats, any difference is a fault. The rest is what quantizing costs."""
    known, unseen = mail
    trainers.run("aura", "start", known[:160])
    batch, start = unseen[:16], trainers.folder / "start"
    trainers.run("peft", "theirs", batch, start=start, gradient=True)
    theirs, their_chances = trainers.values("theirs"), trainers.chances("peft", "start", unseen[:32])
    for name, least_cosine in [("quantized", 0.98), ("floats", 0.9999)]:
        if name == "floats":
            trainers.stop_rounding()
        trainers.run("aura", name, batch, start=start, gradient=True, floats=name == "floats")
        own, gaps = trainers.values(name), abs(trainers.chances("aura", "start", unseen[:32]) - their_chances)
        assert own.keys() == theirs.keys()
        whole = [np.concatenate([values.ravel() for values in each.values()]) for each in (own, theirs)]
        least = min(cosine(own[key], theirs[key]) for key in own)
        ratio = np.linalg.norm(whole[0]) / np.linalg.norm(whole[1])
        show(f"{name}: gradient's cosine {cosine(*whole):.6f}, least of a tensor {least:.6f}, lengths {ratio:.4f}")
        show(f"{name}: chances differ by {gaps.mean():.4f}, at most {gaps.max():.4f}, in {np.ptp(their_chances):.2f}")
        assert cosine(*whole) >= least_cosine
    assert (least >= 0.999, abs(ratio - 1) <= 0.01, gaps.max() <= 0.01) == (True, True, True)


class Requests:
    """An agent that learns from kept examples alone."""

    def __init__(self, model, general):
        trainable = aura.Trainable(labels={"request": STATEMENT}, model=model)
        self.manifest = aura.Manifest(name="requests", tools=("rate",), trainable=trainable)
        self.general_examples = lambda: [aura.Example(one.text, {"request": one.asks}) for one in general]

    def observe(self, signals, ctx):
        pass

    def propose(self, ctx):
        return []

    def examples(self, signals, ctx):
        return []

    def rate(self, ctx: aura.Context, text: str):
        return ctx.classify([text])[0]["request"]


def test_an_exported_personal_adapter(trainers, mail, show):
    """What PEFT scores with it, against what the agent was told, and against Aura without rounding."""
    known, unseen = mail[0][:400], mail[1][:64]
    agent = Requests("encoder" if trainers.is_encoder else "language", mail[1][-64:])
    with aura.Engine.temporary(agents=[agent], simulated=True) as engine:
        now = datetime.now(UTC)
        engine.configure("model.embeddings" if trainers.is_encoder else "model.path", str(trainers.model), now=now)
        for one in known:
            engine.training.keep(one.text[:700], {"request": one.asks}, now=now)
        [result] = engine.training.run(now=now)
        engine.training.export(trainers.folder / "personal", now=now)
        told = np.array([engine.call("requests.rate", {"text": one.text}, now=now) for one in unseen])
    trainers.instruction = f"Is this true of the text?\n{STATEMENT}"
    theirs = trainers.chances("peft", "personal", unseen)
    trainers.stop_rounding()
    rounded, unrounded = abs(told - theirs), abs(trainers.chances("aura", "personal", unseen) - theirs)
    show(f"AUC {result.score:.3f} on the newest {result.held_out} of {result.examples} kept examples")
    show(f"chances differ by {rounded.mean():.4f}, at most {rounded.max():.4f}")
    show(f"without rounding, by at most {unrounded.max():.4f} (at most 0.01)")
    assert unrounded.max() <= 0.01  # a language model's cache has 16 bits even so


def test_against_peft(trainers, mail, show):
    known, unseen = mail
    trainers.run("aura", "start", known[:1], {"epochs": 0})
    own, theirs = (trainers.run(name, name, known, start=trainers.folder / "start") for name in ("aura", "peft"))
    for name, run in [("aura", own), ("peft", theirs)]:
        run["f1"] = f1_score([one.asks for one in unseen], trainers.chances(name, name, unseen) > 0.5)
    time, memory = (own[key] / theirs[key] for key in ("cpu_s", "peak_mb"))
    show(f"F1 on {len(unseen)} after {len(known)}: {own['f1']:.3f} against {theirs['f1']:.3f} (at most 0.01 less)")
    show(f"{own['cpu_s']:.1f} / {theirs['cpu_s']:.1f} s of CPU = {time:.3f} (at most 0.5)")
    show(f"{own['peak_mb']:.0f} / {theirs['peak_mb']:.0f} MB = {memory:.3f} (at most 0.333)")
    show(f"PEFT's imports alone take {theirs['imported_mb']:.0f} MB")
    assert (own["f1"] >= theirs["f1"] - 0.01, time <= 1 / 2, memory <= 1 / 3) == (True, True, True)
