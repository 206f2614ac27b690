"""Train, evaluate and predict under a plan. A plan never changes the mathematics."""

from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from specc.compiler.network import Network
from specc.data.batches import Arrays, Pass, Split
from specc.spec import Spec
from specc.training.pausing import Hooks, Logs, Pausing, Place, wants_every_batch
from specc.training.runners import LoopRunner
from specc.training.windows import InMemory, batch_signature, batches_in, take_batches, windows_of

__all__ = ["Pausing", "Place", "choose_plan", "evaluate", "fit", "predict", "state_variables"]

START = Place()


def choose_plan(network: Network, spec: Spec, train: Split) -> str:
    return "loop" if spec.train.plan in ("auto", "measure") else spec.train.plan


def fit(
    network: Network,
    train: Split,
    validation: Split | None,
    *,
    spec: Spec,
    plan: str,
    epochs: int,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    start: Place = START,
) -> str:
    """Train from `start` up to epoch number `epochs`, as `model.fit` would, and give the plan really used."""
    model, settings = network.model, spec.train
    state_variables(network, train)
    steps = settings.steps_per_epoch or batches_in(train, settings.batch_size)
    walk = Pass(settings.batch_size, shuffle=settings.shuffle)
    listeners = keras.callbacks.CallbackList(
        list(callbacks), model=model, epochs=epochs, steps=steps, verbose=0
    )
    trainer = LoopRunner(network, model.train_step, plan)
    tester = LoopRunner(network, model.test_step, plan)
    every_batch = wants_every_batch(
        callbacks, "on_train_batch_begin", "on_train_batch_end", "on_batch_begin", "on_batch_end"
    )
    model.stop_training = False
    listeners.on_train_begin()
    logs = None
    for epoch in range(start.epoch, epochs):
        skip = start.batch if epoch == start.epoch else 0
        if not skip:
            model.reset_metrics()
        listeners.on_epoch_begin(epoch)

        def after(done: int, epoch: int = epoch, skip: int = skip) -> bool:
            logs = _results(model)
            listeners.on_train_batch_end(skip + done - 1, logs)
            for callback in callbacks:
                if isinstance(callback, Pausing) and skip + done < steps and not model.stop_training:
                    callback.on_pause(Place(epoch, skip + done), logs)
            return model.stop_training

        chunks = take_batches(train, walk, epoch * steps + skip, steps - skip)
        hooks = Hooks(lambda done, skip=skip: listeners.on_train_batch_begin(skip + done), after, every_batch)  # type: ignore[misc]
        trainer.walk(windows_of(chunks, settings.batch_size, steps), hooks)
        logs = _results(model)
        if validation:
            listeners.on_test_begin()
            scores = _score(tester, validation, settings.batch_size)
            listeners.on_test_end(scores)
            logs |= {f"val_{name}": value for name, value in scores.items()}
        listeners.on_epoch_end(epoch, logs)
        if model.stop_training:
            break
    model.optimizer.finalize_variable_values(model.trainable_weights)
    listeners.on_train_end(logs)
    return plan


def evaluate(network: Network, split: Split, *, batch_size: int, plan: str = "auto") -> Logs:
    """The loss and metrics of `model.evaluate`."""
    return _score(LoopRunner(network, network.model.test_step, plan), split, batch_size)


def predict(
    network: Network, rows: Split | Arrays, *, batch_size: int = 32, plan: str = "auto"
) -> Iterator[dict[str, np.ndarray]]:
    """The outputs by name, for some rows at a time, in order."""
    split = InMemory(rows) if isinstance(rows, Arrays) else rows
    step = tf.function(network.model.predict_step, reduce_retracing=True)
    for window in windows_of(split.chunks(Pass(batch_size)), batch_size, 1):
        inputs = {name: array[0] for name, array in window.parts[0].items()}
        outputs = network.unpack_outputs(step((network.pack_inputs(inputs),)))
        yield {name: output.numpy() for name, output in outputs.items()}


def state_variables(network: Network, train: Split | None = None) -> list[keras.Variable]:
    """All that a resumed run needs back: weights, seeds, and the optimizer's and the metrics' state.

    Metrics make their variables when they first see targets, so `train` is needed until `fit` has begun.
    """
    model = network.model
    if train:
        window = next(windows_of(take_batches(train, Pass(1), 0, 1), 1, 1))
        step = tf.function(lambda parts: model.test_step(network.pack(*parts)), autograph=False)
        step.get_concrete_function(batch_signature(network, window.parts))
    if not model.optimizer.built:
        model.optimizer.build(model.trainable_variables)
    return [*model.variables, *model.optimizer.variables, *model.metrics_variables]


def _score(tester: LoopRunner, split: Split, batch_size: int) -> Logs:
    tester.network.model.reset_metrics()
    tester.walk(
        windows_of(split.chunks(Pass(batch_size)), batch_size, batches_in(split, batch_size)), Hooks()
    )
    return _results(tester.network.model)


def _results(model: keras.Model) -> dict[str, Any]:
    return {name: np.asarray(value).tolist() for name, value in model.get_metrics_result().items()}
