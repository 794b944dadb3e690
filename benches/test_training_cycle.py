"""A decision that comes while the training cycle runs, against one that comes when it does not."""

import statistics
import threading
import time

import pytest

import aura
from aura._engine import training_cycle
from aura._models import download
from aura_agents.comms.agent import Comms
from big_exports import write_mbox

OFFERS = 20
APART_S = 0.3


def median_offer_ms(engine, holds):
    times = []
    for _ in range(OFFERS):
        time.sleep(APART_S)
        assert holds(engine.training.status()[0].progress)
        candidate = aura.Candidate(kind="NOTE", title=f"At {time.time()}", value=0.5, surface="SILENT")
        started = time.perf_counter()
        engine.offer(candidate)
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


@pytest.mark.parametrize("phase", ["reading", "examples", "training"])
def test_an_offer_during_the_cycle(phase, report, monkeypatch, tmp_path):
    """The cycle is back at work before each offer, which a real one waits 30 s for."""
    monkeypatch.setattr(training_cycle, "IDLE_S", APART_S / 3)
    monkeypatch.setattr(training_cycle, "LOOK_EVERY_S", 0)
    is_making_examples, examples = threading.Event(), Comms.examples

    def watched(self, signals, ctx):
        is_making_examples.set()
        try:
            return examples(self, signals, ctx)
        finally:
            is_making_examples.clear()

    def is_in_phase(progress):
        return progress is not None and is_making_examples.is_set() == (phase == "examples")

    monkeypatch.setattr(Comms, "examples", watched)
    with aura.Engine.temporary(agents=["comms"]) as engine:
        engine.configure("model.train", False)
        engine.configure("model.embeddings", str(download.download(download.find("minilm").repo, show_progress=False)))
        if phase != "training":
            write_mbox(tmp_path / "mail.mbox", (400 if phase == "reading" else 200) * 2**20)
            engine.configure("model.train_from", str(tmp_path / "mail.mbox"))
        for number in range(300 * (phase == "training")):
            engine.training.keep(f"Message {number} is about the lease. " * 7, {"important": number % 2 == 0})
        threading.Thread(target=engine.run, kwargs={"on_card": str}, daemon=True).start()
        at_rest = median_offer_ms(engine, lambda progress: progress is None)
        engine.configure("model.train", True)
        give_up_at = time.monotonic() + 120
        while not is_in_phase(engine.training.status()[0].progress) and time.monotonic() < give_up_at:
            time.sleep(APART_S)
        report(median_offer_ms(engine, is_in_phase), at_rest, "ms", at_most=1.5)
