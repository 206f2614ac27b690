import re

import pytest
from markdown_it import MarkdownIt

BASE = """
model:
  inputs: {x: [4]}
  layers:
    - Dense: 8
    - Dense: 6
    - {Dense: 2, name: out}
loss: mse
"""


@pytest.fixture
def diff(cli, write):
    """The lines of `specc diff`, each as its cells."""

    def diff(before, after):
        result = cli("diff", write(before, "old/a.yaml"), write(after, "b.yaml"))
        assert result.exit_code == 0, result.stderr
        return [re.split(r"\s{2,}", line.strip()) for line in result.stdout.splitlines()[1:] if line]

    return diff


def layers(lines):
    return [cells for cells in lines if cells[0] in ("+", "-", "~")]


def test_another_spelling_is_no_difference(diff):
    respelt = BASE.replace("Dense: 8", "Dense: {units: 8, use_bias: true}").replace("mse", "MeanSquaredError")
    assert diff(BASE, respelt + "optimizer: {Adam: {}}\nseed: 0\ntrain: {epochs: 10}") == [
        ["No differences."]
    ]


def test_an_inserted_layer_does_not_shift_the_automatic_names(diff):
    lines = diff(BASE, BASE.replace("- Dense: 8", "- Dense: 4\n    - Dense: 8"))
    assert layers(lines) == [["+", "dense", "Dense", "[4]", "20", "units: 4"]]
    assert ["parameters", "108", "128", "+20"] in lines


def test_a_changed_size_shows_what_follows_from_it(diff):
    assert layers(diff(BASE, BASE.replace("Dense: 6", "Dense: {units: 3, activation: relu}"))) == [
        ["~", "dense_1", "Dense", "[6] -> [3]", "54 -> 27", "units: 6 -> 3; activation: default -> relu"],
        ["~", "out", "Dense", "[2]", "14 -> 8"],
    ]


def test_a_removed_layer_and_a_new_name(diff):
    after = BASE.replace("    - Dense: 8\n", "").replace("name: out", "name: y")
    found = layers(diff(BASE, after))
    assert [cells[:2] for cells in found] == [["-", "dense"], ["~", "dense"], ["~", "y"]]
    assert found[-1][-1] == "name: out -> y"


def test_rewiring_and_expressions_are_changes(diff):
    spec = """
    params: {k: 2}
    model:
      inputs: {x: [4]}
      layers: [{Dense: 4, name: a}, {Dense: 4, name: b}, {Add: {}, from: [b, a]}, {Lambda: x * $k}]
    """
    lines = diff(spec, spec.replace("[b, a]", "[b, x]").replace("k: 2", "k: 3"))
    assert [cells[-1] for cells in layers(lines)] == ["from: b, a -> b, x", "expr: x * 2 -> x * 3"]
    assert ["params.k", "2", "3"] in lines


def test_a_change_inside_a_shared_model_is_shown_once(diff):
    spec = """
    shared: {tower: {layers: [{Dense: {units: 2, activation: relu}}]}}
    model:
      inputs: {x: [2]}
      layers: [tower, tower]
    """
    assert [cells[1] for cells in layers(diff(spec, spec.replace("relu", "tanh")))] == ["tower.dense"]


def test_callbacks_are_compared_by_kind(diff):
    before = BASE + "callbacks: [{EarlyStopping: {patience: 2}}]"
    lines = diff(before, BASE + "callbacks: [TerminateOnNaN, {EarlyStopping: {patience: 3}}]")
    assert lines[2:] == [
        ["callbacks.EarlyStopping.patience", "2", "3"],
        ["callbacks.TerminateOnNaN", "not set", "on"],
    ]


def test_a_copy_without_its_data_borrows_the_sizes(cli, write, flowers):
    spec = flowers / "flowers.yaml"
    result = cli("diff", write(spec.read_text()), spec)
    assert (result.stdout.splitlines()[-1], result.stderr) == ("No differences.", "")


def test_a_run_equals_the_spec_that_made_it(cli, flowers):
    assert cli("diff", flowers / "runs/flowers/002", flowers / "flowers.yaml").stdout.endswith(
        "No differences.\n"
    )


def test_two_runs_in_markdown(cli, flowers):
    text = cli("diff", *sorted(flowers.glob("runs/*/*")), "--format", "markdown").stdout
    assert "| `params.width` | `1` | `8` |" in text
    assert "| `parameters` | 9 | 51 | +42 |" in text
    assert "| `test loss` |" in text
    assert MarkdownIt().enable("table").render(text).count("<table>") == 4


def test_another_port_or_dtype_is_a_change_though_shapes_stay(diff):
    spec = """
    model:
      inputs: {x: {shape: [3, 2], dtype: float32}}
      layers:
        - {LSTM: {units: 2, return_state: true}, name: enc}
        - {Dense: 2, from: enc.1, name: y}
      outputs: [y, enc.1]
    """
    lines = diff(spec, spec.replace("enc.1", "enc.2").replace("float32", "int32"))
    assert [cells[-1] for cells in layers(lines)] == ["dtype: float32 -> int32", "from: enc.1 -> enc.2"]
    assert ["model.outputs", "[y, enc.1]", "[y, enc.2]"] in lines
