"""Which epoch's weights a run keeps."""

import math
from dataclasses import dataclass

import keras
import numpy as np

from specc.compiler import monitor_of
from specc.diagnostics import error, suggest
from specc.spec import Spec
from specc.training.pausing import Logs


@dataclass(frozen=True)
class Goal:
    monitor: str
    mode: str
    keep: str

    def improves(self, value: float, best: float | None) -> bool:
        if math.isnan(value):
            return False
        return best is None or (value < best if self.mode == "min" else value > best)


@dataclass(frozen=True, eq=False)
class Best:
    value: float
    epoch: int  # from 1
    weights: list[np.ndarray]


def goal_of(spec: Spec, has_validation: bool) -> Goal:
    monitor, mode = monitor_of(spec, has_validation)
    # An EarlyStopping that restores the best weights by a measure of its own has said which to keep.
    restores = any(
        kind.arguments.get("restore_best_weights") and kind.arguments.get("monitor", monitor) != monitor
        for kind in spec.callbacks
    )
    return Goal(monitor, mode, spec.train.keep or ("best" if has_validation and not restores else "last"))


class Keeping(keras.callbacks.Callback):
    """Holds the weights of the best epoch of all phases, under `keep: best`."""

    def __init__(self, goal: Goal, best: Best | None, averages_swapped_in: bool) -> None:
        super().__init__()
        self.goal = goal
        self.best = best
        self._averages_swapped_in = averages_swapped_in

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        value = monitored(logs, self.goal.monitor)
        if self.goal.keep == "best" and self.goal.improves(value, self.best.value if self.best else None):
            self.best = Best(value, epoch + 1, self._final_weights())

    def _final_weights(self) -> list[np.ndarray]:
        """What `fit` would leave if it ended now: with `use_ema`, the moving averages."""
        weights = self.model.get_weights()
        if self._averages_swapped_in or not self.model.optimizer.use_ema:
            return weights
        self.model.optimizer.finalize_variable_values(self.model.trainable_weights)
        averages = self.model.get_weights()
        self.model.set_weights(weights)
        return averages


def monitored(logs: Logs, key: str) -> float:
    numbers = [name for name, value in logs.items() if np.ndim(value) == 0]
    if key not in numbers:
        message = f"`{key}` cannot be monitored: the logs have no single number by that name"
        raise error("unknown-monitor", message, None, suggest(key, numbers))
    return float(logs[key])
