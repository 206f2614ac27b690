import json
from pathlib import Path

import keras
import numpy as np
import onnxruntime
import pytest
import tensorflow as tf
import tf_keras

import specc
from specc.interop.exports import keras_files
from specc.pipeline import exporting

SPEC = """
data:
  source: {table: birds.csv}
  inputs: {features: [wing length, island]}
  targets: {species: species}
shared:
  body:
    layers: [{Dense: {units: 4, activation: gelu}}]
model:
  layers:
    - body
    - {Dense: {units: $data.species.classes, activation: softmax}, name: species}
loss: sparse_categorical_crossentropy
optimizer: {Adam: 0.1}
train: {epochs: 2, batch_size: 4}
export: [json, saved_model, onnx, litert]
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("birds")
    rows = [f"{10 + n % 5},Biscoe,wren\n{50 + n % 5},Dream,gull\n" for n in range(20)]
    (folder / "birds.csv").write_text("wing length,island,species\n" + "".join(rows))
    (folder / "birds.yaml").write_text(SPEC)
    result = specc.train(folder / "birds.yaml", out=folder / "run")
    assert not result.problems
    return result.folder


@pytest.fixture(scope="module")
def rows(run):
    """Encoded inputs, and what the run's model gives for them."""
    model = keras.saving.load_model(run / "model.keras")
    inputs = np.random.default_rng(0).random((3, model.input_shape[1]), "float32")
    return inputs, model(inputs).numpy()


def test_every_run_has_yaml_and_weights(run, rows):
    text = (run / "model.yaml").read_text()
    assert "!!" not in text
    model = specc.model_from_yaml(text)
    model.load_weights(run / "weights.h5")
    np.testing.assert_allclose(model(rows[0]), rows[1], atol=1e-6)


def test_json_opens_in_keras_2(run, rows):
    model = tf_keras.models.model_from_json((run / "model.json").read_text())
    model.load_weights(run / "weights.h5")
    np.testing.assert_allclose(model(rows[0]), rows[1], atol=1e-6)


def test_the_saved_model_takes_raw_fields_and_names_the_class(run):
    loaded = tf.saved_model.load(run / "saved_model")
    fields = {"wing_length": tf.constant([11.0, 52.0]), "island": tf.constant(["Biscoe", "Dream"])}
    serve = loaded.signatures["serving_default"]
    types = serve.structured_input_signature[1]
    answers = serve(**{name: tf.cast(value, types[name].dtype) for name, value in fields.items()})
    assert answers["species"].numpy().tolist() == [b"wren", b"gull"]
    assert min(answers["species_probability"]) > 0.5


def test_onnx(run, rows):
    session = onnxruntime.InferenceSession(run / "model.onnx")
    np.testing.assert_allclose(session.run(["species"], {"features": rows[0]})[0], rows[1], atol=1e-5)


@pytest.mark.filterwarnings("ignore:.*tf.lite.Interpreter")
def test_litert(run, rows):
    serve = tf.lite.Interpreter(str(run / "model.tflite")).get_signature_runner()
    np.testing.assert_allclose(serve(features=rows[0])["species"], rows[1], atol=1e-5)


def test_a_part(run, rows, cli):
    assert (
        cli("export", run, "--format", "keras", "--part", "body", "-o", "body.keras").stdout == "body.keras\n"
    )
    whole = keras.saving.load_model(run / "model.keras")
    np.testing.assert_allclose(
        keras.saving.load_model("body.keras")(rows[0]), whole.get_layer("body")(rows[0])
    )


def test_a_part_takes_raw_fields_too(run, cli):
    assert cli("export", run, "--format", "saved_model", "--part", "body", "-o", "body/1").exit_code == 0
    serve = tf.saved_model.load("body/1").signatures["serving_default"]
    assert set(serve.structured_input_signature[1]) == {"wing_length", "island"}
    assert [output.shape for output in serve.structured_outputs.values()] == [(None, 4)]


def test_an_export_replaces_nothing_unasked(run, cli, write):
    mine = write("mine", "folder/notes.json")
    assert "--force" in cli("export", run, "--format", "json", "-o", mine).stderr
    assert (
        "holds other files" in cli("export", run, "--format", "saved_model", "-o", "folder", "--force").stderr
    )
    assert "what it is made from" in cli("export", run, "--format", "keras", "-o", run, "--force").stderr
    assert mine.read_text() == "mine"
    result = cli("export", run, "--format", "json", "-o", mine, "--force")
    assert result.stdout.split() == [str(mine), str(mine.with_name("notes_weights.h5"))]
    assert json.loads(mine.read_text())["class_name"] == "Functional"


