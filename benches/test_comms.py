"""What triage costs: a burst read, labelled, summarised and committed."""

from datetime import timedelta

import aura
from evaluation.burst import burst
from workloads import KEY

ROUNDS = 200


def test_a_burst_of_47_messages(against, bare_commit, tmp_path):
    bursts = [burst(serial) for serial in range(ROUNDS)]
    waiting = iter(bursts)
    with aura.Engine.open(tmp_path / "home", key=KEY, tz="UTC") as engine:

        def triage():
            messages = next(waiting)
            assert engine.ingest(messages, now=messages[-1].ts).accepted == 47

        against(triage, bare_commit, at_most=10, rounds=ROUNDS)
        (summary,) = engine.call("comms.batch_summarize", {"hours": 2}, now=bursts[-1][0].ts + timedelta(hours=1))
        assert (summary["actionable"], summary["social"]) == (3, 44)
