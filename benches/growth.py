"""Times every other job at a usual size and at ten times that. None should take much over ten times as long.

    python benches/growth.py [formats] [store]

Python calls and commands are timed by the processor, and requests by the clock. Linux only.
"""

import shutil
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aura
from aura._importer import find_exports
from aura.views import summary_of
from commands import Aura, children_cpu_s
from formats import FORMATS
from workloads import KEY, START

DECISIONS = 1000
_AT_MOST = 13.3  # n log n, from 1,000 to 10,000
_ROUNDS = 3
_DAYS = 28  # so that retention keeps all


def _seconds(work, *arguments, clock=time.process_time):
    started = clock()
    work(*arguments)
    return clock() - started


def _show(job, usual, large):
    verdict = "" if large / usual <= _AT_MOST else "  grows faster than its work"
    print(f"{job:<44}{usual * 1000:9.1f} ms{large * 1000:10.1f} ms{large / usual:7.1f} times{verdict}", flush=True)


def _read(path):
    records = [record for export in find_exports([path]).exports for record in export.read(aura.ReadOptions(tz=UTC))]
    assert records
    assert all(isinstance(record, aura.Signal) for record in records), path


def _import(path):
    with aura.Engine.temporary(tz="UTC") as engine:
        imported = engine.import_files([path], now=START)
    assert imported.added
    assert (imported.failed, imported.problems) == (0, ()), path


def formats(folder):
    for name, (write, count) in FORMATS.items():
        paths = []
        for size in (count, 10 * count):
            (own := folder / f"{name}-{size}").mkdir()
            write(path := own / name, size)
            paths.append(path)
        for job, work in (("read", _read), ("import", _import)):
            work(paths[0])  # the first call imports and compiles
            _show(f"{job} {name}", *(_seconds(work, path) for path in paths))


def _fill(home, decisions, now):
    """As many messages as offers, from five senders. Each card is answered."""
    with aura.Engine.temporary(tz="UTC", simulated=True) as engine:  # which does not wait for the disk
        for number in range(decisions):
            then, source = now - timedelta(days=_DAYS) * (1 - number / decisions), f"sender-{number % 5}"
            text = f"Can you check room {number}?"
            engine.ingest(aura.Notification(ts=then, app="chat", channel="Flat", sender=source, text=text), now=then)
            alert = aura.Candidate(
                kind=f"ALERT_{number % 7}", title=f"Alert {number}", source=source, value=number % 97 / 100
            )
            for card in filter(None, [engine.offer(alert, now=then).card, *engine.tick(now=then)]):
                engine.tap(card.id, "useful" if number % 3 else "dismiss", now=then)
        engine.backup(backup := home.with_suffix(".backup"), key=KEY)
    aura.restore(home, backup, key=KEY)
    return home


def _reviews(now):
    return {
        "report": lambda engine: summary_of(engine.review.days(now=now)),
        "what_if": lambda engine: engine.review.what_if({"ceiling": 5}, now=now),
        "why_not": lambda engine: engine.review.why_not(now=now),
        "traces": lambda engine: engine.traces(now=now),
        "export": lambda engine: list(engine.export(now=now)),
        "audit.verify": lambda engine: engine.audit.verify(),
        "audit.prove": lambda engine: engine.audit.prove(engine.traces(limit=1, now=now)[0]["trace_id"], now=now),
    }


def _changes(now):
    """In order, since the last ones erase."""
    return {
        "backup": lambda engine, home: engine.backup(home / "copy", now=now),
        "restore": lambda engine, home: engine.restore(home / "copy", now=now),
        "rotate_key": lambda engine, _: engine.rotate_key(KEY[::-1], now=now),
        "memory.delete, a week": lambda engine, _: engine.memory.delete(since=now - timedelta(days=7), now=now),
        "memory.purge": lambda engine, _: engine.memory.purge(now=now + timedelta(days=400)),
    }


def _commands(now):
    later = (now + timedelta(days=400)).isoformat()
    jobs = ["report", "what-if --set ceiling=5", "why-not", "traces", "export", "audit verify", "status"]
    return [*jobs, "backup {}/copy", f"purge --now {later}"]


def _requests(home):
    from server_support import Server

    server = Server("--home", home, env={"AURA_KEY": KEY.hex()})
    try:
        with server.connect(server.token) as browser:
            root = browser.get(server.link).headers["location"]

            def get(path):
                browser.get(path, timeout=600).raise_for_status()

            paths = {f"GET {path}": root + path[1:] for path in ("/", "/report", "/memory", "/settings")}
            paths["GET /api/traces?limit=1000"] = "/api/traces?limit=1000"
            return {
                job: min(_seconds(get, path, clock=time.perf_counter) for _ in range(_ROUNDS))
                for job, path in paths.items()
            }
    finally:
        server.close()


def _store_jobs(home, now, run):
    def copy(name):
        return shutil.copytree(home, home.with_name(f"{home.name}-{name}"))

    def newly_opened(call):
        """Or the smaller store would be read from the page cache, and the larger decrypted."""
        with aura.Engine.open(own, key=KEY) as engine:
            return _seconds(call, engine)

    own = copy("python")
    seconds = {job: min(newly_opened(call) for _ in range(_ROUNDS)) for job, call in _reviews(now).items()}
    with aura.Engine.open(own, key=KEY) as engine:
        seconds |= {job: _seconds(call, engine, own) for job, call in _changes(now).items()}
    seconds = {f"engine: {job}": spent for job, spent in seconds.items()}
    own = copy("cli")
    for command in _commands(now):
        name = command.partition(" --")[0].removesuffix(" {}/copy")
        seconds[f"aura {name}"] = run("--home", own, *(word.format(own) for word in command.split())).seconds
    return seconds | _requests(copy("http"))


def store(folder):
    now, run = datetime.now(UTC), Aura(folder, children_cpu_s)
    sizes = (DECISIONS // 100, DECISIONS, 10 * DECISIONS)  # the first imports and compiles
    _, usual, large = (_store_jobs(_fill(folder / str(size), size, now), now, run) for size in sizes)
    for job in usual:
        _show(job, usual[job], large[job])


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    for part in sys.argv[1:] or ("formats", "store"):
        with tempfile.TemporaryDirectory() as scratch:
            {"formats": formats, "store": store}[part](Path(scratch))
