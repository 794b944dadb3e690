"""What `engine.training` returns."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

ModelKind = Literal["encoder", "language"]
Reason = Literal[
    "better",
    "not_better",
    "worse_in_general",
    "too_few",
    "nothing_new",
    "stopped",
    "over_budget",
    "put_off",
    "overtaken",
]


class Trained(Struct, frozen=True, kw_only=True):
    """How a training ended. Of its `examples`, the newest were `held_out`.

    `score` is the new adapter's area under the ROC curve on those, and `general` on the agent's general set. Each
    `_before` is the figure to beat, or None if there was no adapter yet.
    """

    agent: str
    ts: datetime
    promoted: bool
    reason: Reason
    examples: int
    held_out: int
    score: float | None
    score_before: float | None
    general: float | None
    general_before: float | None


class KeptExample(Struct, frozen=True, kw_only=True):
    """A message whose text the person has had stored, at `ts`."""

    id: int
    agent: str
    ts: datetime
    labels: dict[str, bool]
    text: str


class TrainingStatus(Struct, frozen=True, kw_only=True):
    """One trainable agent. `adapters` has the one in use, and then those that it can be rolled back to.

    `due` says that the cycle has enough to run on, and `put_off` why it may not. `progress` is from 0 to 1 while this
    engine trains it. `has_model` says whether the `model` that it trains on is in use, and `is_adapted` that the
    newest adapter fits that model and the agent's labels.
    """

    agent: str
    labels: dict[str, str] = {}
    model: ModelKind
    has_model: bool
    is_adapted: bool
    kept: int
    adapters: tuple[Trained, ...]
    last: Trained | None
    due: bool
    put_off: Literal["care_cooloff", "eco_deferred", "e_max"] | None
    progress: float | None = None

    @property
    def pull_command(self) -> str:
        """The command that gets its model."""
        return "aura model pull minilm" if self.model == "encoder" else "aura model pull"


class ExampleOffer(Struct, frozen=True, kw_only=True):
    """What Edit can keep of a card: its agent's labels, and the message's words if this process still has them."""

    agent: str
    labels: dict[str, str]
    text: str | None
