from pathlib import Path

import keras
import numpy as np
import pytest

import specc
from specc import SpeccError
from specc.compiler import Code, apply_phase, layer_network, load_pretrained, log_keys, part_network
from specc.pipeline.building import outline

ONES = np.ones((2, 4), "float32")
NESTED = """
    blocks:
      pair: {layers: [{Dense: 3, name: first}, {Dense: 2, name: second}]}
    shared:
      tower: {layers: [{pair: {}, name: inner}, {BatchNormalization: {}, name: norm}]}
    model:
      inputs: {x: [4]}
      layers:
        - {tower: {}, name: left}
        - {pair: {}, name: head}
        - {Concatenate: {}, from: [head.first, head], name: out}
    """


def test_paths_lead_into_blocks_and_shared_models(network_of):
    network = network_of(NESTED)
    inner = network.shared["tower"].model.get_layer("inner.first")
    for path in ("left.inner.first", "tower.inner.first"):
        np.testing.assert_array_equal(layer_network(network, path).model(ONES), inner(ONES))
    assert list(layer_network(network, "head.*").outputs) == ["head.first", "head.second"]
    head = part_network(network, "head").model(part_network(network, "tower").model(ONES))
    np.testing.assert_array_equal(head, network.model(ONES)[:, 3:])
    with pytest.raises(SpeccError, match="did you mean `head.first`"):
        layer_network(network, "head.frist")


def test_a_shared_model_takes_inputs_of_different_lengths(network_of):
    network = network_of("""
        shared:
          reader: {layers: [{GRU: 3}]}
        model:
          inputs: {question: [5, 2], passage: [9, 2]}
          layers:
            - {reader: {}, from: question, name: q}
            - {reader: {}, from: passage, name: p}
            - {Dot: 1, from: [q, p]}
        """)
    assert network.model([np.ones((1, 5, 2)), np.ones((1, 9, 2))]).shape == (1, 1)
    assert len(network.model.weights) == 3


def test_call_arguments_reach_the_layer(network_of):
    model = network_of("""
        model:
          inputs: {x: [3, 2]}
          layers:
            - {MultiHeadAttention: {num_heads: 1, key_dim: 2}, call: {use_causal_mask: true}}
        """).model
    steps = np.random.default_rng(0).random((1, 3, 2))
    changed = steps + [[0], [0], [1]]
    np.testing.assert_array_equal(model(steps)[:, :2], model(changed)[:, :2])


def test_independent_mistakes_are_all_reported_and_their_echoes_are_not(mistakes_in):
    found = mistakes_in("""
        model:
          inputs: {image: [28, 28], series: [5, 2]}
          layers:
            - {Conv2D: {filters: 2, kernel_size: 3}, from: image}
            - {MaxPooling2D: 2, name: a}
            - {Conv1D: {filters: 2, kernel_size: 9}, from: series, name: b}
            - {Add: {}, from: [a, b]}
        """)
    assert [each.position.line for each in found] == [5, 7]
    assert "(None, 28, 28) from `image`" in found[0].message
    assert "Reshape: [28, 28, 1]" in found[0].help
    assert "padding: same" in found[1].help


def test_ten_billion_parameters_are_never_allocated(network_of):
    text = "model: {inputs: {x: [100000]}, layers: [{Dense: {units: 100000, use_bias: false}}]}"
    network = network_of(text, allocate=False)
    network_of(
        "model: {inputs: {x: [3, 2]}, layers: [{LSTM: 2}]}"
    )  # a later build must not allocate them either
    assert network.model.count_params() == 10**10
    assert network.model.weights[0]._value is None


def test_the_seed_alone_decides_the_weights(network_of):
    first, second, other = (
        network_of(f"{seed}{NESTED}").model.get_weights()[0] for seed in ("", "", "    seed: 1")
    )
    np.testing.assert_array_equal(first, second)
    assert (first != other).any()


def test_several_outputs_bind_by_name(write):
    path = write("""
        model:
          inputs: {x: [4]}
          layers:
            - {Lambda: "x[:, :1] * 0 + 1", from: x, name: z}
            - {Dense: {units: 1, kernel_initializer: zeros}, from: x, name: größe}
            - {Lambda: "x * 3", from: x, name: cost}
            - {Lambda: x, name: spare}
          outputs: [z, größe, cost, spare]
        loss: {größe: mse, z: mae, cost: minimize, spare: null}
        loss_weights: {größe: 10}
        metrics: {z: [mse, mae]}
        """)
    model = specc.build(path)
    network = outline(specc.load(path), Code()).network
    batch = network.pack({"x": ONES}, {"z": np.full((2, 1), 3.0), "größe": np.full((2, 1), 5.0)}, {})
    logs = model.test_on_batch(*batch, return_dict=True)
    assert set(logs) == set(log_keys(specc.load(path)))
    assert (logs["z_loss"], logs["z_mse"], logs["cost_loss"], logs["loss"]) == (2, 4, 3, 2 + 250 + 3)


