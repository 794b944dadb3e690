"""What triage costs: a burst read, labelled, summarised and committed."""

from datetime import timedelta

import aura
from support import flow
from workloads import KEY, START

ROUNDS = 200


def test_a_burst_of_47_messages(against, bare_commit, tmp_path):
    chat = [event for event in flow("quiet-group-chat") if event["type"] == "notification"]
    assert len(chat) == 47

    def burst(start):
        return [
            aura.Notification(
                ts=start + timedelta(seconds=10 * place),
                **{field: event[field] for field in ("app", "channel", "sender", "text")},
            )
            for place, event in enumerate(chat)
        ]

    bursts = iter([burst(START + timedelta(hours=2 * serial)) for serial in range(ROUNDS)])
    with aura.Engine.open(tmp_path / "home", key=KEY, tz="UTC") as engine:

        def triage():
            messages = next(bursts)
            assert engine.ingest(messages, now=messages[-1].ts).accepted == 47

        against(triage, bare_commit, at_most=10, rounds=ROUNDS)
        last = START + timedelta(hours=2 * ROUNDS - 1)
        (summary,) = engine.call("comms.batch_summarize", {"hours": 2}, now=last)
        assert (summary["actionable"], summary["social"]) == (3, 44)
