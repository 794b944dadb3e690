"""The alert parser, on messages that it was not tuned on."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import Any

from aura_agents.finance.agent import FinanceAgent
from evaluation.figure import Figure

_SET_ASIDE = Path(__file__).parents[1] / "tests" / "data" / "bank-sms-set-aside.jsonl"
_BASELINE = "transaction-sms-parser 3.3.0, quoted, on bank-sms.jsonl"

_parse = FinanceAgent().parse_sms


def figures(data: Path) -> Iterable[Figure]:
    samples = [json.loads(line) for line in _SET_ASIDE.read_text("utf-8").splitlines()]
    payments = [sample for sample in samples if sample["is_transaction"]]
    look_alikes = [sample for sample in samples if not sample["is_transaction"]]
    yield Figure(
        name=f"Amount and direction right, of {len(payments)} set-aside alerts",
        value=_share_right(payments, "amount", "currency", "direction"),
        baseline=0.72,
        baseline_name=_BASELINE,
        at_least=0.97,
    )
    yield Figure(
        name=f"Taken for payments, of {len(look_alikes)} set-aside look-alikes",
        value=fmean(_parse(sample["body"], sample["sender"]) is not None for sample in look_alikes),
        baseline=0.55,
        baseline_name=_BASELINE,
        at_most=0.03,
    )
    for field, name in (("account_last4", "Account"), ("balance", "Balance"), ("merchant", "Merchant")):
        yield Figure(name=f"{name} right, of the same alerts", value=_share_right(payments, field))
    with (data / "india-sms-spam.csv").open(encoding="utf-8", errors="replace", newline="") as file:
        texts = [row["Msg"] for row in csv.DictReader(file)]
    yield Figure(name=f"Read as payments, of {len(texts):,} real SMS", value=sum(bool(_parse(text)) for text in texts))


def _share_right(samples: list[dict[str, Any]], *fields: str) -> float:
    def is_right(sample: dict[str, Any]) -> bool:
        found = _parse(sample["body"], sample["sender"])
        return found is not None and all(str(found[field]) == str(sample[field]) for field in fields)

    return fmean(map(is_right, samples))