@pytest.mark.parametrize(
    ("loss", "y_true", "y_pred"),
    [
        ("binary_crossentropy", [[1, 1, 0], [0, 1, 1]], [[0.6, 0.9, 0.1], [0.1, 0.6, 0.9]]),
        ("{BinaryCrossentropy: {from_logits: true}}", [[1], [0]], [[0.1], [-0.1]]),
        ("hinge", [[1], [-1]], [[0.1], [-0.1]]),
        ("sparse_categorical_crossentropy", [[1], [0]], [[0.1, 0.9], [0.8, 0.2]]),
    ],
)
def test_accuracy_is_chosen_by_the_loss(write, loss, y_true, y_pred):
    layers = f"model: {{inputs: {{x: [{len(y_pred[0])}]}}, layers: [{{Lambda: {{expr: x * w, weights: {{w: 1}}}}}}]}}"
    model = specc.build(write(f"{layers}\nloss: {loss}\nmetrics: [accuracy]"))
    assert model.test_on_batch(np.array(y_pred), np.array(y_true), return_dict=True)["accuracy"] == 1


def test_an_expression_does_not_broadcast_a_flat_target(write):
    model = specc.build(
        write("""
        model: {inputs: {x: [1]}, layers: [{Dense: {units: 1, kernel_initializer: ones}}]}
        loss: {Lambda: "mean(square(y_true - y_pred), axis=-1)"}
        """)
    )
    assert model.test_on_batch(np.array([[1.0], [2.0]]), np.array([1.0, 2.0])) == 0


def test_batch_normalization_stays_frozen_unless_named(write):
    phases = "[{epochs: 1, freeze: tower}, {epochs: 1, unfreeze: left.*}, {epochs: 1, unfreeze: tower.norm}]"
    spec = specc.load(write(f"{NESTED}loss: mse\n    train: {{phases: {phases}}}"))
    network, counts = outline(spec, Code()).network, []
    for index in range(3):
        apply_phase(network, spec, index)
        counts.append(len(network.model.trainable_weights))
    assert counts == [4, 8, 10]


def test_mixed_precision_keeps_outputs_in_float32(network_of):
    network = network_of(f"{NESTED}train: {{precision: mixed_bfloat16}}")
    assert network.model.get_layer("head.first").compute_dtype == "bfloat16"
    assert network.model(ONES).dtype == "float32"
    assert keras.config.dtype_policy().name == "float32"


BASE = "model: {{inputs: {{x: [32, 32, 3]}}, layers: [{{MobileNet: {{{}, alpha: 0.25, include_top: false}}, name: base}}{}]}}"
PIXELS = np.random.default_rng(0).uniform(0, 255, (2, 32, 32, 3)).astype("float32")


def test_an_application_preprocesses_loads_a_local_file_and_can_be_tapped(network_of, tmp_path):
    plain = keras.applications.MobileNet((32, 32, 3), alpha=0.25, include_top=False, weights=None)
    plain.save_weights(tmp_path / "base.weights.h5")
    tap = ", {Identity: {}, from: base.conv_pw_1_relu}"
    network = network_of(BASE.format(f"weights: {tmp_path / 'base.weights.h5'}", tap))
    load_pretrained(network)
    early = keras.Model(plain.input, plain.get_layer("conv_pw_1_relu").output)
    np.testing.assert_allclose(network.model(PIXELS), early(PIXELS / 127.5 - 1), atol=1e-5)
    assert network.model.count_params() == early.count_params()


def test_imagenet_weights_are_fetched_only_on_request_and_a_failure_is_explained(network_of, monkeypatch):
    from keras.src.utils import file_utils

    def offline(*arguments, **keywords):
        raise Exception("URL fetch failure")

    monkeypatch.setattr(file_utils, "get_file", offline)
    network = network_of(BASE.format("weights: imagenet", ""), allocate=False)
    with pytest.raises(SpeccError, match=r"(?s)download-failed.*`weights: null`"):
        load_pretrained(network)


@pytest.mark.parametrize(
    "other", ["[{Dense: 3}]", "[{Dense: 2}, {Dense: 2}]", "[{Dense: 2}, {Dense: 2}, {Dense: 2}]"]
)
@pytest.mark.parametrize("file", ["w.keras", "w.weights.h5"])
def test_weights_load_only_into_the_same_model(write, other, file):
    text = "model: {inputs: {x: [4]}, layers: %s}\n"
    source = specc.build(write("seed: 5\n" + text % "[{Dense: 2}, {Dense: 2}]"))
    source.save(file) if file.endswith("keras") else source.save_weights(file)
    path = write(f"{text % other}weights: {file}")
    if other.count("Dense") == 2:
        np.testing.assert_array_equal(specc.build(path)(ONES), source(ONES))
    else:
        with pytest.raises(SpeccError, match="weights-mismatch"):
            specc.build(path)


