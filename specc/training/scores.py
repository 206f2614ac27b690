"""The losses and metrics that a model's steps add up."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from specc.training.overriding import Override, overriding
from specc.training.pausing import Logs


class Scores:
    """One graph call resets or reads all metrics, where Keras makes several for each."""

    def __init__(self, model: keras.Model) -> None:
        self._model = model

    @cached_property
    def reset(self) -> Callable[[], None]:
        return tf.function(self._model.reset_metrics, autograph=False).get_concrete_function()

    @cached_property
    def _results(self) -> Callable[[], dict[str, tf.Tensor]]:
        return tf.function(self._model.get_metrics_result, autograph=False).get_concrete_function()

    def read(self) -> Logs:
        return as_logs(self._results())


def as_logs(results: Mapping[str, Any]) -> Logs:
    return {name: np.asarray(value).tolist() for name, value in results.items()}


def loss_repairs(model: keras.Model) -> list[Override]:
    """Two slips in how Keras adds up losses, mended under every plan."""
    return [
        (model._compile_loss, "call", partial(_weighing_by_rows, model._compile_loss)),
        # Under mixed precision an activity penalty has 16 bits, and Keras fails to add it to the others.
        (model, "_aggregate_additional_loss", lambda loss: tf.reduce_sum(tf.cast(loss, tf.float32))),
    ]


def _weighing_by_rows(losses: Any, y_true: Any, y_pred: Any, sample_weight: Any = None) -> tf.Tensor:
    """Each output's loss is a mean over rows. Keras counts a batch as one row if its trace leaves the size open."""
    rows = tf.shape(keras.tree.flatten(y_pred)[0])[0]
    with overriding((mean, "update_state", partial(_add, mean, rows)) for mean in losses.metrics):
        return type(losses).call(losses, y_true, y_pred, sample_weight)


def _add(mean: keras.metrics.Mean, rows: tf.Tensor, value: tf.Tensor, sample_weight: Any) -> None:
    type(mean).update_state(mean, value, sample_weight=rows)
