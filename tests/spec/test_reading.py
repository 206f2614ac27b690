"""The front end, which needs no TensorFlow."""

import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from specc import SpeccError, load
from specc.spec import document, dump, loads

MODEL = "model:\n  inputs: {x: [4]}\n  layers:\n    - {Dense: 2, name: größe}\n"


def mistakes(text, *overrides):
    with pytest.raises(SpeccError) as caught:
        loads(text, "spec.yaml", overrides)
    return caught.value.diagnostics


def test_scalars_are_those_of_yaml_1_2():
    names = "abcdef"
    text = f"params: {{a: 1e-3, b: no, c: 010, d: on, e: ~, f: 0x10}}\n{MODEL}"
    assert loads(text, "spec.yaml").params == dict(zip(names, [0.001, "no", 10, "on", None, 16], strict=True))


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("spec.yml", "\ufeff---\n" + MODEL.replace("\n", "\r\n") + "...\r\n"),
        ("spec.json", json.dumps(yaml.safe_load(MODEL), indent="\t")),
        (
            "spec.JSON",
            "\ufeff" + json.dumps(yaml.safe_load(MODEL), ensure_ascii=False, separators=(",", ":")),
        ),
    ],
)
def test_a_spec_as_editors_save_it_reads_like_a_clean_one(tmp_path, name, saved):
    (tmp_path / name).write_bytes(saved.encode())
    assert load(tmp_path / name).model == loads(MODEL, "spec.yaml").model


def test_anchors_and_merge_keys():
    text = "model:\n  inputs: {x: [4]}\n  layers:\n    - Dense: &a {units: 2, use_bias: false}\n    - Dense: {<<: *a, units: 3}"
    assert loads(text, "spec.yaml").model.layers[1].kind.arguments == {"units": 3, "use_bias": False}