CODE = """
    import keras

    class Scale(keras.Layer):
        def __init__(self, by):
            super().__init__()
            self.by = by

        def call(self, x):
            return x * self.by

    def widen(x, units):
        return keras.layers.Dense(units, kernel_initializer="ones")(x)

    def off_by(y_true, y_pred, power=1):
        return keras.ops.mean(keras.ops.abs(y_true - y_pred) ** power, axis=-1)

    def broken(x):
        return x.nope
    """


def test_code_gives_layers_losses_and_metrics(write):
    path = write("""
        model: {inputs: {x: [4]}, layers: [{code.Scale: {by: 2}}, {code.widen: {units: 3}}]}
        loss: {code.off_by: {power: 2}}
        metrics: [code.off_by]
        """)
    model = specc.build(path, code=[write(CODE, "mine.py")])
    assert model.test_on_batch(ONES, np.zeros((2, 3)), return_dict=True) == {"loss": 64, "off_by": 8}


def test_a_failure_in_code_points_at_its_line(write, mistakes_in):
    (found,) = mistakes_in("model: {inputs: {x: [4]}, layers: [code.broken]}", [write(CODE, "mine.py")])
    assert (Path(found.position.file).name, found.position.text.strip()) == ("mine.py", "return x.nope")
    (found,) = mistakes_in("model: {inputs: {x: [4]}, layers: [Flatten]}", [write("def f(:\n", "bad.py")])
    assert (found.code, found.position.line) == ("code-failed", 1)


def test_a_thousand_layers_build(network_of):
    text = "model: {inputs: {x: [4]}, layers: [{ReLU: {}, repeat: 1100}]}"
    assert len(network_of(text, allocate=False).model.layers) == 1101


def test_a_shared_model_can_be_applied_to_each_step(network_of, tmp_path):
    network = network_of("""
        shared:
          frame: {layers: [{Dense: 3}, {Dense: 2}]}
        model:
          inputs: {clip: [5, 4]}
          layers: [{TimeDistributed: {layer: frame}}]
        """)
    network.model.save(tmp_path / "model.keras")
    steps = keras.saving.load_model(tmp_path / "model.keras")(np.ones((2, 5, 4)))
    np.testing.assert_allclose(steps[:, 3], network.shared["frame"].model(ONES), rtol=1e-5)


def test_uses_of_a_shared_model_must_suit_one_set_of_weights(mistakes_in):
    (found,) = mistakes_in("shared: {t: {layers: [{Dense: 3}]}}\nmodel: {inputs: {x: [4]}, layers: [t, t]}")
    assert "different sizes" in found.message


def test_a_stateful_layer_is_checked_without_its_weights(network_of):
    text = (
        "model: {inputs: {x: [3, 2]}, layers: [{Bidirectional: {layer: {LSTM: {units: 2, stateful: true}}}}]}"
    )
    checked, built = network_of(text, allocate=False).model, network_of(text).model
    assert checked.weights[0]._value is None
    assert (checked.count_params(), built.layers[1].stateful) == (built.count_params(), True)


@pytest.mark.parametrize(
    "layers",
    [
        "{LSTM: {units: 2, stateful: true, dropout: 0.1}}",
        "{Normalization: {mean: 1, variance: 2}}, BatchNormalization, {Dropout: 0.1}",
        "twice, twice, {SpectralNormalization: {layer: {Dense: 2}}}",
    ],
)
def test_a_model_accepts_its_own_saved_weights(write, layers):
    text = f"shared: {{twice: {{layers: [{{Dense: 2}}]}}}}\nmodel: {{inputs: {{x: [3, 2]}}, layers: [{layers}]}}\nloss: mse\n"
    source = specc.build(write(f"seed: 5\n{text}"))
    source.train_on_batch(np.ones((32, 3, 2)), np.ones(source.output_shape[1:])[None].repeat(32, 0))
    source.save("w.keras")
    loaded = specc.build(write(f"{text}weights: w.keras"))
    np.testing.assert_equal(loaded.get_weights(), source.get_weights())


def test_a_random_crop_takes_the_centre_outside_training(network_of):
    model = network_of("model: {inputs: {x: [4, 4, 1]}, layers: [{RandomCrop: {height: 2, width: 2}}]}").model
    image = np.arange(16, dtype="float32").reshape(1, 4, 4, 1)
    np.testing.assert_array_equal(model(image, training=False), image[:, 1:3, 1:3])
