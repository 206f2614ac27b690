"""When to write a checkpoint, and how to put one back."""

import time
from collections.abc import Callable, Sequence

import keras
import numpy as np

from specc.compiler import assign_weights
from specc.diagnostics import error
from specc.training.interruptions import Interruptions
from specc.training.pausing import Logs, Pausing, Place

SHARE_OF_TIME = 0.02  # under the promised 3%, since one save takes longer than another
SECONDS_WITHIN_EPOCH = 120.0
_LONG_VALIDATION = 1.0  # seconds; a signal waits for a shorter one to end

Values = dict[int, np.ndarray]  # by the `id` of their variable


class Pace:
    """Spaces saves by what the last one cost."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._saved_at = clock()
        self._cost = 0.0

    def is_due(self, at_least: float = 0.0) -> bool:
        return self._clock() - self._saved_at >= max(at_least, self._cost / SHARE_OF_TIME)

    def timed(self, save: Callable[[], None]) -> None:
        began = self._clock()
        save()
        self._saved_at = self._clock()
        self._cost = self._saved_at - began


class Checkpointing(Pausing):
    """Runs after every other callback, so that a checkpoint holds what they did."""

    def __init__(
        self,
        variables: Sequence[keras.Variable],
        save: Callable[[Place, Values], None],
        pace: Pace,
        interruptions: Interruptions,
    ) -> None:
        super().__init__()
        self._variables, self._save, self._pace, self._interruptions = variables, save, pace, interruptions
        self._epoch = 0
        self._validation_began = 0.0
        self._validation_seconds = _LONG_VALIDATION
        self._before_validation: Values | None = None
        # Validation has no pauses, so a signal breaks into it. This runs before every other callback, to
        # end that time before any of them changes something.
        self.first = keras.callbacks.LambdaCallback()
        self.first.on_test_end = self._end_validation

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        self._epoch = epoch

    def on_pause(self, place: Place, logs: Logs) -> None:
        self._offer(place, self._pace.is_due(at_least=SECONDS_WITHIN_EPOCH))

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        ends_phase = self.model.stop_training or epoch + 1 == self.params["epochs"]
        self._offer(Place(epoch + 1), ends_phase or self._pace.is_due())

    def on_test_begin(self, logs: Logs | None = None) -> None:
        self._validation_began = time.monotonic()
        alone = self._interruptions.on_any_worker is None
        if alone and self._validation_seconds >= _LONG_VALIDATION and not self.model.stop_training:
            steady = set(map(id, [*self.model.weights, *self.model.optimizer.variables]))
            self._before_validation = read([it for it in self._variables if id(it) not in steady])
            self._interruptions.deferring = False
            self._interruptions.raise_if_received()

    def save_if_validating(self) -> None:
        """After a signal has broken into validation: save the run as it was at the epoch's last batch."""
        if self._before_validation is not None:
            self._save(
                Place(self._epoch, self.params["steps"]), read(self._variables) | self._before_validation
            )

    def _end_validation(self, logs: Logs | None = None) -> None:
        self._interruptions.deferring = True
        self._before_validation = None
        self._validation_seconds = time.monotonic() - self._validation_began

    def _offer(self, place: Place, due: bool) -> None:
        self._interruptions.deferring = True  # until now, as while compiling, there was nothing to lose
        interrupted = self._interruptions.poll()
        if due or interrupted:
            self._pace.timed(lambda: self._save(place, read(self._variables)))
        if interrupted:
            self._interruptions.raise_if_received()


class Restoring(keras.callbacks.Callback):
    """Runs after the spec's callbacks, which reset themselves when training begins."""

    def __init__(self, start: Place, restore: Callable[[], None]) -> None:
        super().__init__()
        self._start, self._restore = start, restore

    def on_train_begin(self, logs: Logs | None = None) -> None:
        self._restore()

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        # This epoch has begun once before: undo what its second beginning did, as to the learning rate.
        if self._start.batch and epoch == self._start.epoch:
            self._restore()


def read(variables: Sequence[keras.Variable]) -> Values:
    return {id(variable): np.asarray(variable.value.numpy()) for variable in variables}


def assign(variables: Sequence[keras.Variable], values: Sequence[np.ndarray]) -> None:
    _check_shapes(variables, values)
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value.astype(variable.value.dtype.as_numpy_dtype))


def restore_weights(model: keras.Model, values: Sequence[np.ndarray]) -> None:
    _check_shapes(model.weights, values)
    assign_weights(model, values)


def _check_shapes(variables: Sequence[keras.Variable], values: Sequence[np.ndarray]) -> None:
    if [tuple(variable.shape) for variable in variables] != [value.shape for value in values]:
        advice = "use the spec and the --code files that the run was trained with"
        raise error("changed-model", "the checkpoint's variables do not fit this model", None, advice)
