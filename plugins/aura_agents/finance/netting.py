"""Which debits are spending."""

from collections.abc import Sequence

from aura_agents.finance.categories import CARD_BILL
from aura_agents.finance.ledger import Entry


def spends(entries: Sequence[Entry]) -> list[Entry]:
    """Not a card's bill, whose purchases were counted, nor a debit that came back or went to an own account."""
    back = {(entry.reference, entry.amount) for entry in entries if entry.direction == "credit" and entry.reference}
    debits = [entry for entry in entries if entry.direction == "debit" and entry.category != CARD_BILL]
    return [entry for entry in debits if (entry.reference, entry.amount) not in back]
