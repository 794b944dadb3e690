"""The program as a whole: its options, streams and endings."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import pytest

from aura.cli import main

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and pseudo-terminals")
COMMANDS = [(name,) for name in main.list_commands(None)]
COMMANDS += [(name, inner) for (name,) in COMMANDS for inner in getattr(main.get_command(None, name), "commands", ())]


def test_version(run):
    assert run("--version").out == f"aura {version('aura-engine')}\n"


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_every_command_takes_the_global_options(run, command):
    shown = run(*command, "--help", charset="ascii").out
    assert all(option in shown for option in ("--home", "--tz", "--json"))


def test_an_option_after_the_command_wins(run, tmp_path):
    status = run("--json", "--home", tmp_path / "a", "status", "--home", tmp_path / "b").value
    assert Path(status["store"]).parent.name == "b"
    assert not (tmp_path / "a").exists()


def test_the_librarys_warnings_go_to_stderr(in_home):
    shown = in_home("status", "--json", env={"AURA_KEY": None})
    assert shown.value["tokens"] == 3
    assert shown.err.count("No OS keyring") == 1


def test_a_home_that_cannot_be_made_is_one_message(run, tmp_path):
    (tmp_path / "file").touch()
    shown = run("--home", tmp_path / "file" / "home", "status", code=2)
    assert shown.err.startswith("Error: ")
    assert shown.err.count("\n") == 1


def test_json_commands_do_not_import_rich(home):
    script = "import sys; from aura.cli import main; main(standalone_mode=False); sys.exit('rich' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, "--home", home, "status", "--json"], capture_output=True)
    assert (done.returncode, json.loads(done.stdout)["tokens"]) == (0, 3)


@pytest.mark.parametrize("args", [("offer", "K", "title"), ("resolve", "title"), ("--help",)], ids=" ".join)
def test_a_scripts_commands_load_no_plugin_and_no_heavy_library(home, args):
    heavy = {"rich", "pluggy", "importlib.metadata", "aura_agents"}
    script = f"import sys; from aura.cli import main; main(standalone_mode=False); print({heavy} & sys.modules.keys())"
    done = subprocess.run([sys.executable, "-c", script, "--home", home, *args], capture_output=True, text=True)
    assert done.stdout.endswith("\nset()\n")


def test_help_lists_each_command_once_under_its_task(run):
    shown = run("--help").out
    listed = [line.split()[0] for line in shown[shown.index("Try it:") :].splitlines() if line.startswith("  ")]
    assert listed == main.list_commands(None)
    assert "\nLook after your data:\n  memory " in shown
    assert (run("help").out, run("help", "memory", "list").out) == (shown, run("memory", "list", "--help").out)
    assert "'offer'" in run("ofer", code=2).err


@pytest.mark.parametrize("args", [("status",), ("status", "--json")], ids=" ".join)
def test_a_closed_pipe_is_quiet(spawn, args):
    reading, writing = os.pipe()
    os.close(reading)
    process = spawn(*args, stdout=writing)
    os.close(writing)
    assert (process.communicate()[1], process.returncode) == (b"", 141)


def test_closed_streams_count_as_empty(monkeypatch):
    for name in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, name, None)
    assert main(["replay", "-"], standalone_mode=False) == 2
    assert main(["status"], standalone_mode=False) is None
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        stream.close()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_one_message_and_the_card_stays_pending(spawn, run):
    with Path("/dev/full").open("w") as full:
        process = spawn("offer", "K", "title", "--value", 1, stdout=full)
    assert (process.communicate()[1], process.returncode) == (b"Error: No space left on device\n", 2)
    assert len(run("status", "--json").value["pending"]) == 1


@posix_only
def test_each_answer_is_flushed_and_ctrl_c_is_quiet(spawn):
    process = spawn("call", "comms.classify", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    process.stdin.write(b'{"text": "hello"}\n')
    process.stdin.flush()
    assert "label" in json.loads(process.stdout.readline())
    process.send_signal(signal.SIGINT)
    assert (process.wait(), process.stderr.read()) == (130, b"")


@posix_only
def test_the_progress_bar_is_only_on_a_terminal_and_is_erased(spawn, run, events_file, proposal):
    path = events_file(proposal())
    ours, theirs = os.openpty()
    process = spawn("replay", path, "--json", stderr=theirs)
    os.close(theirs)
    drawn = b""
    with suppress(OSError):  # Linux ends a pseudo-terminal with EIO
        while chunk := os.read(ours, 4096):
            drawn += chunk
    os.close(ours)
    piped = run("replay", path, "--json")
    assert process.communicate()[0].decode() == piped.out
    assert b"Replaying" in drawn
    assert drawn.endswith(b" \r")
    assert "Replaying" not in piped.err


def test_a_misspelt_connector_is_answered_with_those_that_there_are(run, home):
    refusal = run("--home", home, "connect", "nfty", "http://127.0.0.1:1", code=2).err
    assert "No such command 'nfty'" in refusal
    assert "ntfy" in refusal


def test_only_a_rule_with_a_subject_gets_the_hint_about_the_encoder(in_home):
    assert "encoder" in in_home("rules", "add", "never about golf").err
    assert in_home("rules", "add", "kind=NEEDS_YOU").err == ""
