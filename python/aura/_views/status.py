"""What `aura status` says."""

from datetime import datetime

from msgspec import Struct

from aura._api.review import Checkup
from aura._api.types import Card


class Status(Struct, frozen=True, kw_only=True):
    """`snoozes` has each one's end by its kind, or by `*`."""

    pending: list[Card]
    next_deadline: datetime | None
    agents: list[str]
    tz: str
    memory_paused: bool
    shadow: bool
    snoozes: dict[str, datetime]
    model: str | None
    healthy: bool
    health: Checkup
    store: str
