"""The schema.org Order that a shop may put in its mail, which says what was paid in any language."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from aura_agents.finance import money
from aura_agents.finance.parsing.patterns import regex
from aura_agents.finance.report import Report

_LONGEST_NAME = 60
_PRICE = regex(r"\d{1,14}(?:\.\d{1,3})?")
_CURRENCY = regex(r"[A-Z]{3}")
# Later mails repeat the order with its new status.
_JUST_PLACED = ("", "OrderProcessing", "Processing")


def placed(things: Sequence[Mapping[str, Any]]) -> Report | None:
    """The first order that is newly placed, owes nothing and has a price."""
    for thing in things:
        if _term(thing.get("@type")) != "Order" or _term(thing.get("orderStatus")) not in _JUST_PLACED:
            continue
        price, currency = str(thing.get("price")), str(thing.get("priceCurrency"))
        is_owed = "paymentDueDate" in thing or _term(_name(thing.get("paymentMethod"))) == "COD"
        if _PRICE.fullmatch(price) and _CURRENCY.fullmatch(currency) and Decimal(price) and not is_owed:
            return Report(
                amount=money.exact(Decimal(price)),
                currency=currency,
                direction="debit",
                merchant=_name(thing.get("seller") or thing.get("merchant"))[:_LONGEST_NAME] or None,
                reference=str(thing.get("orderNumber") or "")[:_LONGEST_NAME].upper() or None,
            )
    return None


def _term(value: object) -> str:
    """A term may be given as its address."""
    return re.split("[/#]", str(value or ""))[-1]


def _name(value: object) -> str:
    name = value.get("name") if isinstance(value, Mapping) else value
    return money.plain_text(name[:_LONGEST_NAME]).replace("\n", " ") if isinstance(name, str) else ""
