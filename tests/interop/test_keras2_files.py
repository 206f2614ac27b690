"""Files that Keras 2 itself writes here, through tf-keras."""

import json

import numpy as np
import pytest
import tensorflow as tf
import tf_keras
import yaml
from tf_keras import layers as old

import specc


def chain():
    return tf_keras.Sequential(
        [
            old.Conv2D(3, 3, activation="swish", input_shape=(8, 8, 2), name="conv1/conv"),
            old.BatchNormalization(),
            old.LeakyReLU(0.1),
            old.ThresholdedReLU(0.2),
            old.Flatten(),
            old.Dense(4, activation="hard_sigmoid"),
            old.Dense(2),
        ]
    )


def preprocessing():
    normalization = old.Normalization()
    normalization.adapt(np.arange(32.0).reshape(1, 4, 4, 2))
    given = old.Input((4, 4, 2))
    return tf_keras.Model(
        given, normalization(tf_keras.Sequential([old.RandomFlip()])(given, training=False))
    )


def recurrent():
    ids = old.Input((5,), dtype="int32")
    words = old.Embedding(4, 3, mask_zero=True)(ids)
    both = old.Bidirectional(old.LSTM(2, return_sequences=True, recurrent_activation="hard_sigmoid"))(words)
    steps, state = old.GRU(3, return_sequences=True, return_state=True, reset_after=False)(both)
    steps = old.TimeDistributed(tf_keras.Sequential([old.Dense(4), old.Dense(2)]))(steps)
    return tf_keras.Model(ids, old.GRU(3)(steps, initial_state=state))


def attention():
    ids = old.Input((5,), dtype="int32")
    words = old.Embedding(4, 3, mask_zero=True)(ids)
    for _ in range(2):
        words = old.Add()([words, old.MultiHeadAttention(2, 2)(words, words)])
    return tf_keras.Model(ids, old.GlobalAveragePooling1D()(words))


def sharing():
    tower = tf_keras.Sequential(
        [old.Dense(3, input_shape=(4,)), old.BatchNormalization(), old.Dense(3)], "tower"
    )
    tower.layers[0].trainable = False
    mix = old.Dense(2, name="mix")
    a, b = old.Input((4,), name="a"), old.Input((4,), name="b")
    left, right = mix(tower(a)), mix(tower(b))
    return tf_keras.Model(
        [a, b], [old.Dot(1, name="alike")([left, right]), old.Add(name="both")([left, right])]
    )


def operations():
    given = old.Input((3, 4))
    first, second = tf.split(old.Dense(4)(given), 2, axis=-1)
    mixed = tf.concat([tf.nn.relu(first) * 2 - 1, 1 / (1 + tf.square(second))], -1)[:, 1:, ::2]
    flat = tf.reshape(mixed, [tf.shape(given)[0], 4])
    return tf_keras.Model(given, old.Dense(2)(tf.math.l2_normalize(flat, 1)) + old.Dense(2)(second)[:, 0])


@pytest.fixture(scope="module", params=[chain, preprocessing, recurrent, attention, sharing, operations])
def saved(request, tmp_path_factory, shaken):
    tf_keras.utils.set_random_seed(0)
    model, folder = shaken(request.param()), tmp_path_factory.mktemp("keras2")
    for layer in model.layers:
        layer.finalize_state()
    (folder / "model.json").write_text(model.to_json())
    model.save_weights(folder / "weights.h5")
    model.save(folder / "model.h5")
    return model, folder


pytestmark = pytest.mark.filterwarnings("ignore:You are saving your model as an HDF5 file")


def test_model_from_yaml_opens_json_and_loads_its_weights(saved, assert_same):
    original, folder = saved
    model = specc.model_from_yaml((folder / "model.json").read_text())
    model.load_weights(folder / "weights.h5")
    assert_same(model, original)


def test_a_whole_model_imports_with_its_weights(saved, imported, assert_same):
    original, folder = saved
    assert_same(imported(folder / "model.h5")[1], original)


def test_layers_that_are_used_twice_are_shared(write, imported):
    text, _ = imported(write(sharing().to_json(), "model.json"))
    assert yaml.safe_load(text)["shared"] == {
        "tower": {"layers": [{"Dense": 3, "trainable": False}, "BatchNormalization", {"Dense": 3}]},
        "mix": {"layers": [{"Dense": 2, "name": "mix"}]},
    }


