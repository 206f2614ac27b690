"""One batch on several devices, with the mathematics of one device.

Each replica runs the network on every n-th row. The outputs are then gathered, and Keras's step computes the
loss and the metrics on the whole batch. So a batch need not divide evenly, and any loss or metric is exact.
"""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import keras
import tensorflow as tf
from keras.src.backend.common.masking import get_keras_mask, set_keras_mask
from keras.src.optimizers.base_optimizer import BaseOptimizer

from specc.compiler.network import Network
from specc.training.distribution import Cluster
from specc.training.overriding import Override, overriding
from specc.training.shortcuts import DROPOUTS, Sampler, dropout
from specc.training.windows import Parts

# The TensorFlow backend's versions of these gather the replicas, which cannot be done in a conditional.
_NEEDING_ALL_REPLICAS = (
    "_apply_weight_decay",
    "_backend_increment_gradient_accumulators",
    "_backend_maybe_overwrite_model_variables",
    "_overwrite_model_variables_with_average_value",
)


def run_on_replicas(cluster: Cluster, network: Network, step: Callable[[Any], Any], parts: Parts) -> None:
    """Every replica is given the whole batch, in which the rows of other workers may be anything."""
    inputs, *answers = parts
    share = _Share(cluster, tf.shape(next(iter(inputs.values())))[0])

    def on_replica() -> None:
        share.enter()
        whole = answers if cluster.workers == 1 else tf.nest.map_structure(share.complete, answers)
        step(network.pack(inputs, *whole))

    with overriding(_overrides(network.model, share)):
        cluster.strategy.run(on_replica)


class _Share(threading.local):
    """A replica's rows of one batch. `tf.distribute` traces each replica on a thread of its own."""

    def __init__(self, cluster: Cluster, rows: tf.Tensor) -> None:
        self._cluster, self.rows = cluster, rows
        self.losses: list[tf.Tensor] = []  # those that layers add, such as activity regularizers

    def enter(self) -> None:
        workers, replicas = self._cluster.workers, self._cluster.replicas
        number, local = tf.distribute.get_replica_context().replica_id_in_sync_group, replicas // workers
        first = number // local + workers * (number % local)  # a worker reads the rows `worker::workers`
        # A replica that a short batch leaves without rows runs a stand-in, which counts for nothing.
        self.is_real = first < self.rows
        self._own = tf.range(tf.minimum(first, self.rows - 1), self.rows, replicas)
        self.fraction = tf.where(self.is_real, tf.cast(tf.size(self._own) / self.rows, tf.float32), 0.0)

    def take(self, whole: tf.Tensor) -> tf.Tensor:
        return tf.gather(whole, self._own)

    def gather(self, own: tf.Tensor) -> tf.Tensor:
        """Every replica's rows, each in its place. A row's gradient flows back to its replica."""
        exact = tf.float32 if own.dtype.is_floating and own.dtype != tf.float64 else tf.float64
        real = tf.where(self.is_real, tf.cast(own, exact), 0)
        whole = tf.cast(_sum(tf.math.unsorted_segment_sum(real, self._own, self.rows)), own.dtype)
        return tf.ensure_shape(whole, [None, *own.shape[1:]])

    def complete(self, whole: tf.Tensor) -> tf.Tensor:
        return self.gather(self.take(whole))


def _overrides(model: keras.Model, share: _Share) -> Iterator[Override]:
    yield model, "call", partial(_forward, model, share)
    yield model, "compute_loss", partial(_loss, model, share)
    yield from _updating_own_copies(model.optimizer)
    for layer in model._flatten_layers():
        yield layer, "add_loss", lambda loss: share.losses.extend(tf.nest.flatten(loss))
        if type(layer) in DROPOUTS and (layer.noise_shape or [None])[0] is None:
            yield layer, "call", partial(dropout, layer, adapt=partial(_for_whole_batch, share))
        elif isinstance(layer, keras.layers.BatchNormalization):
            yield layer, "_moments", partial(_moments, layer, share)


def _updating_own_copies(optimizer: keras.Optimizer) -> Iterator[Override]:
    """Gradients are added up first, and the rest is as on one device. Keras would clip before adding."""
    inner = getattr(optimizer, "inner_optimizer", optimizer)
    apply = optimizer._common_apply if inner is not optimizer else optimizer.apply

    def apply_sums(gradients: Any, variables: Any) -> None:
        sums = iter(_sum([gradient for gradient in gradients if gradient is not None]))
        apply([gradient if gradient is None else next(sums) for gradient in gradients], variables)

    def update(gradients: Any, variables: Any, learning_rate: Any) -> None:
        for gradient, variable in zip(gradients, variables, strict=True):
            inner.update_step(gradient, variable.value, learning_rate)

    yield optimizer, "apply", apply_sums
    yield inner, "_backend_update_step", update
    for name in _NEEDING_ALL_REPLICAS:
        yield inner, name, partial(getattr(BaseOptimizer, name), inner)


def _forward(model: keras.Model, share: _Share, inputs: Any, **arguments: Any) -> Any:
    def gather(own: tf.Tensor) -> tf.Tensor:
        whole = share.gather(own)
        if hasattr(own, "_keras_logits"):  # cross-entropies use these in place of the probabilities
            whole._keras_logits = share.gather(own._keras_logits)
        if (mask := get_keras_mask(own)) is not None:
            set_keras_mask(whole, share.gather(mask))
        return whole

    outputs = type(model).call(model, keras.tree.map_structure(share.take, inputs), **arguments)
    return keras.tree.map_structure(gather, outputs)


def _loss(model: keras.Model, share: _Share, *arguments: Any, **named: Any) -> tf.Tensor:
    """Keras divides a loss by the number of replicas, since it adds up their gradients."""
    loss = type(model).compute_loss(model, *arguments, **named)
    if not share.losses:
        return loss
    own = tf.add_n([tf.reduce_sum(tf.cast(added, tf.float32)) for added in share.losses])
    return loss + _sum(own * share.fraction) / tf.distribute.get_replica_context().num_replicas_in_sync


def _for_whole_batch(share: _Share, sampler: Sampler) -> Sampler:
    """A row's dropout mask is the one it would get on a single device."""
    return lambda shape: share.take(sampler(tf.concat([[share.rows], shape[1:]], 0)))


def _moments(layer: keras.Layer, share: _Share, inputs: tf.Tensor, mask: Any) -> tuple[tf.Tensor, tf.Tensor]:
    counted = share.is_real if mask is None else share.is_real & tf.cast(mask, tf.bool)[..., None]

    def total(values: tf.Tensor) -> tf.Tensor:
        return _sum(tf.reduce_sum(tf.where(counted, values, 0), layer._reduction_axes, keepdims=True))

    count = tf.maximum(total(tf.ones_like(inputs)), 1)
    mean = total(inputs) / count
    variance = total(tf.square(inputs - tf.stop_gradient(mean))) / count
    return tf.reshape(mean, layer.moving_mean.shape), tf.reshape(variance, layer.moving_mean.shape)


def _sum(value: Any) -> Any:
    return tf.distribute.get_replica_context().all_reduce("sum", value)
