"""Training an LSTM, a GRU or a SimpleRNN with one matrix product in each time step, in each direction.

Keras has two forwards and four backwards. Those that do not depend on the step before are done here for the
whole sequence at once, outside the loop.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import keras
import tensorflow as tf
from keras import layers

from specc.training.overriding import Override

type Tensors = list[tf.Tensor]

_NARROWEST_INPUT = 64  # on fewer features, storing each step's terms costs more than is saved

# A cell gives its next states, of which the first is its output. It reads `given`, which is `x @ W`, and
# `carried`, which is `h @ U`: a GRU as two terms, and the others as their sum.


def _lstm(cell: layers.LSTMCell, terms: Tensors, states: Tensors) -> Tensors:
    carry, output_gate = cell._compute_carry_and_output_fused(tf.split(terms[0], 4, axis=1), states[1])
    return [output_gate * cell.activation(carry), carry]


def _gru(cell: layers.GRUCell, terms: Tensors, states: Tensors) -> Tensors:
    given, carried = (tf.split(term, 3, axis=1) for term in terms)
    update, reset = (cell.recurrent_activation(given[gate] + carried[gate]) for gate in (0, 1))
    return [update * states[0] + (1 - update) * cell.activation(given[2] + reset * carried[2])]


def _simple(cell: layers.SimpleRNNCell, terms: Tensors, states: Tensors) -> Tensors:
    return [cell.activation(terms[0])]


_CELLS = {layers.LSTMCell: _lstm, layers.GRUCell: _gru, layers.SimpleRNNCell: _simple}


def recurrent_shortcuts(model: keras.Model) -> Iterator[Override]:
    if tf.config.list_logical_devices("GPU"):  # where cuDNN does the same
        return
    for layer in model._flatten_layers():
        if type(layer) in (layers.LSTM, layers.GRU, layers.SimpleRNN) and _suits(layer):
            yield layer, "inner_loop", partial(_inner_loop, layer)


def _suits(layer: layers.RNN) -> bool:
    cell = layer.cell
    activations = cell.activation, getattr(cell, "recurrent_activation", cell.activation)
    return (
        # Another activation may have weights or draw noise, and the gradient calls it a second time.
        all(getattr(keras.activations, getattr(it, "__name__", ""), None) is it for it in activations)
        and getattr(cell, "reset_after", True)
        and getattr(cell, "implementation", 2) == 2
        and layer.compute_dtype == "float32"
        and not (layer.unroll or cell.recurrent_dropout)
        and cell.built
        and cell.kernel.shape[0] >= _NARROWEST_INPUT
    )


def _inner_loop(
    layer: layers.RNN, sequences: tf.Tensor, initial_state: Tensors, mask: Any, training: bool = False
) -> tuple[tf.Tensor, tf.Tensor, Tensors]:
    def by_time(batch: tf.Tensor) -> tf.Tensor:
        steps = tf.transpose(batch, [1, 0, 2])
        return tf.reverse(steps, [0]) if layer.go_backwards else steps

    cell, steps, real = layer.cell, by_time(sequences), None
    if training and cell.dropout:
        steps *= cell.get_dropout_mask(sequences[:, 0, :])
    if (mask := keras.tree.flatten(mask)[0]) is not None:
        real = by_time(tf.cast(mask if len(mask.shape) == 3 else mask[..., None], tf.bool))
    bias = cell.bias if cell.use_bias else tf.zeros(cell.kernel.shape[1])
    given_bias, carried_bias = tf.unstack(bias) if len(bias.shape) == 2 else (bias, tf.zeros_like(bias))
    given = tf.tensordot(steps, cell.kernel, 1) + given_bias
    scan = tf.custom_gradient(lambda *tensors: _scan(cell, real, *tensors))
    outputs, *last = scan(given, tf.convert_to_tensor(cell.recurrent_kernel), carried_bias, *initial_state)
    if real is not None:  # a padded step repeats the output before it, which at first is zero
        shown = real if layer.zero_output_for_mask else tf.cumsum(tf.cast(real, tf.int32)) > 0
        outputs = tf.where(shown, outputs, 0.0)
    return last[0] if real is None else outputs[-1], tf.transpose(outputs, [1, 0, 2]), last


def _scan(
    cell: keras.Layer,
    real: tf.Tensor | None,
    given: tf.Tensor,
    kernel: tf.Tensor,
    bias: tf.Tensor,
    *first: tf.Tensor,
) -> tuple[Tensors, Callable[..., Tensors]]:
    """Each step's output and the last states, with their gradient. `by_x` is the loss's gradient by `x`."""
    length = given.shape[0] or tf.shape(given)[0]

    def advance(time: tf.Tensor, terms: Tensors, states: Tensors) -> Tensors:
        new = _CELLS[type(cell)](cell, terms, states)
        if real is None:
            return new
        return [tf.where(tf.gather(real, time), *pair) for pair in zip(new, states, strict=True)]

    def forwards(time: tf.Tensor, states: Tensors) -> tuple[Tensors, Any]:
        terms = [tf.gather(given, time), tf.matmul(states[0], kernel) + bias]
        terms = terms if type(cell) is layers.GRUCell else [terms[0] + terms[1]]
        new = advance(time, terms, states)
        return new, (new[0], terms, states)

    last, (outputs, all_terms, all_states) = _loop(forwards, list(first), length)

    def gradient(by_outputs: tf.Tensor, *by_last: tf.Tensor) -> Tensors:
        by_outputs, transposed = tf.convert_to_tensor(by_outputs), tf.transpose(kernel)

        def backwards(time: tf.Tensor, by_new: Tensors) -> tuple[Tensors, Any]:
            sources = tf.nest.map_structure(lambda it: tf.gather(it, time), (all_terms, all_states))
            with tf.GradientTape() as tape:
                tape.watch(sources)
                new = advance(time, *sources)
            by_new = [by_new[0] + tf.gather(by_outputs, time), *by_new[1:]]
            by_terms, by_old = tape.gradient(new, sources, by_new, unconnected_gradients="zero")
            return [by_old[0] + tf.matmul(by_terms[-1], transposed), *by_old[1:]], by_terms

        by_first, by_terms = _loop(backwards, list(by_last), length, reverse=True)
        by_kernel = tf.einsum("tbi,tbo->io", all_states[0], by_terms[-1])
        return [by_terms[0], by_kernel, tf.reduce_sum(by_terms[-1], [0, 1]), *by_first]

    return [outputs, *last], gradient


def _loop(
    step: Callable[[Any, Tensors], tuple[Tensors, Any]], first: Tensors, length: Any, reverse: bool = False
) -> tuple[Tensors, Any]:
    """The last states, and whatever else `step` gives, stacked by time."""
    each = tf.nest.map_structure

    def body(turn: tf.Tensor, states: Tensors, kept: Any) -> tuple[Any, ...]:
        time = length - 1 - turn if reverse else turn
        new, results = step(time, states)
        new = each(lambda it, old: tf.ensure_shape(it, old.shape), new, states)
        return turn + 1, new, each(lambda array, it: array.write(time, it), kept, results)

    empty = each(lambda it: tf.TensorArray(it.dtype, length, element_shape=it.shape), step(0, first)[1])
    _, last, kept = tf.while_loop(
        lambda turn, *_: turn < length, body, (0, first, empty), maximum_iterations=length
    )
    return last, each(lambda array: array.stack(), kept)