def test_independent_mistakes_come_in_one_run_in_their_order():
    found = mistakes("""\
model:
  inputs: {x: [4]}
  layers:
    - Dnse: 2
    - Dense: {units: -1}
    - {Dense: $width, from: nowhere}
loss: mse
optimizer: {Adam: {lr: 1}}
trian: {}
""")
    assert [(each.position.line, each.code) for each in found] == [
        (4, "unknown-kind"), (5, "wrong-value"), (6, "unknown-param"), (6, "unknown-name"), (8, "old-spelling"),
        (9, "unknown-key"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("layer", "advice"),
    [
        ("{Dense: {units: ${width}}}", "$width"),
        ("{Lambda: maximum(x, 0)}", "quot"),
        ("{Lambda: x[:, 0]}", "quot"),
        ("Convolution2D: {filters: 1, kernel_size: 1}", "Conv2D"),
        ("Dense: {units: 1, input_shape: [4]}", "model.inputs"),
        ("Dense: {units: 1, activation: None}", "null"),
        ("Dense: {units: 1, name: a}", "beside"),
        ("Dense: !!python/object/apply:os.getcwd []", "tag"),
    ],
)
def test_common_slips_get_their_own_advice(layer, advice):
    (found,) = mistakes(f"params: {{width: 2}}\n{MODEL}    - {layer}\n")
    assert found.position.line == 6
    assert advice in f"{found.message} {found.help}"


def test_extends_merges_mappings_replaces_kinds_and_removes_with_null(write):
    write(
        f"{MODEL}loss: mse\noptimizer: {{Adam: {{beta_1: 0.5}}}}\nmetrics: [mae]\nweights: w.h5\nseed: 3",
        "bases/a.yaml",
    )
    write("extends: bases/a.yaml\noptimizer: {Adam: 0.1}\nmetrics: null", "b.yaml")
    merged = load(write("extends: b.yaml\noptimizer: {Adam: {beta_2: 0.6}}\nseed: null"))
    assert merged.train.phases[0].optimizer.arguments == {"learning_rate": 0.1, "beta_1": 0.5, "beta_2": 0.6}
    assert (merged.objectives["größe"].metrics, merged.seed) == ((), 0)
    assert merged.weights == Path("bases/w.h5").absolute()
    assert load(write("extends: bases/a.yaml\noptimizer: sgd")).train.phases[0].optimizer.arguments == {}


def test_set_addresses_list_items_by_name():
    spec = loads(MODEL, "spec.yaml", ["model.layers.größe.Dense.units=7", "train.epochs=3"])
    assert (spec.model.layers[0].kind.arguments["units"], spec.train.epochs) == (7, 3)
    assert mistakes(MODEL, "train.epoch=3")[0].help == "did you mean `epochs`?"


def test_each_and_repeat_chain_their_copies():
    text = MODEL + "    - {Dense: $(2 * $n), each: {n: [1, 2]}, repeat: 2, from: x, name: last}"
    copies = loads(text, "spec.yaml").model.layers[1:]
    assert [layer.kind.arguments["units"] for layer in copies] == [2, 2, 4, 4]
    assert [layer.sources.path for layer in copies] == ["x", *(layer.name for layer in copies[:-1])]
    assert copies[-1].name == "last"


def test_a_dumped_or_resolved_spec_means_the_same(project, tmp_path, cli):
    for path in (project / "specs").glob("*.yaml"):
        spec = load(path)
        dumped = loads(dump(spec, tmp_path / "run"), tmp_path / "run/spec.yaml")
        resolved = loads(cli("resolve", path).stdout, "spec.yaml")
        assert document(dumped) == document(resolved) == document(spec), path


LAUGHS = "".join(f"  p{n}: &p{n} [{', '.join([f'*p{n - 1}'] * 9)}]\n" for n in range(1, 12))
DOUBLING = "".join(f"  b{n}: {{layers: [b{n + 1}, b{n + 1}, b{n + 1}]}}\n" for n in range(15))


@pytest.mark.parametrize(
    "text",
    [
        f"params:\n  p0: &p0 1\n{LAUGHS}{MODEL}",
        f"params:\n  p0: 1\n{LAUGHS.replace('*', '$').replace('&', '#').replace(' #', ' &')}{MODEL}",
        "params: {a: " + "[" * 5000 + "]" * 5000 + "}",
        f"{MODEL}    - {{ReLU: {{}}, repeat: 1000000000000}}",
        f"blocks:\n{DOUBLING}  b15: {{layers: [ReLU]}}\n{MODEL}    - b0",
        f"{MODEL}    - Lambda: {'x + ' * 5000}x",
        f"{MODEL}    - Lambda: {'(' * 500}x{')' * 500}",
    ],
    ids=["aliases", "params", "nesting", "repeat", "blocks", "long expression", "deep expression"],
)
def test_a_spec_past_a_limit_is_refused(text):
    assert "limit" in [found.code for found in mistakes(text)]


def test_files_that_extend_each_other_are_refused(write):
    write("extends: spec.yaml", "other.yaml")
    with pytest.raises(SpeccError, match="cycle"):
        load(write("extends: other.yaml"))


PIECES = [*"{}[]:,-&*!|>'\"#$()\n \t.=?", "null", "1e9", "<<", "$data.", "Dense", "from", "é", "\0"]


@settings(max_examples=300)
@given(edits=st.lists(st.tuples(st.integers(0, 700), st.integers(0, 9), st.sampled_from(PIECES)), max_size=3))
def test_damaged_text_never_gives_a_traceback(project, edits):
    text = (project / "specs/penguins.yaml").read_text()
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    try:
        assert loads(text, "spec.yaml").model.layers
    except SpeccError as failure:
        assert all(found.position for found in failure.diagnostics)


def test_a_setting_is_not_taken_for_the_kind_of_the_same_name():
    train = loads(f"{MODEL}train: {{precision: mixed_bfloat16}}", "spec.yaml", ["train.epochs=2"]).train
    assert (train.precision, train.epochs) == ("mixed_bfloat16", 2)
