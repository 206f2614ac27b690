"""Keras's callbacks that write files, kept inside the run folder and made safe against a kill."""

import os
from pathlib import Path
from typing import Any

import keras
import numpy as np

from specc.diagnostics import error
from specc.interop import save_keras
from specc.runs import replacing
from specc.training.divergence import check_weights
from specc.training.pausing import Logs


def inside(folder: Path, relative: str | Path) -> Path:
    path = (folder / relative).resolve()
    if not path.is_relative_to(folder.resolve()):
        advice = "write it relative to the run folder, without `..`"
        raise error(
            "path-outside-run", f"a callback's path, `{relative}`, leaves the run folder", None, advice
        )
    return path


class ModelCheckpoint(keras.callbacks.ModelCheckpoint):
    """Saves whole files of finite weights, uncompiled so that plain Keras opens them."""

    def __init__(self, folder: Path, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._folder = folder
        self.needs_every_batch = self.save_freq != "epoch"
        self._set_monitor_op()  # Keras leaves this to the first epoch's end, too late for a save by batches

    def _save_model(self, epoch: int, batch: int | None, logs: Logs) -> None:
        path = inside(self._folder, self._get_file_path(epoch, batch, logs))
        if self._should_save_model(epoch, batch, logs, path):
            check_weights(self.model, epoch)
            with replacing(path) as draft:
                if self.save_weights_only:
                    self.model.save_weights(draft)
                else:
                    save_keras(self.model, draft)


class TensorBoard(keras.callbacks.TensorBoard):
    """Can take its event files back to a checkpoint, so that a resumed run draws no epoch twice."""

    _global_train_batch: int

    def __init__(self, folder: Path, log_dir: str = "logs", **arguments: Any) -> None:
        super().__init__(inside(folder, log_dir), **arguments)
        by_batch = self._should_trace or self.write_steps_per_second
        self.needs_every_batch = self.update_freq != "epoch" or by_batch
        self.written: dict[str, int] = {}  # the size of each event file at the last checkpoint

    def on_train_begin(self, logs: Logs | None = None) -> None:
        batches = self._global_train_batch
        super().on_train_begin(logs)
        self._global_train_batch = batches  # a later phase counts on

    def note_written(self) -> None:
        for writer in self._writers.values():
            writer.flush()
        self.written = {name: path.stat().st_size for name, path in self._event_files().items()}

    def rewind(self) -> None:
        for name, path in self._event_files().items():
            if name not in self.written:
                path.unlink()
            elif path.stat().st_size > self.written[name]:
                os.truncate(inside(Path(self.log_dir), name), self.written[name])

    def _write_scalar(self, writer: Any, name: str, value: Any, step: int) -> None:
        """Keras fails on a metric that has a value for each class. Here each gets a curve."""
        values = np.asarray(value)
        if values.dtype.kind in "biuf":
            for index, number in np.ndenumerate(values):
                super()._write_scalar(writer, "/".join([name, *map(str, index)]), number, step)

    def _event_files(self) -> dict[str, Path]:
        paths = Path(self.log_dir).glob("*/events.out.tfevents.*")
        return {f"{path.parent.name}/{path.name}": path for path in paths}
