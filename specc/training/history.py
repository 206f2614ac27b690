"""A row of numbers for each epoch, in history.csv and in the file of each CSVLogger."""

import time
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from specc.runs import Table
from specc.training.pausing import Logs

Row = dict[str, Any]
NOT_LOGS = ("epoch", "seconds", "phase")


class LearningRate(keras.callbacks.Callback):
    """Logs the epoch's rate, so it runs before any callback that changes the rate for the next."""

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        rate = self.model.optimizer.learning_rate  # a variable, or a schedule's tensor
        logs["learning_rate"] = float(getattr(rate, "value", rate).numpy())


class History(keras.callbacks.Callback):
    def __init__(self, rows: Sequence[Row], table: Table | None, loggers: Sequence[Table]) -> None:
        """Takes the files back to `rows`: a killed run's files are ahead of its last checkpoint."""
        super().__init__()
        self.rows = list(rows)
        self.phase: int | None = None  # from 1; None for a run of one phase
        self.seconds_before = 0.0  # what an earlier process spent on the next epoch
        self._began = 0.0
        self._views = [(logger, _as_keras_logs_it) for logger in loggers]
        if table:
            self._views.append((table, lambda row: row))
        for file, view in self._views:
            file.rewrite([view(row) for row in self.rows])

    @property
    def seconds(self) -> float:
        """Spent on this epoch so far."""
        return time.perf_counter() - self._began

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        self._began, self.seconds_before = time.perf_counter() - self.seconds_before, 0.0

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        arrays = {key: np.asarray(logs[key]) for key in sorted(logs, key=column_order) if key not in NOT_LOGS}
        numbers = {key: array.tolist() for key, array in arrays.items() if array.dtype.kind in "biuf"}
        row = {"epoch": epoch + 1, **numbers, "seconds": round(self.seconds, 4)}
        self.rows.append(row | {"phase": self.phase} if self.phase else row)
        for file, view in self._views:
            file.add(view(self.rows[-1]))


def column_order(key: str) -> tuple[bool, ...]:
    return key == "learning_rate", key.startswith("val_"), key.removeprefix("val_") != "loss"


def _as_keras_logs_it(row: Row) -> Row:
    return {"epoch": row["epoch"] - 1, **{key: row[key] for key in sorted(row) if key not in NOT_LOGS}}
