"""A linear model over named features. `python -m evaluation.emergencies.train` writes its weights."""

from functools import cache
from pathlib import Path

from aura_agents.comms.emergencies.features import Evidence

WEIGHTS_FILE = Path(__file__).with_name("weights.tsv")
BIAS = "bias"


@cache
def shipped_weights() -> dict[str, float]:
    rows = (line.split("\t") for line in WEIGHTS_FILE.read_text("utf-8").splitlines())
    return {name: float(weight) for name, weight in rows}


def log_odds(evidence: Evidence, weights: dict[str, float]) -> float:
    meaning = sum([weights.get(name, 0) for name in evidence.meaning])
    wording = evidence.damping * sum([weights.get(name, 0) for name in evidence.wording])
    return weights[BIAS] + meaning + wording
