"""`then`: an expression that is written for one example and run on many at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from specc.compiler import apply_expression
from specc.expr import Expression

Draw = Callable[[str, tuple[int, ...]], Any]  # a distribution's name and a shape, to a sample
_MEANS = {"standard_normal": 0.0, "random": 0.5}


@dataclass(frozen=True)
class _Traced:
    draws: list[tuple[str, tuple[int, ...]]]
    run: Any


class Then:
    def __init__(self, expression: Expression) -> None:
        self.expression = expression
        self.noisy = expression.calls("normal") or expression.calls("uniform")
        self._traced: dict[tf.TensorSpec, _Traced] = {}

    def __call__(self, examples: Any, random: np.random.Generator | None) -> Any:
        """Without `random`, each draw gives its mean."""
        spec = tf.TensorSpec([None, *examples.shape[1:]], examples.dtype)
        if spec not in self._traced:
            with tf.init_scope():
                self._traced[spec] = self._trace(spec)
        traced = self._traced[spec]
        noise = [
            tf.fill([tf.shape(examples)[0], *shape], _MEANS[name])
            if random is None
            else getattr(random, name)((len(examples), *shape), np.float32)
            for name, shape in traced.draws
        ]
        return traced.run(examples, *noise)

    def on_one(self, example: Any, draw: Draw = lambda _, shape: tf.zeros(shape)) -> Any:
        def normal(mean: Any = 0.0, stddev: Any = 1.0, shape: Any = (), like: Any = None) -> Any:
            return mean + stddev * draw("standard_normal", tuple(shape if like is None else like.shape))

        def uniform(low: Any = 0.0, high: Any = 1.0, shape: Any = (), like: Any = None) -> Any:
            return low + (high - low) * draw("random", tuple(shape if like is None else like.shape))

        # Pixels would wrap around at 255, and 64 bits are of no use to a model.
        x = example if example.dtype == tf.int32 else tf.cast(example, tf.float32)
        result = tf.convert_to_tensor(
            apply_expression(self.expression, {"x": x}, {"normal": normal, "uniform": uniform})
        )
        result = tf.cast(result, tf.int32 if result.dtype.is_integer else tf.float32)
        return result if result.shape.rank else result[None]

    def _trace(self, spec: tf.TensorSpec) -> _Traced:
        # Noise is drawn outside the graph and mapped over with the examples, or they would all get the same.
        draws: list[tuple[str, tuple[int, ...]]] = []

        def note(name: str, shape: tuple[int, ...]) -> Any:
            draws.append((name, shape))
            return tf.zeros(shape)

        def one(parts: tuple[Any, ...]) -> Any:
            noise = iter(parts[1:])
            return self.on_one(parts[0], lambda *_: next(noise))

        def many(*parts: Any) -> Any:
            return tf.vectorized_map(one, parts, warn=False)

        self.on_one(tf.zeros(spec.shape[1:], spec.dtype), note)
        signature = [spec, *(tf.TensorSpec([None, *shape]) for _, shape in draws)]
        return _Traced(draws, tf.function(many, input_signature=signature, autograph=False))
