"""One measured figure, beside its baseline and its target."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Figure:
    """`baseline` is measured in the same run unless `baseline_name` says that it is quoted."""

    name: str
    value: float
    baseline: float | None = None
    baseline_name: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def is_met(self) -> bool:
        too_low = self.at_least is not None and not self.value >= self.at_least
        too_high = self.at_most is not None and not self.value <= self.at_most
        return not (too_low or too_high)

    @property
    def target(self) -> str:
        bounds = (("at least", self.at_least), ("at most", self.at_most))
        return " and ".join(f"{word} {bound:g}" for word, bound in bounds if bound is not None)
