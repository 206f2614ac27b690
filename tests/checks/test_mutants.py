"""A spec with one thing changed gets a message with a position, or trains. It never gives a traceback."""

import copy
import os

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import specc
from specc.catalogue import entries, spellings
from specc.pipeline.validating import Validation

TABLE = """
params: {width: 4}
data:
  source: {synthetic: {rows: 12, fields: {x: "normal(shape=[4, 2])", y: "integers(3)"}}}
  split: {validation: 0.25}
blocks:
  unit: {layers: [{Conv1D: {filters: $width, kernel_size: 2, padding: same}}, ReLU]}
model:
  inputs: {x: [4, 2]}
  layers:
    - {unit: {}, repeat: 2, name: a}
    - {Lambda: "x * 2 + a"}
    - GlobalAveragePooling1D
    - {Dense: {units: 3, activation: softmax}}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {SGD: {learning_rate: 0.01}}
train: {epochs: 1, batch_size: 16, plan: loop}
callbacks: [{EarlyStopping: {monitor: val_loss}}]
"""
HEADS = """
data:
  source: {synthetic: {rows: 8, fields: {a: "normal(shape=[3])", b: "normal(shape=[3])", size: "normal()", same: "integers(2)"}}}
  inputs: {a: a, b: {array: {field: b, then: x + 1}}}
  targets: {size: size, same: same}
shared:
  tower: {layers: [{Dense: {units: 2, kernel_regularizer: {L2: 0.1}}}, {Dropout: 0.1}]}
model:
  layers:
    - {tower: {}, from: a, name: left}
    - {tower: {}, from: b, name: right}
    - {Concatenate: {}, from: [left, right], name: both}
    - {Dense: 1, name: size}
    - {Dense: {units: 1, activation: sigmoid}, from: both, name: same}
  outputs: [size, same]
loss: {size: {Lambda: "mean(abs(y_true - y_pred), axis=-1)"}, same: binary_crossentropy}
loss_weights: {size: 0.5}
metrics: {same: [AUC]}
train: {phases: [{epochs: 1, freeze: [tower]}], plan: loop}
"""
VALUES = [
    None, True, 0, 1, -1, 3, 0.5, 1e9, "", "x", "a", "left", "$width", "$data.y.classes", "$(1 / 0)", "code.f",
    "softmax", "mean(x)", "y_true", "val_accuracy", [], [1], [2, 2], ["a", "a"], {}, {"a": 1},
]  # fmt: skip
KINDS = [
    *entries("layer"),
    *spellings("loss"),
    *spellings("metric"),
    *entries("optimizer"),
    *entries("callback"),
]
EXAMPLES = int(os.environ.get("SPECC_MUTANTS", 120))


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def mutate(text, seed):
    random, spec = np.random.default_rng(seed), yaml.safe_load(text)

    def pick(options):
        return copy.deepcopy(options[random.integers(len(options))])

    everywhere = list(places(spec))
    owner, key = everywhere[random.integers(len(everywhere))]
    match random.integers(5):
        case 0:
            del owner[key]
        case 1:
            owner[key] = pick(VALUES)
        case 2:
            owner[key] = pick([other[name] for other, name in everywhere])
        case _:
            named = [(o, k) for o, k in everywhere if k in KINDS or o[k] in KINDS]
            owner, key = named[random.integers(len(named))]
            old = key if key in KINDS else owner[key]
            family = next(
                f for f in ("layer", "metric", "loss", "optimizer", "callback") if old in spellings(f)
            )
            if key in KINDS:
                owner[pick(list(entries(family)))] = owner.pop(key)
            else:
                owner[key] = pick(list(entries(family)))
    return yaml.safe_dump(spec, sort_keys=False)


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    def outcome(text):
        folder = tmp_path_factory.mktemp("mutant")
        (path := folder / "spec.yaml").write_text(text)
        if errors := [found for found in Validation().of_file(path) if found.severity == "error"]:
            return errors
        try:
            result = specc.train(
                path, ["train.epochs=1"] * ("phases" not in text), out=folder / "run", quiet=True
            )
        except specc.SpeccError as failure:
            # A spec needs neither to be valid, and no rule can know that a loss will overflow.
            assert failure.diagnostics[0].code in ("no-data", "missing-loss", "diverged"), (
                f"{failure}\n{text}"
            )
            return failure.diagnostics[:0]
        assert result.history and not result.problems
        return []

    return outcome


@pytest.mark.parametrize("text", [TABLE, HEADS])
def test_the_originals_train(outcome, text):
    assert outcome(text) == []


@settings(max_examples=EXAMPLES, phases=["generate"])
@given(text=st.sampled_from([TABLE, HEADS]), seed=st.integers(0, 2**32))
def test_a_mutant_is_refused_at_a_line_or_trains(outcome, text, seed):
    mutant = mutate(text, seed)
    for found in outcome(mutant):
        assert found.position and found.position.line and found.help, f"{found}\n{mutant}"
