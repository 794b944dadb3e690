"""Whatever happens to the model, decisions go on with the template."""

import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

import aura
from model_support import command, events_of, replaying, values, worded
from support import at, idea

TEMPLATE = "7 tests fail. The last green build was 3 h ago. 2 people are waiting on it."
# Each digit is a token, so one thread needs seconds for these.
LONG = [f"build {str(count) * 60:.60} failed" for count in range(12)]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it looks in /proc")


def source(engine, decision):
    assert decision.card
    return engine.trace(decision.trace_id)["rationale_source"]


def unwrapped(text):
    return "".join(text.split())


def is_loaded(path):
    """A model keeps its file open from the start of its loading."""
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            if descriptor.readlink() == path:
                return True
    return False


def wait_until(condition):
    give_up_at = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < give_up_at
        time.sleep(0.002)


@pytest.fixture
def own_copy(smol, tmp_path):
    path = Path(shutil.copy(smol, tmp_path / "model.gguf"))
    yield path
    path.unlink(missing_ok=True)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (Path.unlink, "no such file"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "truncated"),
        (lambda path: os.truncate(path, 1000), "truncated"),
        (lambda path: path.write_text("<html>404</html>"), "not a GGUF"),
    ],
    ids=["missing", "cut in its weights", "cut in its header", "foreign"],
)
def test_a_file_that_goes_bad_is_named_everywhere(own_copy, home, spoil, cause):
    command("--home", home, "model", "use", own_copy)
    with replaying({}, home=home) as engine:
        failures = events_of(engine, "model_failed")
        assert source(engine, engine.offer(worded(), now=at())) == "llm"
        spoil(own_copy)
        decision = engine.offer(worded(), now=at(days=1))
        assert (source(engine, decision), engine.trace(decision.trace_id)["rationale"]) == ("template", TEMPLATE)
    [status] = values("--home", home, "status")
    [failure] = failures
    assert cause in failure["error"]
    assert str(own_copy) in failure["error"]
    assert (status["healthy"], status["health"]["model_errors"]) == (False, [failure["error"]])
    assert unwrapped(failure["error"]) in unwrapped(command("--home", home, "status").stdout)
    assert failure["error"] in command("--home", home, "model", "use", own_copy, code=2).stderr


def test_a_model_that_comes_back_is_used_again(smol, tmp_path):
    with replaying({"model.path": tmp_path / "late.gguf"}) as engine:
        assert source(engine, engine.offer(worded(), now=at())) == "template"
        assert not engine.review.checkup(now=at()).ok
        (tmp_path / "late.gguf").symlink_to(smol)
        assert source(engine, engine.offer(worded(), now=at(days=1))) == "llm"
        assert engine.review.checkup().model_errors == ()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="it needs a named pipe")
def test_a_pipe_in_place_of_a_file_is_refused_and_not_waited_on(home, tmp_path):
    os.mkfifo(tmp_path / "config.json")
    for path in (tmp_path, tmp_path / "config.json"):
        assert "not a file" in command("--home", home, "model", "use", path, code=2).stderr


def test_the_template_stands_at_the_deadline(engine, smol):
    """The offers queue for one thread, and together they ask for ten times what it can write by then."""
    engine.configure("model.path", str(smol))
    engine.configure("model.threads", 1)
    with ThreadPoolExecutor(16) as pool:
        decisions = list(pool.map(engine.offer, [worded(LONG, kind=f"KIND_{n}", surface="SILENT") for n in range(16)]))
    late = [engine.trace(decision.trace_id) for decision in decisions if source(engine, decision) == "template"]
    assert min(trace["active_s"] for trace in late) > 2


def test_a_turns_tokens_bind_the_model_and_hold_back_no_card(smol):
    with replaying({"model.path": smol, "closure.turn_tokens": 20}) as engine:
        breaches = events_of(engine, "BUDGET_BREACH")
        decision = engine.offer(worded(), now=at())
        assert source(engine, decision) == "template"
        assert engine.trace(decision.trace_id)["energy"] <= 0.02
        assert [(breach["reason"], breach["cb_limit"]) for breach in breaches] == [("turn_tokens", 20)]


