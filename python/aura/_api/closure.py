"""How a loop or a turn came out."""

from typing import Literal

from msgspec import Struct

State = Literal["HOLD", "TEST", "OPTIONS", "DECIDE", "EXIT"]


class Outcome(Struct, frozen=True, kw_only=True):
    """`reason` names what cut the work short, if anything did. `summary` is ready to show, or to give to a model."""

    state: State
    reason: str | None
    summary: str
    key_points: tuple[str, ...]
    trade_offs: tuple[str, ...]
    open_questions: tuple[str, ...]
    options: tuple[str, ...]
    cycles: int
    energy: float
