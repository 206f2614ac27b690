"""The data against the model, beyond the examples that each rule has."""

import json

import numpy as np
import pytest

SPARSE = "sparse_categorical_crossentropy"
SOFTMAX = "{Dense: {units: 3, activation: softmax}}"
EMBEDDING = "{Embedding: {input_dim: 3, output_dim: 2}}"
ROW = np.arange(12)


@pytest.mark.parametrize(
    ("data", "layers", "loss", "expected"),
    [
        ("inputs: {x: ids}, targets: {y: three}", "tower, Flatten, {Dense: 1}", "mse", ["id-range"]),
        ("inputs: {x: [three]}, targets: {y: half}", "tower, Flatten, {Dense: 1}", "mse", ["id-range"]),
        (
            "inputs: {x: half}, targets: {y: three}",
            "{Dense: {units: 1, activation: sigmoid}}",
            "bce",
            ["class-count"],
        ),
        ("inputs: {x: ids}, targets: {y: ids}", f"{{Reshape: [2, 1]}}, {SOFTMAX}", SPARSE, ["label-range"]),
        (
            "inputs: {x: ids}, targets: {y: ids}",
            f"{{Reshape: [2, 1]}}, {SOFTMAX}",
            "{SparseCategoricalCrossentropy: {ignore_class: 9}}",
            [],
        ),
        ("inputs: {x: half}, targets: {y: hot}", SOFTMAX, SPARSE, ["target-shape"]),
        ("inputs: {x: [half, three]}, targets: {y: [half, three]}", "{Dense: 2}", "mse", []),
        ("inputs: {x: [half, three]}, targets: {y: half}, windows: 2", "Flatten, {Dense: 1}", "mse", []),
    ],
)
def test_what_validate_says(cli, write, data, layers, loss, expected):
    np.savez("a.npz", ids=np.tile([0, 9], (12, 1)), three=ROW % 3, half=ROW / 2, hot=np.eye(3)[ROW % 3])
    shared = f"shared: {{tower: {{layers: [{EMBEDDING}]}}}}" if "tower" in layers else ""
    spec = write(
        f"data: {{source: {{arrays: a.npz}}, {data}}}\nmodel: {{layers: [{layers}]}}\nloss: {loss}\n{shared}"
    )
    assert [
        found["code"] for found in json.loads(cli("validate", spec, "--format", "json").stdout)
    ] == expected
