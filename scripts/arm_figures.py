"""The figures that `scripts/arm` prints: how near Arm's results are to x86-64's, and what each kernel executes."""

import json
import math
import sys
from collections import defaultdict
from pathlib import Path

from aura import _native

TEXTS = ["Can you send the slides by five?", "The dentist moved your appointment to Thursday morning.", "lol"]
# Any vocabulary has these. Repeating them gives the model something to predict.
LLM_TOKENS = [*range(1000, 1004)] * 8


def results(model: str, encoder: str) -> tuple[float, list[list[float]]]:
    return _native.perplexity(Path(model), LLM_TOKENS), _native.Encoder(Path(encoder)).embed(TEXTS)


def save(model: str, encoder: str) -> None:
    json.dump(results(model, encoder), sys.stdout)


def compare(model: str, encoder: str) -> None:
    """Holds this CPU's results to the saved ones, which come on stdin."""
    (saved, saved_vectors), (perplexity, vectors) = json.load(sys.stdin), results(model, encoder)
    cosine = min(1 - math.dist(a, b) ** 2 / 2 for a, b in zip(saved_vectors, vectors, strict=True))
    print(f"perplexity {perplexity:.2f} against {saved:.2f} on x86-64, and a least cosine of {cosine:.4f}")
    # Each CPU rounds the encoder in its own way, to a cosine of about 0.99 with the unrounded model at worst.
    if not (math.isclose(perplexity, saved, rel_tol=0.05) and cosine >= 0.98):
        sys.exit("the results differ too much")


def count() -> None:
    """Reads qemu's log, which lists a block's instructions once, and then gives its address each time that it runs."""
    sizes: dict[int, int] = {}
    jobs: dict[str, dict[str, int]] = defaultdict(dict)
    block = total = 0
    for line in sys.stdin:
        if line.startswith("Trace"):
            total += sizes[int(line.split("/")[1], 16)]
        elif line.startswith("IN:"):
            block = 0
        elif line.startswith("0x"):
            if not block:
                block = int(line.split(":")[0], 16)
                sizes[block] = 0
            sizes[block] += 1
        elif line.startswith("begin"):
            total = 0
        elif line.startswith("end "):
            _, path, job = line.split()
            jobs[job][path] = total
    print(f"{'Instructions':12} {'ours':>9} {'general':>9}  ratio")
    for job, counts in jobs.items() or sys.exit("no job ran"):
        print(f"{job:12} {counts['simd']:9} {counts['general']:9} {counts['simd'] / counts['general']:6.2f}")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
