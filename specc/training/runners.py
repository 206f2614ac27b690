"""The ways to run a step over windows of batches."""

import time
from collections.abc import Callable, Iterable
from typing import Any

import keras
import tensorflow as tf

from specc.compiler.network import Network
from specc.training.pausing import Hooks
from specc.training.windows import Parts, Window, batch_signature

SECONDS_PER_CALL = 0.25


class LoopRunner:
    """Runs many steps in each graph call."""

    def __init__(self, network: Network, step: Callable[[Any], Any], plan: str) -> None:
        self.network = network
        self.plan = plan
        self._step = step
        self._traced: Any = None
        self._loops: dict[bool, Any] = {}
        self._stride = 1

    def walk(self, windows: Iterable[Window], hooks: Hooks) -> None:
        done = 0
        for window in windows:
            tensors = keras.tree.map_structure(tf.constant, window.parts)
            first = 0
            while first < window.count:
                count = 1 if hooks.every_batch else min(self._stride, window.count - first)
                hooks.before(done)
                began = time.perf_counter()
                self._call(tensors, first, first + count)
                self._stride = max(1, int(SECONDS_PER_CALL * count / (time.perf_counter() - began)))
                first, done = first + count, done + count
                if hooks.after(done):
                    return

    def _call(self, tensors: Parts, first: int, last: int) -> None:
        if self._traced is None:
            self._traced = tf.function(
                lambda parts: self._step(self.network.pack(*parts)),
                input_signature=[batch_signature(self.network, tensors)],
                autograph=False,
            )
        xla = self.plan == "xla"
        if xla not in self._loops:
            self._loops[xla] = tf.function(self._loop, jit_compile=xla, autograph=False)
        self._loops[xla](tensors, tf.constant(first), tf.constant(last))

    def _loop(self, tensors: Parts, first: tf.Tensor, last: tf.Tensor) -> None:
        def body(index: tf.Tensor) -> tuple[tf.Tensor]:
            self._traced(keras.tree.map_structure(lambda tensor: tensor[index], tensors))
            return (index + 1,)

        tf.while_loop(lambda index: index < last, body, (first,), parallel_iterations=1)
