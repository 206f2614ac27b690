"""The losses and metrics that a model's steps add up."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from specc.training.graphs import call, trace
from specc.training.overriding import Override, overriding
from specc.training.pausing import Logs


class Scores:
    """One graph call resets or reads all metrics, where Keras makes several for each."""

    def __init__(self, model: keras.Model) -> None:
        self._resetting, self._reading = trace(model.reset_metrics), trace(model.get_metrics_result)

    def reset(self) -> None:
        call(self._resetting)

    def read(self) -> Logs:
        return as_logs(call(self._reading))


def as_logs(results: Mapping[str, Any]) -> Logs:
    return {name: np.asarray(value).tolist() for name, value in results.items()}


def loss_repairs(model: keras.Model) -> list[Override]:
    """Two slips in how Keras adds up losses, mended under every plan."""
    return [
        (model._compile_loss, "call", partial(_weighing_by_rows, model._compile_loss)),
        (model, "_aggregate_additional_loss", partial(_in_full_precision, model)),
    ]


def _in_full_precision(model: keras.Model, penalty: tf.Tensor) -> tf.Tensor:
    """Under mixed precision an activity penalty has 16 bits, and Keras fails to add it to the rest."""
    return type(model)._aggregate_additional_loss(model, tf.cast(penalty, tf.float32))


def _weighing_by_rows(losses: Any, y_true: Any, y_pred: Any, sample_weight: Any = None) -> tf.Tensor:
    """Each output's loss is a mean over rows. Keras counts a batch of open size as one row."""
    rows = tf.shape(keras.tree.flatten(y_pred)[0])[0]
    with overriding((mean, "update_state", partial(_add, mean, rows)) for mean in losses.metrics):
        return type(losses).call(losses, y_true, y_pred, sample_weight)


def _add(mean: keras.metrics.Mean, rows: tf.Tensor, value: tf.Tensor, sample_weight: Any) -> None:
    type(mean).update_state(mean, value, sample_weight=rows)
