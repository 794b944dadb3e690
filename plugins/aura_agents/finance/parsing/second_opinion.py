"""Asks the language model about a bank's message that the parser could neither take nor rule out."""

from collections.abc import Sequence

from aura_agents.finance.money import Direction, Figure
from aura_agents.finance.report import Fill

_INSTRUCTION = "Read this message from a bank. Say whether it reports a payment that has already taken place."
_DONE = "payment completed"
_SHAPE = {
    "kind": [_DONE, "payment due later", "payment failed", "offer", "notice"],
    "direction": ["debit", "credit"],
    "amount": "number",
}


def payment_in(text: str, amounts: Sequence[Figure], fill: Fill) -> tuple[Figure, Direction] | None:
    """The model's word counts only for one of `amounts`, which stand in the text."""
    answer = fill(_INSTRUCTION, text, _SHAPE)
    if not answer or answer["kind"] != _DONE:
        return None
    return next(((figure, answer["direction"]) for figure in amounts if float(figure.value) == answer["amount"]), None)
