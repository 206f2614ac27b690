"""An imported spec is what a person would write: a short spec comes back as it was."""

import keras
import pytest
import yaml
from keras import layers

import specc

SHORT = {
    "defaults": """
        model:
          inputs: {x: [8, 8, 1]}
          layers:
            - Conv2D: {filters: 2, kernel_size: 3, padding: same, kernel_initializer: he_normal}
            - BatchNormalization
            - MaxPooling2D: 3
            - Reshape: [4, 2]
            - Bidirectional: {layer: {LSTM: 2}}
            - {Dense: {units: 3, kernel_regularizer: {L2: 0.001}}, name: digit, trainable: false}
    """,
    "repeats": """
        model:
          inputs: {x: [4]}
          layers:
            - {Dense: 4, repeat: 3}
            - {Dense: {units: $units, activation: relu}, each: {units: [5, 4, 3]}}
    """,
    "blocks": """
        blocks:
          dense_block:
            params: {copies: 2, units: 5}
            layers: [{Dense: $units, repeat: $copies}, LayerNormalization, {Dropout: 0.5}]
        model:
          inputs: {x: [4]}
          layers:
            - {dense_block: {}, each: {copies: [2, 2, 3], units: [5, 4, 3]}}
    """,
    "expressions": """
        shared:
          tower: {layers: [{Dense: 2}]}
        model:
          inputs: {a: [4], b: [4]}
          layers:
            - {tower: {}, name: tower, from: a}
            - {tower: {}, from: b}
            - {Lambda: "sqrt(sum(square(tower - x), axis=1, keepdims=true))", name: distance}
    """,
    "samples and weights": """
        model:
          inputs: {x: [4]}
          layers:
            - Lambda: {expr: x + scale * normal(like=x), weights: {scale: 0.5}}
    """,
    "masks": """
        model:
          inputs: {x: {shape: [4], dtype: int32}}
          layers:
            - Embedding: {input_dim: 5, output_dim: 2, mask_zero: true}
            - {Lambda: x * 2.0, name: twice}
            - {MultiHeadAttention: {num_heads: 1, key_dim: 2}, from: {query: twice, value: twice}}
            - {GRU: {units: 2, return_sequences: true}, repeat: 2}
            - GlobalAveragePooling1D
    """,
}


@pytest.mark.parametrize("name", SHORT)
def test_a_short_spec_comes_back_as_it_was(write, cli, name):
    exported = write(specc.model_to_yaml(specc.build(write(SHORT[name]))), "model.yaml")
    assert yaml.safe_load(cli("import", exported).stdout) == yaml.safe_load(SHORT[name])


def test_keep_names_folds_nothing(write, cli):
    exported = write(specc.model_to_yaml(specc.build(write(SHORT["repeats"]))), "model.yaml")
    listed = yaml.safe_load(cli("import", exported, "--keep-names").stdout)["model"]["layers"]
    assert [layer["name"] for layer in listed] == ["dense", *(f"dense_{number}" for number in range(1, 6))]


def test_keras_3_brings_its_loss_its_optimizer_and_what_it_adapted(imported, assert_same):
    lookup, normalization = layers.IntegerLookup(output_mode="multi_hot"), layers.Normalization()
    lookup.adapt([2, 2, 1])
    normalization.adapt(lookup([[1], [2], [7]]))
    original = keras.Sequential([keras.Input((2,), dtype="int64"), lookup, normalization, layers.Dense(1)])
    schedule = keras.optimizers.schedules.CosineDecay(0.1, 100)
    original.compile(keras.optimizers.AdamW(schedule, clipnorm=1), keras.losses.Huber(2.0), metrics=["mae"])
    original.save("model.keras")
    text, model = imported("model.keras")
    settings = yaml.safe_load(text)
    rate = {"CosineDecay": {"initial_learning_rate": 0.1, "decay_steps": 100}}
    assert settings["optimizer"] == {"AdamW": {"learning_rate": rate, "clipnorm": 1}}
    assert (settings["loss"], settings["metrics"]) == ({"Huber": 2}, ["mae"])
    assert_same(model, original)


def test_a_mask_that_keras_3_lost_stays_lost(imported, shaken, assert_same):
    ids = keras.Input((5,), dtype="int32")
    words = layers.Embedding(3, 2, mask_zero=True)(ids)
    steps, state = layers.GRU(2, return_sequences=True, return_state=True)(words)
    ends = [layers.GRU(2)(steps), layers.GRU(2)(words, initial_state=state), keras.ops.sum(words, axis=1)]
    more = layers.Embedding(3, 2, mask_zero=True)(ids)
    ends.append(layers.GRU(2)(layers.Add()([words, layers.Embedding(3, 2)(ids)])))
    mixed = layers.Add()([more, layers.MultiHeadAttention(1, 2)(more, more)])
    original = shaken(keras.Model(ids, layers.Concatenate()([*ends, layers.GlobalAveragePooling1D()(mixed)])))
    original.save("model.keras")
    text, model = imported("model.keras")
    assert "unmasked(x)" in text
    assert_same(model, original)


def test_with_its_code_a_custom_layer_imports_whole(write, imported, shaken, assert_same):
    code = write("import keras\nclass Wide(keras.layers.Dense): pass\n", "wide.py")
    wide = specc.compiler.Code([code]).objects["Wide"]
    original = shaken(keras.Sequential([keras.Input((3,)), wide(2)]))
    original.save("model.keras")
    text, model = imported("model.keras", code=[code])
    assert "code.Wide" in text
    assert_same(model, original)
