"""The `fit` plan: Keras's own `fit`, `evaluate` and `predict`, on the batches that every plan gets."""

from collections.abc import Iterable, Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from specc.training.overriding import do_nothing, overriding
from specc.training.pausing import Hooks, Logs
from specc.training.scores import as_logs, loss_repairs
from specc.training.steps import Step
from specc.training.windows import Window


class KerasRunner:
    plan = "fit"

    def __init__(self, step: Step) -> None:
        self.step, self._network, self._model = step, step.network, step.network.model
        self._latest: Logs | None = None

    def walk(self, windows: Iterable[Window], hooks: Hooks) -> None:
        """One call of Keras for each window. Whoever walks decides where an epoch, and training, end."""
        model, done, stopped = self._model, 0, False

        def after(batch: int, logs: Logs) -> None:
            nonlocal done, stopped
            done, self._latest = done + 1, logs
            stopped = model.stop_training = model.stop_evaluating = hooks.after(done)

        relay = _Relay(lambda batch, logs=None: hooks.before(done), after)
        held = [
            (model, "reset_metrics", do_nothing),
            (model.optimizer, "finalize_variable_values", do_nothing),
        ]
        was_stopping = model.stop_training
        for window in windows:
            with overriding([*held, *loss_repairs(model)]):
                if self.step.task == "train":
                    model.fit(self._dataset(window), shuffle=False, callbacks=[relay], verbose=0)
                else:
                    model.evaluate(self._dataset(window), callbacks=[relay], verbose=0)
            self._latest = None
            if stopped:
                return
        model.stop_training = was_stopping

    def logs(self) -> Logs:
        return as_logs(self._latest or self._model.get_metrics_result())

    def outputs(self, windows: Iterable[Window]) -> Iterator[dict[str, np.ndarray]]:
        for window in windows:
            inputs = self._dataset(window).map(lambda inputs, *_: (inputs,))
            yield self._network.unpack_outputs(self._model.predict(inputs, verbose=0))

    def _dataset(self, window: Window) -> tf.data.Dataset:
        real = keras.tree.map_structure(lambda stacked: stacked[: window.count], window.parts)
        return tf.data.Dataset.from_tensor_slices(real).map(self._pack)

    def _pack(self, *parts: Any) -> Any:
        inputs, *others = self._network.pack(*parts)
        return (tuple(inputs) if isinstance(inputs, list) else inputs, *others)


class _Relay(keras.callbacks.Callback):
    def __init__(self, before: Any, after: Any) -> None:
        super().__init__()
        self._before, self._after = before, after

    def on_train_batch_begin(self, batch: int, logs: Logs | None = None) -> None:
        self._before(batch)

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        self._after(batch, logs)

    on_test_batch_begin, on_test_batch_end = on_train_batch_begin, on_train_batch_end
