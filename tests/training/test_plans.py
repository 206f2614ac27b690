"""Every plan against stock `model.fit`, `model.evaluate` and `model.predict` on the same batches."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from specc.training import fitting

TABLE = """
model:
  inputs: {x: [5]}
  layers:
    - Dense: {units: 8, activation: relu, kernel_regularizer: {L2: 0.01}}
    - Dropout: 0.3
    - Dense: {units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {Adam: {learning_rate: 0.01}}
"""
HEADS = """
model:
  inputs: {b: [3], a: [4]}
  layers:
    - {Concatenate: {}, from: [a, b]}
    - Dense: {units: 6, activation: tanh, activity_regularizer: {L1: 0.01}, kernel_constraint: {MaxNorm: {max_value: 1}}}
    - {BatchNormalization: {}, name: trunk}
    - {Dense: {units: 1, activation: sigmoid}, name: flag}
    - {Dense: 2, from: trunk, name: amount}
    - {Lambda: square(trunk), name: size}
  outputs: [flag, amount, size]
loss: {flag: binary_crossentropy, amount: mse, size: minimize}
loss_weights: {amount: 0.5}
metrics: {flag: [AUC], amount: [mae]}
optimizer:
  AdamW: {learning_rate: {CosineDecay: {initial_learning_rate: 0.01, decay_steps: 9}}, weight_decay: 0.1,
          global_clipnorm: 0.5, use_ema: true, ema_momentum: 0.5}
"""
WORDS = """
model:
  inputs: {words: {shape: [null], dtype: int32}}
  layers:
    - Embedding: {input_dim: 9, output_dim: 64, mask_zero: true}
    - Bidirectional: {layer: {GRU: {units: 2, return_sequences: true}}}
    - LSTM: {units: 4, return_sequences: true}
    - Dense: {units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
optimizer: {Adam: {learning_rate: 0.01}}
"""
PICTURES = """
model:
  inputs: {x: [7, 7, 2]}
  layers:
    - Conv2D: {filters: 3, kernel_size: 2, activation: relu}
    - MaxPooling2D: 2
    - BatchNormalization: {momentum: 0.5, center: false}
    - SpatialDropout2D: 0.3
    - Flatten
    - Dense: 1
loss: mse
optimizer: {SGD: {learning_rate: 0.01, momentum: 0.9, nesterov: true}}
"""
SPECS = {"table": TABLE, "heads": HEADS, "words": WORDS, "pictures": PICTURES}


def keras_batches(network, split, order):
    """Sliced here, so that nothing but `pack` is shared with the plans."""
    parts = [split.arrays.inputs, split.arrays.targets, split.arrays.weights]
    rows = tf.data.Dataset.from_tensor_slices(tuple({k: v[order] for k, v in part.items()} for part in parts))

    def pack(*batch):
        inputs, *answers = network.pack(*batch)
        return (tuple(inputs) if isinstance(inputs, list) else inputs, *answers)

    return rows.batch(8).map(pack)


def by_keras(case, train, validation):
    """One call of `fit` over both epochs."""
    network, model = case.network, case.network.model
    model.run_eagerly = len(network.outputs) > 1  # or an output's loss counts the short batch as one row
    epochs = [keras_batches(network, train, train.order(epoch)) for epoch in range(2)]
    held_out = keras_batches(network, validation, np.arange(validation.rows))
    history = model.fit(
        epochs[0].concatenate(epochs[1]),
        steps_per_epoch=len(epochs[0]),
        epochs=2,
        validation_data=held_out,
        shuffle=False,
        verbose=0,
    ).history
    case.logs = [{key: values[epoch] for key, values in history.items()} for epoch in range(2)]
    outputs = network.unpack_outputs(model.predict(held_out, verbose=0))
    return model.evaluate(held_out, return_dict=True, verbose=0), outputs


def assert_trained_alike(found, expected, tolerance=2e-5):
    assert found.logs == [pytest.approx(logs, abs=tolerance) for logs in expected.logs]
    for ours, theirs in zip(found.weights, expected.weights, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=tolerance)


@pytest.fixture(scope="module", params=SPECS)
def yardstick(request, bench):
    case = bench(SPECS[request.param])
    weighted = request.param == "heads"
    splits = case.split(27, weighted=weighted, batches_per_chunk=2), case.split(19, 1, weighted=weighted)
    return SPECS[request.param], case, splits, *by_keras(case, *splits)


@pytest.mark.parametrize("plan", ["fit", "loop", "xla"])
def test_a_plan_gives_the_weights_metrics_and_predictions_of_keras(bench, yardstick, plan):
    text, expected, (train, validation), scores, outputs = yardstick
    case = bench(text, f"train.plan={plan}")
    assert case.fit(plan, train, validation) == plan
    assert_trained_alike(case, expected)
    assert fitting.evaluate(case.network, validation, batch_size=8, plan=plan) == pytest.approx(
        scores, abs=2e-5
    )
    found = list(fitting.predict(case.network, validation, batch_size=8, plan=plan))
    for name, values in outputs.items():
        np.testing.assert_allclose(np.concatenate([some[name] for some in found]), values, atol=1e-4)


@pytest.mark.parametrize(
    "setting",
    [
        "optimizer={Adam: {amsgrad: true}}",
        "optimizer={Adam: {gradient_accumulation_steps: 3, beta_1: 0.5, epsilon: 0.01}}",
        "optimizer={SGD: {momentum: 0.5}}",
        "optimizer=rmsprop",
        "train.precision=mixed_bfloat16",
        "train.precision=mixed_float16",
    ],
)
def test_optimizers_and_precisions_are_those_of_keras(bench, setting):
    text = """
    model:
      inputs: {ids: {shape: [3], dtype: int32}}
      layers: [{Embedding: {input_dim: 9, output_dim: 4}}, Flatten, {Dense: 1}]
    loss: mse
    """
    case, expected = bench(text, setting), bench(text, setting)
    splits = case.split(27), case.split(8)
    by_keras(expected, *splits)
    case.fit("loop", *splits)
    assert_trained_alike(case, expected, 5e-3 if "precision" in setting else 2e-5)
    assert {weight.dtype for weight in case.network.model.weights} == {"float32"}


def test_an_activity_penalty_is_added_under_mixed_precision(bench):
    full, mixed = bench(HEADS), bench(HEADS, "train.precision=mixed_bfloat16")
    scores = [fitting.evaluate(case.network, case.split(8), batch_size=8) for case in (full, mixed)]
    assert scores[1]["loss"] == pytest.approx(scores[0]["loss"], rel=0.02)
    assert mixed.network.model.layers[3].compute_dtype == "bfloat16"


def test_tracing_leaves_the_model_as_keras_made_it(bench):
    case = bench(PICTURES)
    case.fit("loop", case.split(8))
    model = case.network.model
    assert not any("call" in vars(layer) for layer in model.layers)
    assert "update_step" not in vars(model.optimizer)
    assert isinstance(model.get_metrics_result()["loss"], tf.Tensor | keras.Variable)
