"""Whatever a plugin in a worker does, the decision arrives and the trace names it. `benches` shows how soon."""

import os
import signal
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import pytest

import aura
from aura._agents.workers import process
from plugin_support import FAULTS, agent_source, faulty_source
from support import ZONE, at, replay

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
CRASHED = "its worker crashed (SIGSEGV)" if os.name == "posix" else ""
BUILDS = count()


def with_workers(*names):
    return aura.Engine.temporary(tz=ZONE, agents=names)


def decide(engine, minutes=0):
    """What the trace of a decision on the host's own candidate says of each agent."""
    own = aura.Proposal(ts=at(minutes), kind="OWN", title=f"build {next(BUILDS)}", value=0.99, surface="SILENT")
    engine.ingest(own, now=at(minutes))
    (card,) = engine.tick(now=at(minutes))
    assert card.agent == "host"
    return {agent["name"]: (agent["status"], agent.get("error")) for agent in engine.trace(card.id)["agents"]}


def wait_until(condition):
    give_up_at = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < give_up_at
        time.sleep(0.01)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


@pytest.mark.parametrize(
    ("fault", "status", "error"),
    [
        ("loop", "timed_out", "no answer within 0.2 s"),
        ("regex", "timed_out", "no answer within 0.2 s"),
        ("crash", "failed", CRASHED),
        ("junk", "failed", "must return aura.Candidate objects, not object"),
    ],
)
def test_the_decision_arrives_and_the_trace_names_the_culprit(install, limit, fault, status, error):
    install("culprit", faulty_source("culprit", fault))
    with with_workers("culprit") as engine:
        before = engine.call("culprit.pid", {})
        limit(0.2 if status == "timed_out" else 600)
        found_status, found_error = decide(engine)["culprit"]
        assert (found_status, error in found_error) == (status, True)
        assert [agent.agent for agent in engine.review.checkup(now=at()).failing_agents] == ["culprit"]
        after = engine.call("culprit.pid", {})
        assert (after == before) == (fault == "junk")
        if sys.platform == "linux" and after != before:
            wait_until(lambda: has_ended(before))


def test_workers_run_side_by_side_and_one_crash_costs_no_other_its_turn(install, tmp_path):
    meet = f"""
        def observe(self, signals, ctx):
            self.meet("observe")

        def propose(self, ctx):
            self.meet("propose")

        def meet(self, stage):
            open(os.path.join({str(tmp_path)!r}, stage + self.manifest.name), "w").close()
            while sum(name.startswith(stage) for name in os.listdir({str(tmp_path)!r})) < 2:
                time.sleep(0.01)
    """
    for name in ("left", "right"):
        install(name, agent_source(name, meet))
    install("culprit", faulty_source("culprit", "crash"))
    with with_workers("left", "right", "culprit", "comms") as engine:
        assert engine.ingest(aura.Custom(ts=at(), name="x", data=1), now=at()).failures == ()
        statuses = [(name, status) for name, (status, _) in decide(engine).items()]
    assert statuses == [("comms", "ok"), ("culprit", "failed"), ("left", "ok"), ("right", "ok")]


def test_each_agent_of_one_plugin_has_its_own_worker(install):
    twin = "class Twin(Agent):\n    manifest = aura.Manifest(name='twin', tools=('pid',))\n\n@aura.hookimpl"
    install("pair", agent_source("one").replace("@aura.hookimpl", twin).replace("[Agent()]", "[Agent(), Twin()]"))
    with with_workers("one", "twin") as engine:
        assert len({os.getpid(), engine.call("one.pid", {}), engine.call("twin.pid", {})}) == 3


