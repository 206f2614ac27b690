"""A whole run's training: its phases in turn, from the start or from a checkpoint."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import keras

from specc.compiler import Code, Network, apply_phase, compile_network
from specc.data.batches import Split
from specc.runs import Run, Table
from specc.spec import Spec
from specc.training import checkpoints, fitting
from specc.training.checkpointing import Checkpointing, Pace, Restoring, Values, assign
from specc.training.checkpoints import Checkpoint
from specc.training.distribution import cluster_of
from specc.training.divergence import Divergence, check_weights
from specc.training.history import History, LearningRate
from specc.training.interruptions import Interrupted, Interruptions
from specc.training.keeping import Best, Goal, Keeping, monitored
from specc.training.pausing import Logs, Place
from specc.training.progress import Lines, showing_progress
from specc.training.user_callbacks import UserCallbacks

Pruner = Callable[[int, float], bool]  # given an epoch (from 1) and the score so far: end the run here?


@dataclass(frozen=True)
class Task:
    """What to train. `network` is compiled for the first phase."""

    spec: Spec
    code: Code
    network: Network
    train: Split
    validation: Split | None
    goal: Goal


@dataclass(frozen=True)
class Outcome:
    history: list[dict[str, Any]]
    kept_epoch: int
    stopped_by: str | None
    plan: str


@dataclass(frozen=True)
class _Stage:
    """A phase, once it is known where it begins and how it executes."""

    index: int
    start: int
    plan: str
    variables: list[keras.Variable]


class Training:
    def __init__(
        self, task: Task, run: Run | None, interruptions: Interruptions, saved: Checkpoint | None = None
    ) -> None:
        """Without a `run`, as on a worker that is not the chief, nothing is written."""
        self._task, self._run, self._interruptions, self._saved = task, run, interruptions, saved
        self._model = task.network.model
        self._users = UserCallbacks(task.spec, task.code, task.goal, run.folder if run else None)
        self._history = History(
            saved.history if saved else [],
            Table(run.history_file) if run else None,
            self._users.csv_loggers(),
        )
        best = Best(saved.best, saved.kept_epoch, saved.kept) if saved and saved.best is not None else None
        swapped = any(kind.arguments.get("swap_on_epoch") for kind in task.spec.callbacks)
        self._keeping = Keeping(task.goal, best, averages_swapped_in=swapped)
        self._pace = Pace()
        self._pruned = False

    def complete(self, *, quiet: bool = False, pruner: Pruner | None = None) -> Outcome:
        """Train to the end, and leave the kept weights in the model."""
        phases, saved = self._task.spec.train.phases, self._saved
        first = saved.phase if saved else 0
        pruning = keras.callbacks.LambdaCallback(on_epoch_end=partial(self._offer_to_prune, pruner))
        with showing_progress(self._history, self._keeping, quiet) as progress:
            for index in range(first, len(phases)):
                outcome = self._train_phase(index, saved if index == first else None, pruning, progress)
                if self._pruned:
                    break
        return outcome

    def _train_phase(
        self, index: int, saved: Checkpoint | None, pruning: keras.callbacks.Callback, progress: Lines
    ) -> Outcome:
        task, users = self._task, self._users.for_phase()
        stage = self._enter(index, saved, progress)
        last = stage.start + task.spec.train.phases[index].epochs
        start = Place(saved.epoch, saved.batch) if saved else Place(stage.start)
        if saved:
            self._restore(stage, saved)
            self._history.seconds_before = saved.seconds
            users.append(Restoring(start, partial(self._restore, stage, saved)))
        if saved or index == 0:
            self._users.rewind_files()
        saving = Checkpointing(stage.variables, partial(self._save, stage), self._pace, self._interruptions)
        first = [saving.first, Divergence(), LearningRate()]
        try:
            plan = fitting.fit(
                task.network,
                task.train,
                task.validation,
                spec=task.spec,
                plan=stage.plan,
                epochs=start.epoch if saved and self._stays_stopped(saved) else last,
                callbacks=[*first, *users, self._keeping, self._history, progress, pruning, saving],
                start=start,
            )
        except Interrupted:
            saving.save_if_validating()
            raise
        self._interruptions.deferring = False
        self._interruptions.raise_if_received()
        return Outcome(self._history.rows, self._keep(), self._stopped_by(last), plan)

    def _enter(self, index: int, saved: Checkpoint | None, progress: Lines) -> _Stage:
        task, phases = self._task, self._task.spec.train.phases
        if index > 0:
            apply_phase(task.network, task.spec, index)
            with cluster_of(self._model).scope():
                compile_network(task.network, task.spec, task.code, phases[index].optimizer)
        plan = (
            saved.plan
            if saved
            else fitting.choose_plan(task.network, task.spec, task.train, phases[index].epochs)
        )
        if self._run:
            self._run.update(plan=plan)
        if len(phases) > 1:
            self._history.phase = index + 1
            trainable = sum(
                int(weight.value.shape.num_elements()) for weight in self._model.trainable_weights
            )
            progress.say(f"phase {index + 1} of {len(phases)}: {trainable:,} trainable parameters")
        start = saved.phase_start if saved else len(self._history.rows)
        return _Stage(index, start, plan, fitting.state_variables(task.network, task.train))

    def _restore(self, stage: _Stage, saved: Checkpoint) -> None:
        assign(stage.variables, saved.variables)
        self._users.restore(saved.callbacks)

    def _stays_stopped(self, saved: Checkpoint) -> bool:
        """An early stop is lifted by a `patience` that would not have made it."""
        stoppers = [it for it in self._users.early_stoppers() if it.stopped_epoch]
        return saved.stopped and (not stoppers or any(it.wait >= it.patience for it in stoppers))

    def _save(self, stage: _Stage, place: Place, values: Values) -> None:
        if self._run is None:
            return
        if place.batch:  # Divergence has seen the weights at an epoch's end
            check_weights(self._model, place.epoch)
        best = self._keeping.best
        checkpoint = Checkpoint(
            epoch=place.epoch,
            batch=place.batch,
            seconds=self._history.seconds if place.batch else 0.0,
            phase=stage.index,
            phase_start=stage.start,
            stopped=bool(self._model.stop_training),
            plan=stage.plan,
            variables=[values[id(variable)] for variable in stage.variables],
            kept=best.weights if best else [values[id(weight)] for weight in self._model.weights],
            kept_epoch=best.epoch if best else place.epoch,
            best=best.value if best else None,
            callbacks=self._users.state(),
            history=self._history.rows,
        )
        checkpoints.save(self._run, checkpoint)

    def _offer_to_prune(self, pruner: Pruner | None, epoch: int, logs: Logs) -> None:
        if pruner is None or self._model.stop_training or epoch + 1 == self._task.spec.train.epochs:
            return
        best = self._keeping.best
        if pruner(epoch + 1, best.value if best else monitored(logs, self._task.goal.monitor)):
            self._pruned = self._model.stop_training = True

    def _keep(self) -> int:
        """Put the kept weights in the model, and say which epoch they are from."""
        if best := self._keeping.best:
            assign(self._model.weights, best.weights)
            return best.epoch
        restored = [it.best_epoch + 1 for it in self._users.early_stoppers() if it.best_weights is not None]
        return restored[-1] if restored else len(self._history.rows)

    def _stopped_by(self, last: int) -> str | None:
        if len(self._history.rows) >= last and not self._pruned:
            return None
        if self._pruned:
            return "pruning"
        return (
            "EarlyStopping" if any(it.stopped_epoch for it in self._users.early_stoppers()) else "a callback"
        )
