"""The alert parser, on messages that it was not tuned on."""

import csv
import json
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from pathlib import Path
from statistics import fmean
from typing import Any

from aura_agents.finance.agent import FinanceAgent
from evaluation.figure import Figure

_Parser = Callable[[str, str], dict[str, Any] | None]

SET_ASIDE = Path(__file__).parents[1] / "tests" / "data" / "bank-sms-set-aside.jsonl"
_FIRST_SUM = re.compile(r"(?:rs|inr|₹)[.: ]*(\d[\d,]*(?:\.\d+)?)", re.IGNORECASE)
_FIRST_VERB = re.compile(r"\b(?:(debited|spent|paid|sent|withdrawn)|credited|received|deposited)\b", re.IGNORECASE)


def _keywords(text: str, sender: str) -> dict[str, Any] | None:
    """The baseline: the first sum in rupees, and the first verb of payment."""
    amount, verb = _FIRST_SUM.search(text), _FIRST_VERB.search(text)
    if not (amount and verb):
        return None
    value = Decimal(amount[1].replace(",", ""))
    return {"amount": f"{value:.2f}", "currency": "INR", "direction": "debit" if verb[1] else "credit"}


def figures(data: Path) -> Iterable[Figure]:
    parse = FinanceAgent().parse_sms
    samples = [json.loads(line) for line in SET_ASIDE.read_text("utf-8").splitlines()]
    payments = [sample for sample in samples if sample["is_transaction"]]
    look_alikes = [sample for sample in samples if not sample["is_transaction"]]
    yield Figure(
        name=f"Amount and direction right, of {len(payments)} set-aside alerts",
        value=_share_right(parse, payments, "amount", "currency", "direction"),
        baseline=_share_right(_keywords, payments, "amount", "currency", "direction"),
        baseline_name="keywords",
        at_least=0.97,
    )
    yield Figure(
        name=f"Taken for payments, of {len(look_alikes)} set-aside look-alikes",
        value=_share_taken(parse, look_alikes),
        baseline=_share_taken(_keywords, look_alikes),
        baseline_name="keywords",
        at_most=0.03,
    )
    for field, name in (("account_last4", "Account"), ("balance", "Balance"), ("merchant", "Merchant")):
        yield Figure(name=f"{name} right, of the same alerts", value=_share_right(parse, payments, field))
    with (data / "india-sms-spam.csv").open(encoding="utf-8", errors="replace", newline="") as file:
        texts = [row["Msg"] for row in csv.DictReader(file)]
    yield Figure(
        name=f"Taken for payments, of {len(texts):,} real chats and promotions",
        value=sum(parse(text, "") is not None for text in texts),
        baseline=sum(_keywords(text, "") is not None for text in texts),
        baseline_name="keywords",
    )


def _share_right(parse: _Parser, samples: list[dict[str, Any]], *fields: str) -> float:
    def is_right(sample: dict[str, Any]) -> bool:
        found = parse(sample["body"], sample["sender"])
        return found is not None and all(str(found[field]) == str(sample[field]) for field in fields)

    return fmean(map(is_right, samples))


def _share_taken(parse: _Parser, samples: list[dict[str, Any]]) -> float:
    return fmean(parse(sample["body"], sample["sender"]) is not None for sample in samples)