def test_the_days_energy_runs_out_once_and_is_back_the_next_day(smol):
    with replaying({"model.path": smol}) as engine:
        cost = engine.trace(engine.offer(worded(), now=at()).trace_id)["energy"]
        engine.configure("closure.e_max", 1.2 * cost)
        breaches = events_of(engine, "BUDGET_BREACH")
        later = [engine.offer(worded(surface="SILENT"), now=at(hours=hours)) for hours in (1, 2, 24)]
        assert [source(engine, decision) for decision in later] == ["template", "template", "llm"]
        assert [breach["reason"] for breach in breaches] == ["e_max"]


@on_linux
def test_other_threads_decide_while_the_model_writes_and_can_cancel_it(own_copy):
    with replaying({"model.path": own_copy, "model.threads": 1}) as engine, ThreadPoolExecutor() as pool:
        slow = pool.submit(engine.offer, worded(LONG), now=at())
        wait_until(lambda: is_loaded(own_copy))  # which needs the GIL
        assert engine.offer(idea("OTHER", surface="SILENT"), now=at()).card  # and this the engine's lock
        assert not slow.done()
        engine.stop()
        assert source(engine, slow.result()) == "template"
        assert source(engine, engine.offer(worded(), now=at(days=1))) == "llm"


@on_linux
def test_a_choice_that_changes_meanwhile_leaves_the_words_unused_but_paid_for(own_copy):
    with replaying({"model.path": own_copy, "model.threads": 1}) as engine, ThreadPoolExecutor() as pool:
        slow = pool.submit(engine.offer, worded(LONG), now=at())
        wait_until(lambda: is_loaded(own_copy))
        assert engine.offer(idea("OTHER", value=0.99), now=at()).card
        assert (slow.result().card, slow.result().reason_code) == (None, "window_cap")
        assert {(trace["rationale_source"], trace["energy"]) for trace in engine.traces()} == {("template", 0)}
        assert engine.energy.meter(now=at())[-1]["E_session"] > 0
        assert engine.budget(now=at()).tokens == 2
        assert engine.audit.verify().ok


@on_linux
def test_closing_mid_rationale_commits_nothing(own_copy, home):
    with replaying({"model.path": own_copy, "model.threads": 1}, home=home) as engine, ThreadPoolExecutor() as pool:
        slow = pool.submit(engine.offer, worded(LONG), now=at())
        wait_until(lambda: is_loaded(own_copy))
        engine.close()
        with pytest.raises(aura.StoreError, match="closed"):
            slow.result()
    wait_until(lambda: not is_loaded(own_copy))
    assert values("--home", home, "traces") == []


@on_linux
def test_the_model_is_loaded_on_first_use_and_unloaded_when_idle(own_copy):
    with replaying({"model.path": own_copy}) as engine:
        engine.offer(idea(), now=at())
        assert not is_loaded(own_copy)
        engine.offer(worded(), now=at(days=1))
        assert is_loaded(own_copy)
        engine.configure("model.idle_s", 0)
        assert source(engine, engine.offer(worded(), now=at(days=2))) == "llm"
        wait_until(lambda: not is_loaded(own_copy))


@on_linux
def test_a_file_that_is_cut_short_while_in_use_costs_only_the_rationale(own_copy):
    with replaying({"model.path": own_copy, "model.threads": 1}) as engine, ThreadPoolExecutor() as pool:
        failures = events_of(engine, "model_failed")
        loading = pool.submit(engine.offer, worded(), now=at())
        wait_until(lambda: is_loaded(own_copy))
        os.truncate(own_copy, 1000)
        assert loading.result().card
        assert source(engine, engine.offer(worded(), now=at(days=1))) == "template"
        assert "truncated" in failures[-1]["error"]
