"""Stopping a run whose numbers are no longer finite, before anything saves them."""

import math

import keras
import numpy as np

from specc.diagnostics import SpeccError, error
from specc.training.pausing import Logs, Pausing, Place


class Divergence(Pausing):
    def on_pause(self, place: Place, logs: Logs) -> None:
        _check_losses(logs, place.epoch)

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        _check_losses(logs, epoch)
        check_weights(self.model, epoch)


def check_weights(model: keras.Model, epoch: int) -> None:
    """The loss does not tell: with oneDNN, a ReLU turns NaN into 0 and the loss stays finite."""
    for weight in model.weights:
        if not np.isfinite(weight.value.numpy()).all():
            raise _diverged(f"the weights `{weight.path}` are no longer finite", epoch)


def _check_losses(logs: Logs, epoch: int) -> None:
    for key in ("loss", "val_loss"):
        if not math.isfinite(logs.get(key, 0.0)):
            raise _diverged(f"`{key}` is {logs[key]}", epoch)


def _diverged(problem: str, epoch: int) -> SpeccError:
    advice = (
        "lower the optimizer's `learning_rate` or give it `clipnorm: 1.0`; standardize inputs and targets; "
        "guard each `log`, `sqrt` and division in a Lambda"
    )
    return error("diverged", f"training diverged in epoch {epoch + 1}: {problem}", None, advice)
