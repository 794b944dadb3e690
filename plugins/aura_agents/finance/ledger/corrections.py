"""The categories that the person has chosen for merchants."""

import msgspec

import aura
from aura_agents.finance.ledger import categories, merchants, payments
from aura_agents.finance.ledger.payments import Entry


def load(ctx: aura.Context) -> dict[str, str]:
    """Categories by merchant key. If working state was erased, the payments that remain give them back."""
    chosen = ctx.load("corrections", dict[str, str])
    if chosen is None:
        chosen = {
            entry.corrected_as: entry.category for entry in payments.entries(None, None, ctx) if entry.corrected_as
        }
        ctx.save("corrections", chosen)
    return chosen


def category_of(merchant: str, chosen: dict[str, str]) -> str:
    key = _key_for(merchant, chosen)
    return chosen[key] if key else categories.category_of(merchant)


def applied(entry: Entry, chosen: dict[str, str]) -> Entry:
    key = _key_for(entry.merchant, chosen) if chosen and entry.merchant else None
    return msgspec.structs.replace(entry, category=chosen[key], corrected_as=key) if key else entry


def learn(merchant: str, category: str, ctx: aura.Context) -> int:
    """Returns how many stored payments changed category."""
    chosen = load(ctx) | {merchants.keys(merchant)[0]: category}
    ctx.save("corrections", chosen)
    changed = 0
    for entry in payments.entries(None, None, ctx):
        if (corrected := applied(entry, chosen)) != entry:
            payments.remember(corrected, ctx)
            changed += corrected.category != entry.category
    return changed


def _key_for(merchant: str, chosen: dict[str, str]) -> str | None:
    return next((key for key in merchants.keys(merchant) if key in chosen), None)
