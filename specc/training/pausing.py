"""Where training stands between two graph calls, and how callbacks hear of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import keras

Logs = dict[str, Any]


@dataclass(frozen=True, order=True)
class Place:
    """The next batch to run. Both count from 0."""

    epoch: int = 0
    batch: int = 0


class Pausing(keras.callbacks.Callback):
    """A callback that wants a turn now and then within an epoch, without the cost of one call per batch."""

    def on_pause(self, place: Place, logs: Logs) -> None:
        """Called between graph calls while an epoch has batches left. Training can be resumed at `place`."""


@dataclass(frozen=True)
class Hooks:
    """What a walk over some batches calls around each graph call, with the batches done so far."""

    before: Callable[[int], None] = lambda done: None
    after: Callable[[int], bool] = lambda done: False  # true to stop the walk
    every_batch: bool = False


def wants_every_batch(callbacks: Sequence[keras.callbacks.Callback], *hooks: str) -> bool:
    """Whether any of the callbacks makes use of one of these batch hooks."""
    return any(
        getattr(getattr(callback, hook), "__func__", None) is not getattr(keras.callbacks.Callback, hook)
        for callback in callbacks
        if not _ignores_single_batches(callback)
        for hook in hooks
    )


def _ignores_single_batches(callback: keras.callbacks.Callback) -> bool:
    """Some of Keras's callbacks have batch hooks that do nothing under their usual settings."""
    kind = type(callback)
    if kind is keras.callbacks.ModelCheckpoint:
        return callback.save_freq == "epoch"
    if kind is keras.callbacks.TensorBoard:
        by_batch = callback._should_trace or callback.write_steps_per_second
        return callback.update_freq == "epoch" and not by_batch
    # The loss in the logs is a running mean, so a NaN is still there at the end of the call.
    return kind is keras.callbacks.TerminateOnNaN
