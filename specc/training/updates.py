"""Keras's optimizer updates in fewer passes over the weights. Clipping, decay and averaging stay Keras's."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import keras
import tensorflow as tf

from specc.training.overriding import Override


def fused_updates(optimizer: keras.Optimizer) -> Iterator[Override]:
    inner = getattr(optimizer, "inner_optimizer", optimizer)
    update = type(inner).update_step
    if update is keras.optimizers.Adam.update_step and not inner.amsgrad:
        yield inner, "update_step", _Adam(inner)
    elif update is keras.optimizers.SGD.update_step and inner.momentum:
        yield inner, "update_step", partial(_momentum, inner)


class _Adam:
    def __init__(self, optimizer: keras.optimizers.Adam) -> None:
        self._optimizer = optimizer
        self._powers_in = cache(self._powers)  # once a step, not once a variable

    def __call__(self, gradient: Any, variable: tf.Variable, learning_rate: Any) -> None:
        adam, index = self._optimizer, self._optimizer._get_variable_index(variable)
        if variable.dtype != tf.float32:
            type(adam).update_step(adam, gradient, variable, learning_rate)
            return
        mean, square = adam._momentums[index].value, adam._velocities[index].value
        power_1, power_2 = self._powers_in(tf.compat.v1.get_default_graph())
        rate = tf.cast(learning_rate, tf.float32)
        if isinstance(gradient, tf.IndexedSlices):
            # As in Keras, every row decays, and a row that was looked up twice adds each square by itself.
            _blend(mean, adam.beta_1, gradient.values, gradient.indices)
            _blend(square, adam.beta_2, tf.square(gradient.values), gradient.indices)
            size = rate * tf.sqrt(1 - power_2) / (1 - power_1)
            variable.assign_sub(mean * size / (tf.sqrt(square) + adam.epsilon), read_value=False)
            return
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=mean.handle,
            v=square.handle,
            beta1_power=power_1,
            beta2_power=power_2,
            lr=rate,
            beta1=float(adam.beta_1),
            beta2=float(adam.beta_2),
            epsilon=float(adam.epsilon),
            grad=gradient,
        )

    def _powers(self, graph: tf.Graph) -> tuple[tf.Tensor, tf.Tensor]:
        step = tf.cast(self._optimizer.iterations + 1, tf.float32)
        return tf.pow(float(self._optimizer.beta_1), step), tf.pow(float(self._optimizer.beta_2), step)


def _blend(average: tf.Variable, decay: float, rows: tf.Tensor, indices: tf.Tensor) -> None:
    average.assign(average * decay, read_value=False)
    tf.raw_ops.ResourceScatterAdd(resource=average.handle, indices=indices, updates=rows * (1 - decay))


def _momentum(sgd: keras.optimizers.SGD, gradient: Any, variable: tf.Variable, learning_rate: Any) -> None:
    tf.raw_ops.ResourceApplyKerasMomentum(
        var=variable.handle,
        accum=sgd.momentums[sgd._get_variable_index(variable)].value.handle,
        lr=tf.cast(learning_rate, variable.dtype),
        grad=tf.convert_to_tensor(gradient),
        momentum=tf.cast(sgd.momentum, variable.dtype),
        use_nesterov=sgd.nesterov,
    )