def test_three_faults_in_a_row_earn_a_rest_that_doubles_and_a_good_turn_ends_it(install, tmp_path):
    log, mended = tmp_path / "calls", tmp_path / "mended"
    methods = f"""
        def observe(self, signals, ctx):
            ctx.save("heard", True)

        def propose(self, ctx):
            with open({str(log)!r}, "a") as log:
                log.write(f"{{ctx.now:%M}} ")
            if not os.path.exists({str(mended)!r}):
                os._exit(3)
    """
    install("flaky", agent_source("flaky", methods))
    with with_workers("flaky") as engine:
        errors = []
        for minute in (0, 1, 2, 3, 6, 7, 16):
            assert engine.ingest(aura.Custom(ts=at(minute), name="x", data=1), now=at(minute)).accepted == 1
            errors.append(decide(engine, minute)["flaky"][1])
        mended.touch()
        assert decide(engine, 17) == {"flaky": ("ok", None)}
        mended.unlink()
        errors += [decide(engine, minute)["flaky"][1] for minute in (18, 19)]
    assert log.read_text().split() == ["00", "01", "02", "07", "17", "18", "19"]
    assert errors[2:4] == ["its worker crashed (exit code 3)", f"resting after its last fault: {errors[2]}"]


def test_a_signal_that_crashes_a_worker_is_found_and_the_others_kept(install):
    methods = """
        def observe(self, signals, ctx):
            for signal in signals:
                if signal.data == 0:
                    os._exit(1)
                ctx.remember(aura.Node("Event", str(signal.data), signal.ts))

        def kept(self, ctx):
            return [node.key for node in ctx.recall("Event")]
    """
    install("picky", agent_source("picky", methods, ["kept"]))
    with with_workers("picky") as engine:
        result = engine.ingest([aura.Custom(ts=at(n), name="x", data=n) for n in range(8)], now=at(8))
        assert [(failure.index, failure.agent) for failure in result.failures] == [(0, "picky")]
        assert engine.call("picky.kept", {}) == list("1234567")


def test_a_hang_in_observe_loses_the_signal_only_until_it_is_sent_again(install, limit):
    methods = "def observe(self, signals, ctx):\n    while signals[0].data: pass"
    install("deaf", agent_source("deaf", methods))
    with with_workers("deaf") as engine:
        limit(0.2)
        (failure,) = engine.ingest(aura.Custom(ts=at(), id="s", name="x", data=True), now=at()).failures
        assert failure.error == "no answer within 0.2 s"
        limit()
        assert engine.ingest(aura.Custom(ts=at(), id="s", name="x", data=False), now=at()).accepted == 1


def test_a_replay_gives_up_on_a_plugin_that_hangs(install, limit):
    install("culprit", faulty_source("culprit", "loop"))
    limit(0.2)
    with aura.Engine.temporary(tz=ZONE, agents=["culprit"], simulated=True) as engine:
        assert decide(engine)["culprit"] == ("timed_out", "no answer within 0.2 s")
        assert decide(engine, 600)["culprit"][1].startswith("resting")


def test_a_decision_does_not_wait_for_a_slow_restart(install, limit, tmp_path):
    hold = tmp_path / "hold"
    waiting = f"import os, time\nwhile os.path.exists({str(hold)!r}): time.sleep(0.01)\n"
    install("slow", waiting + agent_source("slow", "def die(self):\n    os._exit(1)", ["die"]))
    with with_workers("slow") as engine:
        hold.touch()
        with pytest.raises(aura.AgentError, match=r"slow\.die failed: its worker crashed"):
            engine.call("slow.die", {})
        limit(0.05)
        assert {decide(engine, minute)["slow"] for minute in range(4)} == {
            ("timed_out", "its worker was still starting")
        }
        hold.unlink()
        limit()
        assert decide(engine, 4) == {"slow": ("ok", None)}


def test_a_plugin_that_was_changed_is_not_restarted_under_its_old_manifest(install):
    install("moved", agent_source("moved", "def die(self):\n    os._exit(1)", ["die"]))
    with with_workers("moved") as engine:
        install("moved", agent_source("moved", manifest='"signals": ("sms", "email")'))
        with pytest.raises(aura.AgentError):
            engine.call("moved.die", {})
        assert "its manifest has changed" in decide(engine)["moved"][1]


