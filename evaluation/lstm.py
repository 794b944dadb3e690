"""A small LSTM that forecasts the month-end balance, trained on the account's own past. It is measured, not shipped."""

from collections.abc import Sequence
from datetime import date

import numpy as np
from numpy.typing import NDArray

from aura_agents.finance.insights.forecast import month_end
from evaluation.forecast_accounts import Account

Array = NDArray[np.float64]

_STEPS = 35  # days that it reads: enough to see last month's pay and bills
_HIDDEN = 12
_FEATURES = 8
_BATCH = 64
_FIRST_UPDATES = 400
_MONTHLY_UPDATES = 40
_RATE = 0.005
_DECAY = 0.05
_SEEDS = (0, 1, 2)


class Network:
    """One LSTM layer and a linear output, fitted by AdamW to the absolute error."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.gates = self.rng.normal(0, 0.2, (_FEATURES + _HIDDEN, 4 * _HIDDEN))
        self.gates[_FEATURES - 1, _HIDDEN : 2 * _HIDDEN] = 1  # the last feature is the bias: begin by remembering
        self.output = self.rng.normal(0, 0.2, _HIDDEN)
        self._moments = [np.zeros((2, *weights.shape)) for weights in (self.gates, self.output)]
        self._updates = 0

    def predict(self, windows: Array) -> Array:
        return self._run(windows)[0] @ self.output

    def gradients(self, windows: Array, targets: Array) -> tuple[Array, Array]:
        hidden, tape = self._run(windows)
        slope = np.sign(hidden @ self.output - targets) / len(targets)
        by_hidden, by_cell, by_gates = np.outer(slope, self.output), np.zeros_like(hidden), np.zeros_like(self.gates)
        for seen, write, keep, show, news, old_cell, squashed in reversed(tape):
            by_cell = by_cell + by_hidden * show * (1 - squashed**2)
            by_sums = np.hstack(
                [
                    by_cell * news * write * (1 - write),
                    by_cell * old_cell * keep * (1 - keep),
                    by_hidden * squashed * show * (1 - show),
                    by_cell * write * (1 - news**2),
                ]
            )
            by_gates += seen.T @ by_sums
            by_hidden, by_cell = by_sums @ self.gates[_FEATURES:].T, by_cell * keep
        return by_gates, hidden.T @ slope

    def fit(self, windows: Array, targets: Array, updates: int) -> None:
        for _ in range(updates):
            self._updates += 1
            batch = self.rng.integers(len(targets), size=_BATCH)
            gradients = self.gradients(windows[batch], targets[batch])
            for weights, gradient, moments in zip((self.gates, self.output), gradients, self._moments, strict=True):
                moments[0] += 0.1 * (gradient - moments[0])
                moments[1] += 0.001 * (gradient**2 - moments[1])
                mean, square = moments[0] / (1 - 0.9**self._updates), moments[1] / (1 - 0.999**self._updates)
                weights -= _RATE * (mean / (np.sqrt(square) + 1e-8) + _DECAY * weights)

    def _run(self, windows: Array) -> tuple[Array, list[tuple[Array, ...]]]:
        hidden = cell = np.zeros((len(windows), _HIDDEN))
        tape: list[tuple[Array, ...]] = []
        for step in range(windows.shape[1]):
            seen = np.hstack([windows[:, step], hidden])
            sums = seen @ self.gates
            opened = (1 + np.tanh(sums[:, : 3 * _HIDDEN] / 2)) / 2
            write, keep, show = opened[:, :_HIDDEN], opened[:, _HIDDEN:-_HIDDEN], opened[:, -_HIDDEN:]
            news, old_cell = np.tanh(sums[:, -_HIDDEN:]), cell
            cell = keep * old_cell + write * news
            squashed = np.tanh(cell)
            hidden = show * squashed
            tape.append((seen, write, keep, show, news, old_cell, squashed))
        return hidden, tape


def back_test(account: Account, todays: Sequence[date]) -> list[float]:
    """The mean of three networks' forecasts from each day. Each month they learn from the months that have ended."""
    days = list(account.balances)
    balances = np.array([float(balance) for balance in account.balances.values()])
    left = np.array([(month_end(day) - day).days for day in days])
    changes = np.diff(balances, prepend=float(account.opening))
    scale = 4 * changes[: days.index(todays[0])].std()
    features = _features(days, changes / scale, left)
    networks, learnt_until, forecasts = [Network(seed) for seed in _SEEDS], 0, []
    for today in todays:
        now = days.index(today)
        if now - today.day > learnt_until:
            updates, learnt_until = _MONTHLY_UPDATES if learnt_until else _FIRST_UPDATES, now - today.day
            known = np.arange(_STEPS, learnt_until)
            windows = features[known[:, None] + np.arange(1 - _STEPS, 1)]
            for network in networks:
                network.fit(windows, (balances[known + left[known]] - balances[known]) / scale, updates)
        window = features[None, now + 1 - _STEPS : now + 1]
        forecasts.append(balances[now] + scale * np.mean([network.predict(window) for network in networks]))
    return forecasts


def _features(days: Sequence[date], changes: Array, left: NDArray[np.int64]) -> Array:
    of_month = np.array([day.day for day in days])
    phase = 2 * np.pi * of_month / (of_month + left)
    is_weekend = np.array([day.weekday() > 4 for day in days])
    sizes = [np.tanh(np.maximum(changes, 0)), np.tanh(np.minimum(changes, 0)), np.tanh(10 * changes)]
    return np.column_stack([*sizes, np.sin(phase), np.cos(phase), left / 31, is_weekend, np.ones(len(days))])
