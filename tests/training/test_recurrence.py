"""The shortcut for recurrent layers gives Keras's own outputs and gradients."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from specc.training.overriding import overriding
from specc.training.recurrence import recurrent_shortcuts

KINDS = [keras.layers.LSTM, keras.layers.GRU, keras.layers.SimpleRNN]
PADDED = np.array([[1, 1, 1, 1, 1], [1, 1, 0, 0, 0], [0, 0, 1, 0, 1], [0, 0, 0, 0, 0]], bool)


def results(layer, mask):
    random = np.random.default_rng(0)
    steps = tf.constant(random.normal(size=(4, 5, 64)), tf.float32)
    states = [
        tf.constant(random.normal(size=(4, 3)), tf.float32) for _ in keras.tree.flatten(layer.state_size)
    ]
    layer.cell.seed_generator.state.assign([1, 0])
    with tf.GradientTape() as tape:
        tape.watch([steps, states])
        outputs = keras.tree.flatten(layer(steps, initial_state=states, mask=mask, training=True))
        loss = sum(tf.reduce_sum(it * random.normal(size=it.shape)) for it in outputs)
    return outputs + tape.gradient(loss, [steps, *states, *layer.trainable_weights])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("mask", [None, PADDED], ids=["whole", "padded"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"return_sequences": True, "return_state": True, "dropout": 0.4},
        {"return_sequences": True, "go_backwards": True, "use_bias": False, "activation": "relu"},
        {"return_sequences": True, "zero_output_for_mask": True},
        {"return_state": True, "go_backwards": True, "zero_output_for_mask": True},
    ],
)
def test_outputs_and_gradients_are_those_of_keras(kind, mask, options):
    layer, mask = kind(3, **options), None if mask is None else tf.constant(mask)
    layer.build((None, 5, 64))
    layer.set_weights([np.random.default_rng(1).normal(size=it.shape) / 8 for it in layer.weights])
    expected = results(layer, mask)
    [shortcut] = recurrent_shortcuts(layer)
    with overriding([shortcut]):
        found = results(layer, mask)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5, rtol=1e-5)


def test_other_cells_are_left_to_keras():
    others = [
        keras.layers.GRU(3, reset_after=False),
        keras.layers.LSTM(3, recurrent_dropout=0.1),
        keras.layers.LSTM(3, dtype="mixed_bfloat16"),
        keras.layers.SimpleRNN(3, activation=keras.layers.PReLU()),
    ]
    for layer in others:
        layer.build((None, 5, 64))
    assert [list(recurrent_shortcuts(layer)) for layer in others] == [[]] * len(others)
