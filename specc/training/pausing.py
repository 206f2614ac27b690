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
    """Whether any of the callbacks makes use of one of these batch hooks.

    Some of Keras's have hooks that do nothing under their usual settings, and `needs_every_batch` says so.
    """
    return any(
        getattr(getattr(callback, hook), "__func__", None) is not getattr(keras.callbacks.Callback, hook)
        for callback in callbacks
        if getattr(callback, "needs_every_batch", True)
        for hook in hooks
    )
