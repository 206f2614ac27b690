"""The spec's callbacks: writing only inside the run folder, and remembering their state across a resume."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import keras

from specc.compiler import Code, instantiate
from specc.compiler.monitors import mode_of
from specc.runs import Table
from specc.spec import Kind, Spec
from specc.training.checkpoints import storable
from specc.training.file_callbacks import ModelCheckpoint, TensorBoard, inside
from specc.training.keeping import Goal
from specc.training.pausing import Logs

State = dict[str, Any]

_MONITORING = ("EarlyStopping", "ReduceLROnPlateau", "ModelCheckpoint")
_FILE_WRITERS = ("ModelCheckpoint", "TensorBoard")
_BUILT_IN = ("CSVLogger", "TerminateOnNaN")  # History and Divergence do their work, and do it safely
# Keras derives these again from the settings, and would flip the sign of a restored `min_delta`.
_DERIVED = ("params", "min_delta", "_log_write_dir", "_train_dir", "_val_dir")


class UserCallbacks(keras.callbacks.Callback):
    """A callback's state is its attributes that are plain data and have changed since it was made."""

    def __init__(self, spec: Spec, code: Code, goal: Goal, folder: Path | None) -> None:
        """Without a `folder`, as on a worker that is not the chief, nothing writes files."""
        super().__init__()
        self._spec, self._code, self._goal, self._folder = spec, code, goal, folder
        self._made: dict[int, keras.callbacks.Callback] = {}  # by their place in the spec
        self._as_made: dict[int, State] = {}

    def for_phase(self) -> list[keras.callbacks.Callback]:
        """Fresh ones, but for those that write files: a later phase must not overwrite a better model."""
        for index, kind in enumerate(self._spec.callbacks):
            writes = kind.name in _FILE_WRITERS
            if kind.name in _BUILT_IN or (writes and (self._folder is None or index in self._made)):
                continue
            self._made[index] = self._make(kind)
            self._as_made[index] = _plain_attributes(self._made[index])
        return [*self._made.values(), self]

    def csv_loggers(self) -> list[Table]:
        loggers = [kind.arguments for kind in self._spec.callbacks if kind.name == "CSVLogger"]
        folder = self._folder
        return [Table(inside(folder, it["filename"]), it.get("separator", ",")) for it in loggers if folder]

    def state(self) -> list[State]:
        states: list[State] = [{} for _ in self._spec.callbacks]
        for index, callback in self._made.items():
            if isinstance(callback, TensorBoard):
                callback.note_written()
            as_made = self._as_made[index]
            for name, value in _plain_attributes(callback).items():
                if name not in as_made or not _same(as_made[name], value):
                    states[index][name] = value
        return states

    def restore(self, states: Sequence[State]) -> None:
        for index, callback in self._made.items():
            vars(callback).update(copy.deepcopy(states[index]))

    def rewind_files(self) -> None:
        for callback in self._made.values():
            if isinstance(callback, TensorBoard):
                callback.rewind()

    def early_stoppers(self) -> list[keras.callbacks.EarlyStopping]:
        return [it for it in self._made.values() if isinstance(it, keras.callbacks.EarlyStopping)]

    def on_train_begin(self, logs: Logs | None = None) -> None:
        # Keras takes the first value as the best, and nothing ever improves on a NaN.
        for index, callback in self._made.items():
            if self._spec.callbacks[index].name in _MONITORING and callback.best is None:
                callback.best = math.inf if callback.mode == "min" else -math.inf

    def _make(self, kind: Kind) -> keras.callbacks.Callback:
        if kind.name in _MONITORING:
            kind = replace(kind, arguments={**kind.arguments, **self._monitor_and_mode(kind)})
        if self._folder and kind.name == "ModelCheckpoint":
            return ModelCheckpoint(self._folder, **kind.arguments)
        if self._folder and kind.name == "TensorBoard":
            return TensorBoard(self._folder, **kind.arguments)
        return instantiate("callback", kind, self._code)

    def _monitor_and_mode(self, kind: Kind) -> dict[str, str]:
        monitor = kind.arguments.get("monitor", self._goal.monitor)
        mode = kind.arguments.get("mode", "auto")
        if mode == "auto" and monitor == self._goal.monitor:
            mode = self._goal.mode
        return {"monitor": monitor, "mode": mode_of(self._spec, monitor, mode, kind.at("monitor"))}


def _plain_attributes(callback: keras.callbacks.Callback) -> State:
    return {name: value for name, value in vars(callback).items() if name not in _DERIVED and storable(value)}


def _same(before: Any, now: Any) -> bool:
    """Only scalars are compared: to store a container that has not changed does no harm."""
    return isinstance(now, bool | int | float | str | None) and type(before) is type(now) and before == now
