"""What one message or statement row says about money."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

from aura_agents.finance.money import Direction

# A plain "card" is a credit card, or one that nothing ties to an account. A loan or a deposit is "locked".
Instrument = Literal["account", "debit_card", "card", "wallet", "locked"]
# `Context.fill`
Fill = Callable[[str, str, Mapping[str, object]], dict[str, Any] | None]


class Report(Struct, frozen=True, kw_only=True):
    """There is no `direction` in a balance alone, whose `amount` is 0, or in a card's word that its bill was paid."""

    amount: Decimal
    currency: str
    direction: Direction | None
    merchant: str | None = None
    category: str | None = None  # where the message tells, whatever the merchant is called
    is_refund: bool = False
    account_last4: str | None = None
    other_last4: str | None = None
    instrument: Instrument | None = None
    balance: Decimal | None = None
    balance_currency: str | None = None  # where it is not `currency`, as after a purchase abroad
    reference: str | None = None
    is_of_yesterday: bool = False
