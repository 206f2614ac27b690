"""Cheaper ways to compute what some of Keras's layers compute."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import keras
import tensorflow as tf
from keras import layers

from specc.training.overriding import Override

Sampler = Callable[[tf.Tensor], tf.Tensor]  # random bits, given their shape

DROPOUTS = (layers.Dropout, layers.SpatialDropout1D, layers.SpatialDropout2D, layers.SpatialDropout3D)
_MAX_POOLS = (layers.MaxPooling1D, layers.MaxPooling2D, layers.MaxPooling3D)
_FRACTION_BITS = {tf.float32: 23, tf.float16: 10, tf.bfloat16: 7}
_SEEDS = 2**31 - 2  # Keras folds its 64-bit seeds into this range


def layer_shortcuts(model: keras.Model) -> Iterator[Override]:
    """Only for the stock classes: a subclass may compute something else."""
    for layer in model._flatten_layers():
        if type(layer) in DROPOUTS:
            yield layer, "call", partial(dropout, layer)
        elif type(layer) in _MAX_POOLS:
            yield layer, "call", partial(_pool_before_relu, layer)
        elif type(layer) is layers.BatchNormalization:
            yield layer, "call", partial(_fused_normalization, layer)


def dropout(
    layer: layers.Dropout,
    inputs: tf.Tensor,
    training: bool = False,
    adapt: Callable[[Sampler], Sampler] = lambda sampler: sampler,
) -> tf.Tensor:
    """The masks of TensorFlow's own kernel, in XLA too, which makes other floats of the same bits."""
    if not (training and 0 < layer.rate < 1 and inputs.dtype in _FRACTION_BITS):
        return type(layer).call(layer, inputs, training=training)
    seed = tf.cast(layer.seed_generator.next() % _SEEDS, tf.int32)
    draw = partial(
        tf.random.stateless_uniform, seed=seed, minval=None, maxval=None, dtype=tf.uint32, alg="philox"
    )
    sizes = layer.noise_shape or [None] * len(inputs.shape)
    shape = [size or tf.shape(inputs)[axis] for axis, size in enumerate(sizes)]
    bits = adapt(draw)(tf.stack(shape if type(layer) is layers.Dropout else layer._get_noise_shape(inputs)))
    levels = 2 ** _FRACTION_BITS[inputs.dtype]
    lowest_kept = math.ceil(float(inputs.dtype.as_numpy_dtype(layer.rate)) * levels)
    kept = tf.bitwise.bitwise_and(bits, levels - 1) >= lowest_kept
    return tf.ensure_shape(tf.where(kept, inputs * (1 / (1 - layer.rate)), 0), inputs.shape)


def _pool_before_relu(layer: keras.Layer, inputs: tf.Tensor) -> tf.Tensor:
    """The two commute, and this way the ReLU and its gradient see a fraction of the values."""
    pool = partial(type(layer).call, layer)
    if tf.is_symbolic_tensor(inputs) and inputs.op.type == "Relu":
        return tf.nn.relu(pool(inputs.op.inputs[0]))
    return pool(inputs)


def _fused_normalization(
    layer: layers.BatchNormalization, inputs: tf.Tensor, training: bool | None = None, mask: Any = None
) -> tf.Tensor:
    rank, channels = len(inputs.shape), inputs.shape[-1]
    plain = mask is None and not layer.renorm and layer.axis in (-1, rank - 1)
    if not (training and layer.trainable and plain and rank == 4 and inputs.dtype == tf.float32):
        return type(layer).call(layer, inputs, training=training, mask=mask)
    outputs, mean, unbiased, *_ = tf.raw_ops.FusedBatchNormV3(
        x=inputs,
        scale=layer.gamma if layer.scale else tf.ones(channels),
        offset=layer.beta if layer.center else tf.zeros(channels),
        mean=[],
        variance=[],
        epsilon=layer.epsilon,
    )
    count = tf.cast(tf.reduce_prod(tf.shape(inputs)[:-1]), tf.float32)
    for moving, now in ((layer.moving_mean, mean), (layer.moving_variance, unbiased * (count - 1) / count)):
        moving.assign(moving * layer.momentum + now * (1 - layer.momentum))
    return outputs
