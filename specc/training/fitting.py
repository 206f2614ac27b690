"""Train, evaluate and predict under a plan. A plan never changes the mathematics."""

from collections.abc import Iterator, Sequence

import keras
import numpy as np

from specc.compiler.network import Network
from specc.data.batches import Arrays, Pass, Split
from specc.spec import Spec
from specc.training.distribution import cluster_of
from specc.training.keras_runner import KerasRunner
from specc.training.pausing import Hooks, Logs, Pausing, Place, wants_every_batch
from specc.training.planning import plan_by_rule, plan_by_trial
from specc.training.runners import LoopRunner
from specc.training.steps import Task, step_of
from specc.training.windows import Feed, InMemory, output_bytes

START = Place()

_TRAIN_HOOKS = ("on_train_batch_begin", "on_train_batch_end", "on_batch_begin", "on_batch_end")
_TEST_HOOKS = ("on_test_batch_begin", "on_test_batch_end")


def choose_plan(network: Network, spec: Spec, train: Split, epochs: int | None = None) -> str:
    """`fit`, `loop` or `xla`, for `epochs` epochs or else all of the spec's."""
    settings = spec.train
    if settings.plan not in ("auto", "measure"):
        return settings.plan
    feed = _feed(network, train, settings.batch_size)
    step = step_of(network, "train", feed)
    if settings.plan == "measure":
        return plan_by_trial(step, feed, state_variables(network, train))
    return plan_by_rule(step, feed, (epochs or settings.epochs) * (settings.steps_per_epoch or feed.batches))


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
    model, settings, cluster = network.model, spec.train, cluster_of(network.model)
    feed = _feed(network, train, settings.batch_size, settings.shuffle)
    steps = settings.steps_per_epoch or feed.batches
    job = [spec.seed, train.rows, settings.batch_size, steps, epochs, start.epoch, start.batch]
    cluster.require_same("the seed, the rows, the batches or the epochs", job)
    trainer = _runner(network, "train", feed, plan)
    listeners = _Listeners(network, callbacks, epochs, steps)
    if validation:
        scoring = _Scoring(network, validation, settings.batch_size, settings.plan, settings.epochs)
    model.stop_training, logs = False, None
    listeners.on_train_begin()
    for epoch in range(start.epoch, epochs):
        skip = start.batch if epoch == start.epoch else 0
        if not skip:
            trainer.step.scores.reset()
        listeners.on_epoch_begin(epoch)
        windows = feed.windows(epoch * steps + skip, steps - skip)
        trainer.walk(windows, listeners.training(trainer, Place(epoch, skip)))
        logs = trainer.logs()
        if validation:
            listeners.on_test_begin()
            scores = scoring.score(listeners.testing(scoring.runner))
            listeners.on_test_end(scores)
            logs |= {f"val_{name}": value for name, value in scores.items()}
        listeners.on_epoch_end(epoch, logs)
        if listeners.all_stop():
            break
    model.optimizer.finalize_variable_values(model.trainable_weights)
    listeners.on_train_end(logs)
    return trainer.plan


def evaluate(network: Network, split: Split, *, batch_size: int, plan: str = "auto") -> Logs:
    """The loss and metrics of `model.evaluate`. Where workers share the model, all of them must call this."""
    return _Scoring(network, split, batch_size, plan, passes=1).score(Hooks())


def predict(
    network: Network, rows: Split | Arrays, *, batch_size: int = 32, plan: str = "auto"
) -> Iterator[dict[str, np.ndarray]]:
    """The outputs by name, for some rows at a time, in order."""
    split = InMemory(rows) if isinstance(rows, Arrays) else rows
    if split.rows:
        feed = Feed(split, Pass(batch_size), inputs_only=True, output_bytes=output_bytes(network))
        yield from _runner(network, "predict", feed, plan).outputs(feed.windows())


def state_variables(network: Network, train: Split | None = None) -> list[keras.Variable]:
    """All that a resumed run needs back: weights, seeds, and the optimizer's and the metrics' state.

    Metrics make their variables when they first see targets, so `train` is needed until `fit` has begun.
    """
    model = network.model
    if train:
        step_of(network, "train", _feed(network, train, 1))
    return [*model.variables, *model.optimizer.variables, *model.metrics_variables]


Runner = LoopRunner | KerasRunner


class _Scoring:
    def __init__(self, network: Network, split: Split, batch_size: int, plan: str, passes: int) -> None:
        self._feed = _feed(network, split, batch_size)
        self.runner = _runner(network, "test", self._feed, plan, passes)

    def score(self, hooks: Hooks) -> Logs:
        self.runner.step.scores.reset()
        self.runner.walk(self._feed.windows(), hooks)
        return self.runner.logs()


class _Listeners(keras.callbacks.CallbackList):
    """Callbacks hear of each batch only if one of them asks to, since that takes a graph call for each."""

    def __init__(
        self, network: Network, callbacks: Sequence[keras.callbacks.Callback], epochs: int, steps: int
    ) -> None:
        super().__init__(list(callbacks), model=network.model, epochs=epochs, steps=steps, verbose=0)
        self._async_train = self._async_test = False  # or a hook might run after the next step has begun
        self._cluster = cluster_of(network.model)
        self._every_train_batch = self._cluster.any(wants_every_batch(callbacks, *_TRAIN_HOOKS))
        self._every_test_batch = self._cluster.any(wants_every_batch(callbacks, *_TEST_HOOKS))

    def all_stop(self) -> bool:
        self.model.stop_training = self._cluster.any(self.model.stop_training)
        return self.model.stop_training

    def training(self, runner: Runner, start: Place) -> Hooks:
        def after(done: int) -> bool:
            place = Place(start.epoch, start.batch + done)
            goes_on = place.batch < self.params["steps"]
            if place.batch >= self.params["steps"] - 1 and not self._every_train_batch:
                return False  # the epoch's end, which serves as well, is one step away at most
            logs = runner.logs()
            self.on_train_batch_end(place.batch - 1, logs)
            if self.all_stop():
                return True
            for callback in self.callbacks:
                if goes_on and isinstance(callback, Pausing):
                    callback.on_pause(place, logs)
            return False

        return Hooks(
            lambda done: self.on_train_batch_begin(start.batch + done), after, self._every_train_batch
        )

    def testing(self, runner: Runner) -> Hooks:
        def after(done: int) -> bool:
            self.on_test_batch_end(done - 1, runner.logs())
            return False

        return Hooks(self.on_test_batch_begin, after, True) if self._every_test_batch else Hooks()


def _feed(network: Network, split: Split, batch_size: int, shuffle: bool = False) -> Feed:
    cluster = cluster_of(network.model)
    return Feed(split, Pass(batch_size, shuffle=shuffle, worker=cluster.worker, workers=cluster.workers))


def _runner(network: Network, task: Task, feed: Feed, plan: str, passes: int = 1) -> Runner:
    step = step_of(network, task, feed)
    if plan == "fit":
        return KerasRunner(step)
    return LoopRunner(
        step, plan if plan in ("loop", "xla") else plan_by_rule(step, feed, passes * feed.batches)
    )