def test_an_export_that_differs_is_not_written(run, cli, monkeypatch, tmp_path):
    monkeypatch.setattr(keras_files, "load_weights", lambda *arguments: None)
    result = cli("export", run, "--format", "yaml", "-o", "out")
    assert (result.exit_code, "when loaded again" in result.stderr) == (1, True)
    assert not list((tmp_path / "out").iterdir())


def test_a_missing_extra_is_reported_before_training(run, cli, monkeypatch, tmp_path):
    monkeypatch.setattr(exporting, "find_spec", lambda name: None)
    result = cli("train", run.parent / "birds.yaml")
    assert (result.exit_code, "its `onnx` extra" in result.stderr) == (1, True)
    assert not (tmp_path / "runs").exists()


def with_weights(write, model):
    """A spec that has weights, which stands for a run."""
    specc.build(write(model)).save_weights("start.weights.h5")
    return write(model + "\nweights: start.weights.h5")


def test_the_json_of_plain_layers_opens_in_keras_3_too(write, cli, assert_same):
    spec = with_weights(write, "model: {inputs: {x: [4]}, layers: [{Dense: 3}, {Dense: 2}]}")
    assert cli("export", spec, "--format", "json", "-o", "model.json").exit_code == 0
    model = keras.models.model_from_json(Path("model.json").read_text())
    model.load_weights("weights.h5")
    assert_same(model, specc.build(spec))


def test_what_keras_2_lacks_is_named(write, cli, assert_same):
    spec = with_weights(write, "model: {inputs: {x: [4]}, layers: [{GroupNormalization: 2, name: groups}]}")
    result = cli("export", spec, "--format", "yaml", "-o", "model.yaml")
    assert "Keras 3's layout: layer 'groups' needs the class `GroupNormalization`" in result.stderr
    model = specc.model_from_yaml(Path("model.yaml").read_text())
    model.load_weights("weights.h5")
    assert_same(model, specc.build(spec))


def test_a_served_model_does_not_augment(write, cli):
    spec = with_weights(write, "model: {inputs: {x: [4, 4, 1]}, layers: [RandomFlip, Flatten]}")
    assert cli("export", spec, "--format", "onnx", "-o", "model.onnx").exit_code == 0
    images = np.arange(320, dtype="float32").reshape(20, 4, 4, 1)
    (found,) = onnxruntime.InferenceSession("model.onnx").run(None, {"x": images})
    np.testing.assert_array_equal(found, images.reshape(20, 16))


def test_a_text_model_serves_text(write, cli):
    write("text,mood\n" + "good fine,up\nbad poor,down\n" * 4, "notes.csv")
    spec = """
        data:
          source: {table: notes.csv}
          inputs: {words: {text: {field: text, length: 2}}}
          targets: {mood: mood}
        model:
          layers:
            - Embedding: {input_dim: $data.words.tokens, output_dim: 4}
            - Flatten
            - Dense: {units: 2, activation: softmax}
        loss: sparse_categorical_crossentropy
        optimizer: {Adam: 0.1}
        train: {epochs: 2, batch_size: 2, precision: mixed_bfloat16}
    """
    assert cli("train", write(spec), "--out", "run").exit_code == 0
    assert cli("export", "run", "--format", "saved_model", "-o", "served").stderr == ""
    loaded = tf.saved_model.load("served")
    answers = loaded.signatures["serving_default"](text=tf.constant(["Good, fine!", "bad poor"]))
    assert answers["mood"].numpy().tolist() == [b"up", b"down"]


def test_state_is_not_dropped_silently(write, cli):
    spec = with_weights(write, "model: {inputs: {x: [3, 2]}, layers: [{LSTM: {units: 2, stateful: true}}]}")
    assert "cannot carry the state" in cli("export", spec, "--format", "onnx", "-o", "model.onnx").stderr


def test_a_recurrent_layer_fixes_the_batch_size_of_litert(write, cli):
    spec = with_weights(write, "model: {inputs: {x: [3, 2]}, layers: [{LSTM: 2}]}")
    result = cli("export", spec, "--format", "litert", "-o", "model.tflite")
    assert (result.exit_code, "one row at a time" in result.stderr) == (0, True)