def test_weights_from_a_session_that_numbered_its_layers_otherwise(write, imported, shaken, assert_same):
    described, trained = chain(), shaken(chain())
    assert described.layers[-1].name != trained.layers[-1].name
    trained.save_weights("weights.h5")
    assert_same(imported(write(described.to_json(), "model.json"), "--weights", "weights.h5")[1], trained)


def test_weights_of_another_model_are_refused(write, cli, tmp_path):
    sharing().save_weights("weights.h5")
    result = cli(
        "import", write(chain().to_json(), "model.json"), "--weights", "weights.h5", "-o", "spec.yaml"
    )
    assert result.exit_code == 1
    assert "the model has 4 layers with weights, and the file 2" in result.stderr
    assert not (tmp_path / "spec.yaml").exists()


def test_the_loss_and_the_optimizer_come_along(imported):
    model = sharing()
    model.compile(
        tf_keras.optimizers.legacy.SGD(0.02, momentum=0.9, decay=0.001),
        {"alike": tf_keras.losses.BinaryCrossentropy(from_logits=True), "both": "mse"},
        {"both": ["mae"]},
        [1, 0.5],
    )
    model.save("model.h5")
    settings = yaml.safe_load(imported("model.h5")[0])
    rate = {"InverseTimeDecay": {"initial_learning_rate": 0.02, "decay_steps": 1, "decay_rate": 0.001}}
    assert settings["optimizer"] == {"SGD": {"learning_rate": rate, "momentum": 0.9}}
    assert settings["loss"] == {"alike": {"BinaryCrossentropy": {"from_logits": True}}, "both": "mse"}
    assert settings["loss_weights"] == {"alike": 1, "both": 0.5}
    assert settings["metrics"] == {"both": ["mean_absolute_error"]}


def test_a_keras_archive_of_keras_2(imported, shaken, assert_same):
    model = shaken(tf_keras.Sequential([old.LSTM(2, input_shape=(3, 2)), old.Dense(3), old.Dense(2)]))
    model.save("model.keras")
    assert_same(imported("model.keras")[1], model)


def test_cudnn_layers_and_their_weights(write, shaken, assert_same):
    cudnn = tf_keras.Sequential(
        [
            tf_keras.src.layers.CuDNNLSTM(3, return_sequences=True, input_shape=(4, 2)),
            tf_keras.src.layers.CuDNNGRU(2),
        ]
    )
    shaken(cudnn).save_weights(write("", "weights.h5"))
    plain = tf_keras.Sequential([old.LSTM(3, return_sequences=True, input_shape=(4, 2)), old.GRU(2)])
    plain.load_weights("weights.h5")  # Keras 2's own conversion
    model = specc.model_from_yaml(cudnn.to_json())
    model.load_weights("weights.h5")
    assert_same(model, plain)


def test_a_bytecode_lambda_is_marked_and_takes_its_weights_once_filled_in(cli, tmp_path, shaken, assert_same):
    layers = [old.Dense(3, input_shape=(2,)), old.Lambda(lambda x: x * 2, name="twice"), old.Dense(1)]
    original = shaken(tf_keras.Sequential(layers))
    original.save("model.h5")
    result = cli("import", "model.h5", "-o", "spec.yaml")
    spec = tmp_path / "spec.yaml"
    assert result.exit_code == 0
    assert "layer 'twice' is a Lambda that holds Python bytecode" in result.stderr
    assert "# write what it computed as an expression of `x`" in spec.read_text()
    with pytest.raises(specc.SpeccError, match="this Lambda has no expression yet"):
        specc.load(spec)
    spec.write_text(spec.read_text().replace("FILL_IN", "x * 2"))
    assert_same(specc.build(spec), original)


def test_custom_objects_stand_in_for_a_bytecode_lambda(assert_same):
    original = tf_keras.Sequential([old.Lambda(lambda x: x * 2, name="twice", input_shape=(2,))])
    with pytest.raises(specc.SpeccError, match="custom_objects={'twice': function}"):
        specc.model_from_yaml(original.to_json())
    assert_same(specc.model_from_yaml(original.to_json(), {"twice": lambda x: x + x}), original)


def test_a_model_without_an_input_shape_gets_a_marked_place(write, cli):
    config = json.loads(tf_keras.Sequential([old.Dense(2)]).to_json())
    result = cli("import", write(json.dumps(config), "model.json"))
    assert "inputs: {x: FILL_IN}" in result.stdout
    assert "the file does not say what the model takes" in result.stderr
