"""`aura model`, the `model.*` settings, and the model's row in `aura bench`."""

import os
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import aura
from aura._models import download
from aura.cli import timings
from aura.cli.commands import bench
from model_support import command, values


def pull_from(port, home, name="gemma-2b"):
    """In a process of its own, since the hub's client reads its address once."""
    unset = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
    env = unset | {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(home / "hub"), "HF_HUB_OFFLINE": "0"}
    arguments = [sys.executable, "-m", "aura", "--home", home, "model", "pull", name]
    done = subprocess.run(arguments, env=env, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert not (home / "models").exists()
    return done.stderr


def test_pull_quantizes_into_the_home_and_uses_the_result(smol_source, minilm, home, monkeypatch):
    monkeypatch.setattr(download, "download", lambda repo, **_: minilm if "Mini" in repo else smol_source)
    command("--home", home, "model", "pull", "SmolLM2-135M-Instruct", "--quant", "q4_0")
    for _ in range(2):
        command("--home", home, "model", "pull", "minilm")
    [listing] = values("--home", home, "model", "list")
    places = [home / "models" / name for name in ("SmolLM2-135M-Instruct-Q4_0.gguf", "all-MiniLM-L6-v2")]
    assert ([listing["path"], listing["embeddings"]], listing["errors"]) == (list(map(str, places)), [])
    assert sorted((home / "models").iterdir()) == places
    command("--home", home, "model", "off")
    [listing] = values("--home", home, "model", "list")
    assert (listing["path"], listing["embeddings"], all(map(Path.exists, places))) == (None, None, True)
    shutil.rmtree(home / "models")


def test_an_interrupted_conversion_leaves_no_file(smol_source, tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        download.install(smol_source, "smol", "Q8_0", tmp_path, interrupt)
    assert list(tmp_path.iterdir()) == []


def test_pull_says_when_the_hub_is_out_of_reach(home):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "cannot reach Hugging Face" in pull_from(deaf.getsockname()[1], home)


@pytest.mark.parametrize(
    ("status", "code", "cause"), [(403, "GatedRepo", "is gated"), (404, "RepoNotFound", "no model"), (403, "", "403")]
)
def test_pull_says_why_the_hub_refused(home, status, code, cause):
    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.send_header("X-Error-Code", code)
            self.end_headers()

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever).start()
        try:
            assert cause in pull_from(hub.server_port, home)
        finally:
            hub.shutdown()


def test_pull_names_the_models_that_it_knows_and_the_extra_that_it_needs(home, monkeypatch):
    assert "Phi-3-mini-4k-instruct" in command("--home", home, "model", "pull", "gpt", code=2).stderr
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert "pip install '.[models]'" in command("--home", home, "model", "pull", code=2).stderr


def test_listing_makes_no_store(home):
    assert "SmolLM2-360M-Instruct" in command("--home", home, "model", "list").stdout
    assert not home.exists()


def test_bench_prints_both_speeds(smol):
    [speed] = values("model", "bench", smol, "--threads", 1, "--prompt-tokens", 16, "--new-tokens", 2)
    assert min(speed["prefill_tokens_per_s"], speed["decode_tokens_per_s"]) > 0
    assert (speed["threads"], speed["prompt_tokens"], speed["new_tokens"]) == (1, 16, 2)
    assert "context" in command("model", "bench", smol, "--prompt-tokens", 100_000, code=2).stderr
    assert "not a GGUF" in command("model", "bench", __file__, code=2).stderr


@pytest.mark.usefixtures("patient")
def test_aura_bench_times_the_group_chat_and_takes_a_template_for_a_miss(tmp_path, monkeypatch):
    monkeypatch.setattr(bench, "_WORDED_CARDS", 2)
    samples = timings.Samples()
    bench._measure_model(samples, {"model.path": str(tmp_path / "gone.gguf")}, tmp_path)
    [row] = samples.rows()
    assert (row.name, row.samples, row.target_ms, row.ok) == ("signal to card", 2, {"p95": 3000}, False)
    assert "template" in row.problem


def test_paths_are_stored_whole(engine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for given, stored in [
        ("a.gguf", str(tmp_path / "a.gguf")),
        ("~/a.gguf", str(Path.home() / "a.gguf")),
        ("off", None),
    ]:
        engine.configure("model.path", given)
        assert engine.settings()["model.path"] == stored


@pytest.mark.parametrize(
    ("key", "value"), [("model.size", 1), ("model.adapter.", "x"), ("model.threads", 0), ("model.path", 7)]
)
def test_a_bad_setting_is_refused_by_name(engine, key, value):
    with pytest.raises(aura.InputError, match=key):
        engine.configure(key, value)
