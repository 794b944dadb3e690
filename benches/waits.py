"""The jobs that people wait for, as ratios within one run, at a usual size and at ten times that.

    python benches/waits.py [--cpu] [replay] [import] [offer] [memory] [today]

The inputs are generated. For real ones, AURA_DATA names a folder with wrist-stress.csv, and AURA_LIVES one with chat/
and mail/. `--cpu` times commands by the processor, for a busy machine. Linux only.
"""

import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import lives
from commands import Aura, children_cpu_s

WRIST_DAYS, CHAT_MESSAGES, MAILS = 6, 3000, 1000
_ROUNDS = 3  # at the usual size; the larger is steady enough in one
_FLAT = 1.5  # caches that are bounded fill as the input grows


class Row(NamedTuple):
    """`ratios` are at the usual size and at ten times that. A job that has no size, or compares the two, has one."""

    job: str
    baseline: str
    ratios: tuple[float | None, float | None]
    at_most: float

    def __str__(self):
        figures = "".join(" " * 8 if ratio is None else f"{ratio:8.2f}" for ratio in self.ratios)
        verdict = "" if all(ratio <= self.at_most for ratio in filter(None, self.ratios)) else "  missed"
        return f"{self.job:<44}{self.baseline:<30}{figures}{self.at_most:9}{verdict}"


class Table:
    def __init__(self, folder, clock):
        self._folder, self._clock, self._aura = folder, clock, Aura(folder, clock)
        self._data, self._lives = (
            Path(own) if (own := os.environ.get(n)) else None for n in ("AURA_DATA", "AURA_LIVES")
        )

    def replay(self):
        for label, size, make, real in (
            (f"{WRIST_DAYS} days of wrist readings", WRIST_DAYS, lives.wrist, self._data),
            (f"a chat of {CHAT_MESSAGES:,}", CHAT_MESSAGES, lives.chat, self._lives),
        ):
            ratios, (usual_mb, large_mb) = self._against_read(self._replay, make, size, real)
            yield Row(f"replay, {label}{_origin(real)}", "read", ratios, 5)
            yield Row("  its peak memory", "that at the usual size", (None, large_mb / usual_mb), _FLAT)

    def import_(self):
        ratios, _ = self._against_read(self._import, lives.inbox, MAILS, self._lives)
        yield Row(f"import, {MAILS:,} mails{_origin(self._lives)}", "read", ratios, 4)

    def offer(self):
        import cli_start

        own, base = cli_start.measure(["offer"], clock=self._clock)["offer"]
        yield Row("offer", "importing its three libraries", (own / base, None), 1.8)

    def memory(self):
        import memory_peaks

        for job, (large_mb, usual_mb) in memory_peaks.measure().items():
            label = f"memory {job}, {memory_peaks.MESSAGES // 10:,}: peak"
            yield Row(label, "that at the usual size", (None, large_mb / usual_mb), _FLAT)

    def today(self):
        import today_page

        usual, large = today_page.today_page_seconds()
        yield Row(f"Today, {today_page.USUAL:,} silent cards", "that at the usual size", (None, large / usual), 1.5)

    def _replay(self, life, path):
        cost = self._aura("--tz", life.tz, "replay", path, "--set", f"comms.names={life.names}")
        assert json.loads(cost.output.splitlines()[-1])["signals"] == len(life.events)
        return cost

    def _import(self, life, path):
        cost = self._aura("--tz", life.tz, "--home", tempfile.mkdtemp(dir=self._folder), "import", path)
        assert json.loads(cost.output)["added"] == len(life.events)
        return cost

    def _against_read(self, job, make, size, real):
        """The ratios at both sizes, and the job's peaks. The first round makes the bytecode, and is not counted."""
        ratios, peaks, path = [], [], self._folder / "events.jsonl"
        for life, rounds, warm_ups in ((make(size, real), _ROUNDS, 1), (make(10 * size, real), 1, 0)):
            path.write_text("".join(f"{json.dumps(event)}\n" for event in life.events))
            pairs = [(job(life, path), self._aura("--tz", life.tz, "read", path)) for _ in range(warm_ups + rounds)]
            ratios.append(statistics.median(own.seconds / base.seconds for own, base in pairs[warm_ups:]))
            peaks.append(pairs[-1][0].peak_mb)
        return tuple(ratios), peaks


def _origin(real):
    return " (real)" if real else ""


def main(arguments):
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    with tempfile.TemporaryDirectory() as folder:
        table = Table(Path(folder), children_cpu_s if "--cpu" in arguments else time.perf_counter)
        parts = {"replay": table.replay, "import": table.import_, "offer": table.offer}
        parts |= {"memory": table.memory, "today": table.today}
        if unknown := set(arguments) - {"--cpu", *parts}:
            sys.exit(f"unknown: {', '.join(sorted(unknown))}\n\n{__doc__}")
        print(f"{'Job, at the usual size':<44}{'Over':<30}{'Usual':>8}{'x 10':>8}{'At most':>9}")
        for name in [name for name in parts if name in arguments] or parts:
            for row in parts[name]():
                print(row, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
