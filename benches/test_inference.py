"""Inference against a native build of llama.cpp, on the same files. It runs only with the `reference` extra.

It pulls SmolLM2-360M, unless AURA_BENCH_GGUF lists other files, separated as in PATH.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

pytest.importorskip("llama_cpp", reason="needs the `reference` extra")

import numpy as np
from threadpoolctl import threadpool_limits

import random_lora
import random_models
from aura import _native
from aura._models import download
from llama_reference import Reference, quantize
from workloads import KEY, WITH_PEAK_MEMORY

THREADS, PROMPT_TOKENS, NEW_TOKENS, ROUNDS = 2, 256, 48, 3
GIVEN = {Path(path).stem: Path(path) for path in os.environ.get("AURA_BENCH_GGUF", "").split(os.pathsep) if path}
TEXT = Path(__file__).with_name("fixed_text.txt").read_text()
QUANTIZATIONS = ["F16", "BF16", "Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "IQ4_NL", "IQ4_XS"]
K_QUANTS = ["Q2_K", "Q3_K_M", "Q4_K_M", "Q5_K_M", "Q6_K"]


def aura(home, *arguments):
    """The command's lines of JSON, and its peak memory in MB."""
    command = [sys.executable, "-c", WITH_PEAK_MEMORY, "--home", home, "--json", *map(str, arguments)]
    *lines, peak_kib = subprocess.check_output(command, env=os.environ | {"AURA_KEY": KEY.hex()}).splitlines()
    return [json.loads(line) for line in lines], int(peak_kib) * 1024 / 1e6


@pytest.fixture(scope="module", params=GIVEN or ["Q8_0", "Q4_0", "Q4_K_M"])
def model(request, tmp_path_factory):
    if GIVEN:
        return GIVEN[request.param]
    home, own = tmp_path_factory.mktemp("model"), request.param not in K_QUANTS
    aura(home, "model", "pull", "smollm2-360m", "--quant", request.param if own else "Q8_0")
    [pulled] = home.glob("models/*.gguf")
    return pulled if own else quantize(pulled, home / "k-quant.gguf", request.param)


def bytes_read_each_second(size):
    """The best that NumPy's BLAS does on a matrix of that size, where memory is what it waits for."""
    matrix, seconds = np.ones((size // 4 // 4096, 4096), np.float32), []
    with threadpool_limits(THREADS):
        for _ in range(10):
            started = time.perf_counter()
            matrix @ matrix[0]
            seconds.append(time.perf_counter() - started)
    return matrix.nbytes / min(seconds)


def test_speed(model, tmp_path, show):
    """Turn about. llama.cpp runs with and without flash attention, and its better figure counts."""
    options = ["--threads", THREADS, "--prompt-tokens", PROMPT_TOKENS, "--new-tokens", NEW_TOKENS]
    runs = {"own": [], True: [], False: []}
    with closing(Reference(model, THREADS)) as reference:
        for _ in range(ROUNDS):
            [speed], _ = aura(tmp_path, "model", "bench", model, *options)
            runs["own"].append((speed["prefill_tokens_per_s"], speed["decode_tokens_per_s"]))
            for flash in (True, False):
                runs[flash].append(reference.bench(PROMPT_TOKENS, NEW_TOKENS, flash=flash))
    limit = bytes_read_each_second(model.stat().st_size) / model.stat().st_size

    ratios = []
    for index, (stage, note) in enumerate([("prefill", ""), ("decode", f"; memory allows {limit:.0f}")]):
        own, *theirs = (statistics.median(run[index] for run in each) for each in runs.values())
        ratios.append(own / max(theirs))
        show(f"{own:7.1f} / {max(theirs):7.1f} {stage} tokens/s = {ratios[-1]:.2f} (at least 1.0{note})")
    assert min(ratios) >= 1


def test_peak_memory(model, tmp_path, report):
    """Of the whole process, in the benchmark and in the demo."""
    _, benchmark_mb = aura(tmp_path, "model", "bench", model, "--threads", THREADS)
    aura(tmp_path, "model", "use", model)
    _, demo_mb = aura(tmp_path, "demo")
    file_mb = model.stat().st_size / 1e6
    assert demo_mb > file_mb / 2, "the demo did not load the model"
    report(max(benchmark_mb, demo_mb) - file_mb, 200, "MB above the file's size", at_most=1)


def compare_perplexity(path, tokens_for, show, *, within):
    with closing(Reference(path, THREADS)) as reference:
        tokens = tokens_for(reference)
        own, theirs = _native.perplexity(path, tokens), reference.perplexity(tokens)
    show(f"{own:7.2f} / {theirs:7.2f} over {len(tokens)} tokens = {own / theirs:.5f} (within {within:.2%})")
    assert own == pytest.approx(theirs, rel=within)


def random_tokens(count):
    return lambda reference: random.Random(1).choices(range(reference.vocabulary_size), k=count)


def test_perplexity(model, show):
    compare_perplexity(model, lambda reference: reference.tokenize(TEXT), show, within=0.02)


def test_adapter(tmp_path, show):
    """Aura applies a LoRA to SmolLM2-135M, and llama.cpp runs weights that it was merged into."""
    source = download.download(download.find("smollm2-135m").repo, show_progress=False)
    adapter, merged = random_lora.write(source, tmp_path)
    base, merged = (download.install(at, at.name, "Q8_0", tmp_path, lambda *_: None) for at in (source, merged))
    with closing(Reference(merged, THREADS)) as reference:
        tokens = reference.tokenize(TEXT)
        theirs = reference.perplexity(tokens)
    own, without = _native.perplexity(base, tokens, adapter), _native.perplexity(base, tokens)
    show(f"{own:7.2f} / {theirs:7.2f} merged = {own / theirs:.5f} (within 2%; {without:.2f} with no adapter)")
    assert own == pytest.approx(theirs, rel=0.02)
    assert theirs > 1.2 * without, "the adapter does too little to tell"


@pytest.mark.parametrize("count", [random_models.SHORT_CONTEXT - 99, random_models.SHORT_CONTEXT + 99])
@pytest.mark.parametrize("family", ["llama", "phi3", "gemma", "gemma2", "gemma3"])
def test_family(family, count, tmp_path, show):
    """Unquantized, so that the two should agree closely."""
    path = random_models.write(tmp_path / "model.gguf", family)
    compare_perplexity(path, random_tokens(count), show, within=0.0002)


@pytest.mark.parametrize("kind", QUANTIZATIONS + K_QUANTS)
def test_quantization(kind, tmp_path, show):
    path = quantize(random_models.write(tmp_path / "plain.gguf", "llama"), tmp_path / "model.gguf", kind)
    compare_perplexity(path, random_tokens(500), show, within=0.02)