@pytest.mark.parametrize(
    ("ending", "cause"),
    [("import os; os._exit(7)", "crashed (exit code 7)"), ("import missing_thing", "No module named 'missing_thing'")],
)
def test_a_plugin_that_dies_on_import_stops_nothing(install, caplog, ending, cause):
    install("dud", ending)
    install("sound", agent_source("sound", "def propose(self, ctx):\n    yield idea(id='once')"))
    lines = replay([{"type": "clock", "ts": at()}])
    assert [line["title"] for line in lines if line["event"] == "card"] == ["from a plugin"]
    assert "dud_plugin could not be loaded" in caplog.text
    assert cause in caplog.text


def test_an_import_that_never_ends_is_given_up(install, monkeypatch, caplog):
    install("stuck", FAULTS["loop"])
    monkeypatch.setattr(process, "START_LIMIT_S", 0.3)
    with aura.Engine.temporary() as engine:
        assert "stuck" not in engine._runner.agents
    assert "stuck_plugin could not be loaded" in caplog.text
    monkeypatch.setattr(process, "_spawn", None)  # it is not waited for again
    aura.Engine.temporary().close()
    assert caplog.text.count("did not start within 0.3 s") == 2


@on_linux
def test_a_worker_that_is_killed_while_idle_costs_no_turn(install):
    install("calm", agent_source("calm"))
    with with_workers("calm") as engine:
        os.kill(pid := engine.call("calm.pid", {}), signal.SIGKILL)
        wait_until(engine._runner.agents["calm"]._process.has_ended)
        assert decide(engine) == {"calm": ("ok", None)}
        assert engine.call("calm.pid", {}) != pid


@on_linux
def test_closing_ends_a_worker_and_what_it_started(install):
    methods = """
        def spawn(self):
            import subprocess
            return subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid
    """
    install("parent", agent_source("parent", methods, ["spawn"]))
    with with_workers("parent") as engine:
        pids = [engine.call("parent.pid", {}), engine.call("parent.spawn", {})]
        assert not any(map(has_ended, pids))
    wait_until(lambda: all(map(has_ended, pids)))


@on_linux
def test_a_store_that_cannot_be_opened_leaves_no_worker(install, engine, home, tmp_path):
    note = f"import os, pathlib; pathlib.Path({str(tmp_path / 'pid')!r}).write_text(str(os.getpid()))\n"
    install("calm", note + agent_source("calm"))
    with pytest.raises(aura.WrongKeyError):
        aura.Engine.open(home, key=bytes(32))
    wait_until(lambda: has_ended((tmp_path / "pid").read_text()))


@on_linux
@pytest.mark.parametrize(
    ("is_stuck", "has_prctl"),
    [(True, True), (True, False), (False, False)],
    ids=["stuck", "by watchdog", "by its pipe"],
)
def test_a_worker_ends_when_its_host_is_killed(install, site, is_stuck, has_prctl):
    """Without prctl, it ends as it would on macOS and Windows."""
    methods = f"""
        def stick(self):
            os.kill(os.getppid(), 9)
            {FAULTS["regex"]}
    """
    # The host's limit is long, so that only the worker can end the call. Its own timer is cut to a second.
    without_prctl = """
import faulthandler
ctypes.CDLL(None).prctl(1, ctypes.c_ulong(0))
arm = faulthandler.dump_traceback_later
faulthandler.dump_traceback_later = lambda seconds, **options: arm(1 if seconds > 500 else seconds, **options)
"""
    install("orphan", agent_source("orphan", methods, ["stick"]) + ("" if has_prctl else without_prctl))
    host = f"""
import os, aura
engine = aura.Engine.open({str(site / "home")!r}, agents=["orphan"])
print(engine.call("orphan.pid", {{}}), flush=True)
aura._agents.turns.WORK_LIMIT_S = 600
engine.call("orphan.stick", {{}}) if {is_stuck} else os.kill(os.getpid(), 9)
"""
    with subprocess.Popen([sys.executable, "-c", host], cwd=site, stdout=subprocess.PIPE) as started:
        pid = int(started.stdout.readline())
    wait_until(lambda: has_ended(pid))
