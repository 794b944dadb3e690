"""The five labels."""

from typing import Literal, get_args

Label = Literal["ACTIONABLE", "SOCIAL", "BROADCAST", "TRANSACTIONAL", "SPAM"]
LABELS: tuple[Label, ...] = get_args(Label)
