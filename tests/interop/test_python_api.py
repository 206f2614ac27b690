"""`specc.model_to_yaml` and `specc.model_from_yaml`, on models that no spec made."""

import io

import keras
import pytest
import tf_keras
import yaml
from keras import layers

import specc


class Scale(keras.Layer):
    def __init__(self, factor, **options):
        super().__init__(**options)
        self.factor = factor

    def call(self, x):
        return x * self.factor


def halve(x):
    return x / 2


def test_custom_objects(assert_same):
    original = keras.Sequential(
        [keras.Input((3,)), Scale(3, name="triple"), layers.Dense(2, activation=halve), layers.Lambda(halve)]
    )
    text = specc.model_to_yaml(original)
    with pytest.raises(specc.SpeccError, match="layer 'triple' is of the class `Scale`"):
        specc.model_from_yaml(text)
    model = specc.model_from_yaml(text, custom_objects={"Scale": Scale, "halve": halve})
    model.set_weights(original.get_weights())
    assert isinstance(model, keras.Sequential)
    assert_same(model, original)


@pytest.mark.parametrize("given", [str, str.encode, io.StringIO])
def test_text_bytes_and_open_files(given):
    text = specc.model_to_yaml(keras.Sequential([keras.Input((3,)), layers.Dense(2)]))
    assert specc.model_from_yaml(given(text)).count_params() == 8


@pytest.mark.parametrize("name", ["model.weights.h5", "model.keras", "model.h5"])
def test_load_weights_takes_each_of_keras_3s_files(tmp_path, shaken, assert_same, name):
    given = keras.Input((3,))
    both = layers.Add()([layers.Dense(2)(given), layers.BatchNormalization()(layers.Dense(2)(given))])
    original = shaken(keras.Model(given, both * 2))
    (original.save_weights if "weights" in name else original.save)(tmp_path / name)
    model = specc.model_from_yaml(specc.model_to_yaml(original))
    model.load_weights(tmp_path / name)
    assert_same(model, original)


def test_masks_reach_the_same_layers_in_keras_2(assert_same):
    stacked = [layers.Embedding(3, 2, mask_zero=True), layers.GRU(2, return_sequences=True), layers.GRU(2)]
    original = keras.Sequential([keras.Input((5,), dtype="int32"), *stacked])
    model = tf_keras.models.model_from_config(yaml.safe_load(specc.model_to_yaml(original)))
    model.set_weights(original.get_weights())
    assert_same(model, original)


def test_keras_3s_layout_comes_with_a_warning():
    original = keras.Sequential([keras.Input((4,)), layers.RMSNormalization(name="rms")])
    with pytest.warns(UserWarning, match="layer 'rms' needs the class `RMSNormalization`"):
        text = specc.model_to_yaml(original)
    assert isinstance(specc.model_from_yaml(text).layers[0], layers.RMSNormalization)


def test_bytecode_is_never_written():
    with pytest.raises(specc.SpeccError, match="layer 'twice' holds an anonymous function"):
        specc.model_to_yaml(
            keras.Sequential([keras.Input((4,)), layers.Lambda(lambda x: x * 2, name="twice")])
        )
