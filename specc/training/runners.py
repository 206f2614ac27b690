"""The `loop` and `xla` plans: many steps in each graph call."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from specc.training.costs import census_of
from specc.training.graphs import call, trace
from specc.training.pausing import Hooks, Logs
from specc.training.steps import Step
from specc.training.windows import Parts, Window

SECONDS_PER_CALL = 0.25  # a signal, and the progress bar, wait for the running call

_REFUSALS = (
    tf.errors.InvalidArgumentError,
    tf.errors.UnimplementedError,
    tf.errors.InternalError,
    tf.errors.NotFoundError,
    tf.errors.FailedPreconditionError,
)


class LoopRunner:
    """Which code runs a batch depends only on its size, so results do not depend on where calls end."""

    def __init__(self, step: Step, plan: str) -> None:
        self.step = step
        self._wants_xla = plan == "xla" and step.cluster.replicas == 1
        self._stride = 1

    @property
    def plan(self) -> str:
        return "xla" if self._wants_xla and not self.step.refused_by_xla else "loop"

    def walk(self, windows: Iterable[Window], hooks: Hooks) -> None:
        done = 0
        for window, first, last in self._spans(windows, hooks.every_batch):
            hooks.before(done)
            self._timed_call(window, first, last)
            done += last - first
            if hooks.after(done):
                return

    def logs(self) -> Logs:
        return self.step.scores.read()

    def outputs(self, windows: Iterable[Window]) -> Iterator[dict[str, np.ndarray]]:
        for window, first, last in self._spans(windows, False):
            stacked = {name: np.asarray(it) for name, it in self._timed_call(window, first, last).items()}
            yield {name: it[first:last].reshape(-1, *it.shape[2:]) for name, it in stacked.items()}

    def _spans(self, windows: Iterable[Window], singly: bool) -> Iterator[tuple[Window, int, int]]:
        for window in windows:
            first = 0
            while first < window.count:
                last = min(first + (1 if singly else self._stride), window.count)
                yield window, first, last
                first = last

    def _timed_call(self, window: Window, first: int, last: int) -> dict[str, tf.Tensor]:
        began = time.perf_counter()
        result = self._call(window, *window.tensors, tf.constant(first), tf.constant(last))
        if not window.is_short:
            stride = max(1, int(SECONDS_PER_CALL * (last - first) / (time.perf_counter() - began)))
            self._stride = self.step.cluster.chiefs(stride)
        return result

    def _call(self, window: Window, *arguments: tf.Tensor) -> dict[str, tf.Tensor]:
        step = self.step
        # XLA would compile everything again for a short batch, to save a little on one step of each epoch.
        if self.plan == "xla" and not window.is_short:
            shapes = tuple(array.shape[1:] for part in window.parts for array in part.values())
            if shapes in step.loops:
                return call(step.loops[shapes], *arguments)
            try:
                loop = _compiled_loop(step, window)
                result = call(loop, *arguments)
            except _REFUSALS:
                step.refused_by_xla = True  # while compiling, so no variable has changed
            else:
                step.loops[shapes] = loop
                return result
        if None not in step.loops:
            step.loops[None] = _trace_loop(step.function, step.signature)
        return call(step.loops[None], *arguments)


def _compiled_loop(step: Step, window: Window) -> Any:
    batch = tf.nest.map_structure(lambda array: tf.TensorSpec(array.shape[1:], array.dtype), window.parts)
    # Inside a compiled loop, XLA runs convolutions 100 times slower, and refuses an RNN's gradient.
    census = census_of(step.function.graph, window.tensors[0].shape[1])
    if not (census.convolves or census.has_loops):
        return _trace_loop(step.function, batch, compiled=True)
    # That gradient also needs every size to be known as it is traced.
    run = step.run if census.has_loops else lambda parts: step.function(parts)
    return _trace_loop(trace(run, batch, compiled=True), batch)


def _trace_loop(run: Any, batch: Parts, compiled: bool = False) -> Any:
    """A graph that runs the batches `first` up to `last` of a window."""

    def loop(window: Parts, first: tf.Tensor, last: tf.Tensor) -> dict[str, tf.Tensor]:
        def body(index: tf.Tensor, outputs: dict[str, tf.TensorArray]) -> tuple[Any, ...]:
            results = run(tf.nest.map_structure(lambda stacked: tf.gather(stacked, index), window))
            return index + 1, {name: outputs[name].write(index, result) for name, result in results.items()}

        capacity = tf.shape(tf.nest.flatten(window)[0])[0]
        empty = {name: tf.TensorArray(it.dtype, capacity) for name, it in run.structured_outputs.items()}
        _, outputs = tf.while_loop(lambda index, _: index < last, body, (first, empty), parallel_iterations=1)
        return {name: batches.stack() for name, batches in outputs.items()}

    window = tf.nest.map_structure(lambda kind: tf.TensorSpec([None, *kind.shape], kind.dtype), batch)
    bound = tf.TensorSpec([], tf.int32)
    return trace(loop, window, bound, bound, compiled=compiled)
