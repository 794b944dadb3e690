"""The deciding moment of each reference flow: its last signals ingested, the agents asked, and the card stored."""

import statistics
import time
from datetime import datetime
from itertools import count

import pytest

import aura
from aura._api.replay_events import EVENT_TYPES
from aura._api.signals import parse_signal
from aura._replay.run import Replay
from support import ZONE, cards, flow
from workloads import KEY

ROUNDS = 15


class Stopwatch:
    """Passes calls on to an engine, and adds up the time of `ingest` and `tick` for each moment."""

    def __init__(self, engine):
        self.engine, self.seconds = engine, {}

    def __getattr__(self, name):
        found = getattr(self.engine, name)
        if name not in ("ingest", "tick"):
            return found

        def timed(*arguments, now):
            started = time.perf_counter()
            result = found(*arguments, now=now)
            self.seconds[now] = self.seconds.get(now, 0) + time.perf_counter() - started
            return result

        return timed


@pytest.mark.parametrize(
    ("name", "kind"),
    [("morning-brief", "SHOW_BRIEF"), ("quiet-group-chat", "MUTE_GROUP_30"), ("spend-mirror", "SURFACE_ANOMALY")],
)
def test_deciding(report, bare_commit, tmp_path, name, kind):
    homes, own_s, bare_s = (tmp_path / str(serial) for serial in count()), [], []
    for _ in range(ROUNDS):
        with aura.Engine.open(next(homes), key=KEY, tz=ZONE) as engine:
            watch = Stopwatch(engine)
            lines = list(Replay(watch).run([parse_signal(event, engine.tz, EVENT_TYPES) for event in flow(name)]))
        own_s.append(watch.seconds[datetime.fromisoformat(cards(lines, kind)[0]["ts"])])
        for _ in range(100):
            started = time.perf_counter()
            bare_commit()
            bare_s.append(time.perf_counter() - started)
    report(statistics.median(own_s) * 1e6, statistics.median(bare_s) * 1e6, "us", at_most=6)
