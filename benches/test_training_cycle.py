"""A decision that comes while the training cycle runs, against one that comes when it does not."""

import statistics
import threading
import time

import pytest

import aura
from aura._engine import training_cycle
from aura._models import download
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


@pytest.mark.parametrize("phase", ["reading", "training"])
def test_an_offer_during_the_cycle(phase, report, monkeypatch, tmp_path):
    """The cycle is back at work before each offer, which a real one waits 30 s for."""
    monkeypatch.setattr(training_cycle, "IDLE_S", APART_S / 3)
    monkeypatch.setattr(training_cycle, "LOOK_EVERY_S", 0)
    with aura.Engine.temporary(agents=["comms"]) as engine:
        engine.configure("model.train", False)
        engine.configure("model.embeddings", str(download.download(download.find("minilm").repo, show_progress=False)))
        if phase == "reading":
            write_mbox(tmp_path / "mail.mbox", 400 * 2**20)
            engine.configure("model.train_from", str(tmp_path / "mail.mbox"))
        for number in range(300 * (phase == "training")):
            engine.training.keep(f"Message {number} is about the lease. " * 7, {"important": number % 2 == 0})
        threading.Thread(target=engine.run, kwargs={"on_card": str}, daemon=True).start()
        at_rest = median_offer_ms(engine, lambda progress: progress is None)
        engine.configure("model.train", True)
        give_up_at = time.monotonic() + 30
        while engine.training.status()[0].progress is None and time.monotonic() < give_up_at:
            time.sleep(APART_S)
        report(median_offer_ms(engine, lambda progress: progress is not None), at_rest, "ms", at_most=1.5)
