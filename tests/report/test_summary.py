import json

import pytest
from markdown_it import MarkdownIt

TWINS = """
blocks:
  pair:
    layers: [{Dense: 4, name: first}, {Dense: 4, name: second}]
shared:
  tower:
    layers: [pair]
model:
  inputs: {a: [3], b: [3]}
  layers:
    - {tower: {}, from: a, name: left}
    - {tower: {}, from: b, name: right}
    - Lambda: {expr: "sum(square(left - right), axis=1, keepdims=true) * p", weights: {p: 3.0}}
      name: distance
"""


def test_vgg16_has_its_published_size(cli, project):
    found = json.loads(cli("summary", project / "specs/vgg16.yaml", "--format", "json").stdout)
    assert found["parameters"] == found["trainable_parameters"] == 138_357_544
    assert sum(layer["parameters"] for layer in found["layers"]) == 138_357_544
    assert found["flops"] == 2 * 15_470_264_320
    assert found["memory"]["weights"] == 4 * 138_357_544
    assert list(found["inputs"].values()) == [[None, 224, 224, 3]]
    assert list(found["outputs"].values()) == [[None, 1000]]


def test_a_model_too_large_for_memory_is_summarised(summary):
    found = summary("model: {inputs: {x: [1000000]}, layers: [{Dense: 1000000}]}")
    assert found["parameters"] == 10**12 + 10**6


def test_a_shared_model_counts_once_and_a_lambda_is_one_layer(summary):
    found = summary(TWINS)
    assert [(it["name"], it["parameters"]) for it in found["layers"]] == [
        ("left", 36),
        ("right", 0),
        ("distance", 1),
    ]
    assert found["parameters"] == 37
    assert found["flops"] == 2 * 2 * (12 + 16)
    assert found["layers"][2]["from"] == ["left", "right"]
    assert found["shared"]["tower"]["uses"] == 2
    assert [it["name"] for it in found["shared"]["tower"]["layers"]] == ["pair.first", "pair.second"]


def test_text_shows_blocks_sharing_and_expressions(cli, write):
    lines = cli("summary", write(TWINS)).stdout.splitlines()
    assert "tower: shared, used twice, 36 parameters" in lines
    assert [line.split()[0] for line in lines if line.startswith("  ")] == ["first", "second"]
    assert sum("sum(square(left - right), axis=1, keepdims=true) * p" in line for line in lines) == 1


@pytest.mark.parametrize(
    ("shape", "layer", "products"),
    [
        ("[5, 3]", "{Dense: 4}", 5 * 3 * 4),
        ("[8, 8, 4]", "{Conv2D: {filters: 6, kernel_size: 3, groups: 2}}", 36 * 9 * 2 * 6),
        ("[8, 8, 4]", "{DepthwiseConv2D: {kernel_size: 3}}", 36 * 9 * 4),
        ("[8, 8, 4]", "{SeparableConv2D: {filters: 6, kernel_size: 3}}", 36 * (9 * 4 + 4 * 6)),
        ("[8, 8, 4]", "{Conv2DTranspose: {filters: 6, kernel_size: 2, strides: 2}}", 64 * 4 * 4 * 6),
        ("[5, 3]", "{LSTM: 4}", 5 * 4 * 4 * (3 + 4)),
        ("[5, 3]", "{Bidirectional: {layer: {GRU: 4}}}", 2 * 5 * 3 * 4 * (3 + 4)),
        ("[2, 5, 5, 1]", "{ConvLSTM2D: {filters: 2, kernel_size: 3}}", 2 * 9 * 9 * 4 * 2 * (1 + 2)),
        ("[5, 3]", "{TimeDistributed: {layer: {Dense: 4}}}", 5 * 3 * 4),
        ("[5, 3]", "{EinsumDense: {equation: 'abc,cd->abd', output_shape: [5, 4]}}", 5 * 3 * 4),
        ("[5, 3]", "{Dot: {axes: 2}, from: [x, x]}", 5 * 5 * 3),
        ("[5, 3]", "{Attention: {}, from: [x, x]}", 2 * 5 * 5 * 3),
        ("[5, 5]", "{Lambda: 'matmul(x, x)'}", 5 * 5 * 5),
        (
            "[5, 3]",
            "{MultiHeadAttention: {num_heads: 2, key_dim: 4}, from: {value: x, query: x}}",
            4 * 5 * 3 * 8 + 2 * 5 * 5 * 8,
        ),
    ],
)
def test_flops_are_twice_the_multiply_adds(summary, shape, layer, products):
    assert summary(f"model: {{inputs: {{x: {shape}}}, layers: [{layer}]}}")["flops"] == 2 * products


def test_a_free_size_leaves_flops_and_activations_unknown(cli, summary):
    found = summary("model: {inputs: {x: [null, 3]}, layers: [{LSTM: 4}, {Dense: 2}]}")
    assert (found["flops"], found["memory"]["activations"]) == (None, None)
    assert "at least 16 an example" in cli("summary", "spec.yaml").stdout


def test_memory_counts_the_optimizer_and_the_batch(summary):
    spec = "{model: {inputs: {x: [3]}, layers: [{Dense: 2}]}, loss: mse, train: {batch_size: 10}}"
    assert summary(spec)["memory"] == {"weights": 32, "activations": 20, "training": 4 * 32 + 200}
    assert summary(spec, "--set", "optimizer=sgd")["memory"]["training"] == 2 * 32 + 200


def test_an_application_is_one_layer_and_downloads_nothing(summary):
    layer = "{VGG16: {weights: imagenet, include_top: false}, trainable: false}"
    found = summary(f"model: {{inputs: {{x: [32, 32, 3]}}, layers: [{layer}]}}")
    assert [(it["kind"], it["parameters"]) for it in found["layers"]] == [("VGG16", 14_714_688)]
    assert found["trainable_parameters"] == 0
    assert found["flops"] == 2 * 15_346_630_656 // 49


def test_a_run_is_summarised_with_its_own_sizes(cli, flowers):
    found = json.loads(cli("summary", flowers / "runs/flowers/001", "--format", "json").stdout)
    assert (found["parameters"], found["outputs"]) == (9, {"kind": [None, 3]})


def test_absent_data_give_a_note_beside_clean_json(cli, write, flowers):
    result = cli("summary", write((flowers / "flowers.yaml").read_text()), "--format", "json")
    assert "note[stand-ins]" in result.stderr
    assert len(json.loads(result.stdout)["layers"]) == 2


def test_names_stay_text_in_markdown_and_the_terminal(cli, write):
    name = "<i>|`[a](b)\x1b[31m"
    spec = write(
        json.dumps({"model": {"inputs": {"x": [2]}, "layers": [{"Dense": 1, "name": name}]}}), "a.json"
    )
    html = MarkdownIt().enable("table").render(cli("summary", spec, "--format", "markdown").stdout)
    assert "<td><code>&lt;i&gt;|`[a](b)\\x1b[31m</code></td>" in html
    assert "<i>|`[a](b)\\x1b[31m" in cli("summary", spec).stdout
