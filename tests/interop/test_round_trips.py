"""From a spec to Keras 2's files, into Keras 2 itself, and back to a spec."""

from pathlib import Path

import pytest
import tf_keras
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import specc
from specc.compiler import Code, build_network
from specc.data import stand_in_facts
from specc.interop.exports.keras_files import write_text
from specc.interop.exports.probes import probe, run
from specc.spec import bind

# tests/tf25 takes every example there and back, the large ones too.
SMALL_EXAMPLES = ["bag_of_words", "linear_regression", "seq2seq", "siamese", "transformer", "unet", "vae"]
FIXTURES = sorted((Path(__file__).parent / "specs").glob("*.yaml"))


def export(model):
    """Gives the reason, if the layout is Keras 3's."""
    return write_text(model, Path("model.yaml"), Path("weights.h5"), {})


def opened_by_keras2():
    model = tf_keras.models.model_from_config(yaml.safe_load(Path("model.yaml").read_text()))
    model.load_weights("weights.h5")
    return model


@pytest.mark.parametrize("spec", FIXTURES, ids=lambda path: path.stem)
def test_keras_2_and_the_import_predict_the_same(spec, shaken, imported, assert_same):
    model = shaken(specc.build(spec))
    assert export(model) is None
    assert_same(opened_by_keras2(), model)
    assert_same(imported("model.yaml", "--weights", "weights.h5")[1], model)


@pytest.mark.parametrize("spec", FIXTURES, ids=lambda path: path.stem)
def test_a_keras_archive_imports(spec, shaken, imported, assert_same):
    model = shaken(specc.build(spec))
    model.save("model.keras")
    assert_same(imported("model.keras")[1], model)


def test_a_mask_that_a_merge_made_reaches_attention(write, shaken, imported, assert_same):
    spec = """
        model:
          inputs: {x: {shape: [4], dtype: int32}}
          layers:
            - {Embedding: {input_dim: 3, output_dim: 2, mask_zero: true}, name: words}
            - {Add: {}, from: [words, words]}
            - SimpleRNN: {units: 2, return_sequences: true}
            - Lambda: x * 2
            - MultiHeadAttention: {num_heads: 1, key_dim: 2}
            - GlobalAveragePooling1D
    """
    model = shaken(specc.build(write(spec)))
    assert export(model) is None
    model.save("model.keras")
    assert_same(imported("model.yaml", "--weights", "weights.h5")[1], model)
    assert_same(imported("model.keras")[1], model)


@pytest.mark.parametrize("name", SMALL_EXAMPLES)
def test_an_example_goes_there_and_back(name, project, imported):
    spec = specc.load(project / "specs" / f"{name}.yaml")
    model = build_network(bind(spec, stand_in_facts(spec)), Code()).model
    export(model)
    again = imported("model.yaml", "--weights", "weights.h5")[1]
    expected = probe(model)
    assert expected.difference(run(again, expected.inputs)) is None


STEPS = [
    {"Dense": 4},
    {"Dense": {"units": 4, "activation": "silu", "use_bias": False}},
    {"Conv1D": {"filters": 4, "kernel_size": 2, "padding": "causal"}},
    {"BatchNormalization": {}},
    {"LayerNormalization": {}, "trainable": False},
    {"PReLU": {}},
    {"Dropout": 0.5},
    {"SimpleRNN": {"units": 4, "return_sequences": True}},
    {"Lambda": "tanh(x - mean(x, axis=1, keepdims=true))[:, ::-1]"},
    {"residual": {}},
    {"tower": {}},
]
JOINS = [{"Add": {}}, {"Maximum": {}}, {"Lambda": "x[0] * sigmoid(x[1])"}, {"gate": {}}]
PARTS = {
    "residual": {"layers": [{"Dense": 4, "name": "inner"}, {"Add": {}, "from": ["input", "inner"]}]},
    "tower": {"layers": [{"Dense": 3}, "BatchNormalization", {"Dense": 4}]},
    "gate": {"inputs": ["p", "q"], "layers": [{"Concatenate": {}, "from": ["q", "p"]}, {"Dense": 4}]},
}


@st.composite
def graphs(draw):
    names, layers, used = ["a", "b"], [], set()
    for number in range(draw(st.integers(3, 8))):
        kind = draw(st.sampled_from(STEPS + JOINS))
        sources = [draw(st.sampled_from(names[::-1])) for _ in range(1 + (kind in JOINS))]
        copies = {"repeat": draw(st.integers(1, 3))} if kind in STEPS else {}
        names.append(f"n{number}")
        layers.append(kind | copies | {"name": names[-1], "from": sources if kind in JOINS else sources[0]})
        used.update(sources)
    parts = {name: part for name, part in PARTS.items() if any(name in layer for layer in layers)}
    return {
        "blocks": {name: part for name, part in parts.items() if name == "residual"},
        "shared": {name: part for name, part in parts.items() if name != "residual"},
        "model": {
            "inputs": {name: [3, 4] for name in names[:2] if name in used},
            "layers": layers,
            "outputs": [name for name in names[2:] if name not in used],
        },
    }


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(graph=graphs())
def test_random_graphs_go_there_and_back(graph, write, shaken, imported, assert_same):
    model = shaken(specc.build(write(yaml.safe_dump(graph))))
    assert export(model) is None
    assert_same(opened_by_keras2(), model)
    _, again = imported("model.yaml", "--weights", "weights.h5")
    assert_same(again, model)
    assert len(again.trainable_weights) == len(model.trainable_weights)
