"""What one message or statement row says about money."""

from decimal import Decimal
from typing import Literal

from msgspec import Struct

from aura_agents.finance.money import Direction

# A plain "card" is a credit card, or one that nothing ties to an account.
Instrument = Literal["account", "debit_card", "card", "wallet"]


class Report(Struct, frozen=True, kw_only=True):
    """A notice that gives only a balance has no `direction`, and an `amount` of 0."""

    amount: Decimal
    currency: str
    direction: Direction | None
    merchant: str | None = None
    account_last4: str | None = None
    instrument: Instrument | None = None
    balance: Decimal | None = None
    balance_currency: str | None = None  # where it is not `currency`, as after a purchase abroad
    reference: str | None = None
    is_of_yesterday: bool = False
