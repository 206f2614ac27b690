import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest

from specc.runs import Run


@pytest.fixture
def trained(cli, write, page):
    """`trained(spec, **arrays)` trains on data.npz into `run`, and gives its page."""

    def trained(spec, **arrays):
        np.savez("data.npz", **arrays)
        result = cli("train", write(spec), "--out", "run", "--set", "train={epochs: 1, plan: loop}")
        assert result.exit_code == 0, result.stderr
        return page(Path("run"))

    return trained


def test_the_page_is_one_offline_file_in_which_names_stay_text(flowers, page, classes):
    found = page(flowers / "runs/flowers/002")
    assert not {tag for tag, _ in found.tags} & {"script", "link", "b", "iframe", "a"}
    assert not [it for _, it in found.tags if it.keys() & {"href", "src", "xlink:href"}]
    assert {*classes, "</title><b>bold</b>"} <= set(found.strings)


def test_it_has_the_scores_the_curves_the_graph_and_the_spec(flowers, page):
    run = Run(flowers / "runs/flowers/002")
    found, metrics = page(run.folder), run.metrics()
    assert found.tables["Scores"][1] == ["loss", *(f"{it['loss']:.4f}" for it in metrics.values())]
    assert {f"kept: epoch {run.record().kept_epoch}", "8 units, tanh", run.spec.read_text()} <= set(
        found.strings
    )
    assert any(text.startswith("ROC") for text in found.strings)


def test_its_confusion_matrix_is_that_of_evaluate(cli, flowers, page):
    run = flowers / "runs/flowers/002"
    found = page(run)
    matrix = [list(map(int, row[1:])) for row in found.tables["Confusion matrix"][1:]]
    assert np.trace(matrix) / 45 == pytest.approx(Run(run).metrics()["test"]["accuracy"])
    assert json.dumps(matrix) in json.dumps(json.loads(cli("evaluate", run, "--format", "json").stdout))
    assert [row[-1] for row in found.tables["Scores for each class"][1:]] == ["15"] * 3


def test_the_worst_mistakes_lead_to_their_lines(flowers, page):
    lines = list(csv.reader((flowers / "flowers.csv").read_text().splitlines()))
    mistakes = page(flowers / "runs/flowers/002").tables["Worst mistakes"][1:]
    assert [row[2] for row in mistakes] == sorted((row[2] for row in mistakes), reverse=True)
    for actual, predicted, _, fields, where in mistakes:
        a, b, kind, _ = lines[int(where.rpartition(":")[2]) - 1]
        assert actual == kind != predicted
        assert fields == f"a: {float(a):g}, b: {float(b):g}"


def test_each_output_gets_what_fits_its_task(trained):
    random = np.random.default_rng(0)
    pixels, price = random.integers(0, 256, (40, 8, 8, 1), np.uint8), 5000 + 100 * random.normal(size=40)
    found = trained(
        """
        data:
          source: {arrays: data.npz}
          inputs: {x: {image: x}}
          targets:
            price: {number: {field: price, standardize: true}}
            tags: {labels: tags}
            flag: flag
            mask: mask
            copy: {array: {field: x, then: x / 255}}
          split: {test: 0.5}
        model:
          layers:
            - {Rescaling: 0.004, name: scaled}
            - {Conv2D: {filters: 3, kernel_size: 1, activation: softmax}, name: mask}
            - {Conv2D: {filters: 1, kernel_size: 1}, from: scaled, name: copy}
            - {Flatten: {}, from: scaled, name: flat}
            - {Dense: 1, from: flat, name: price}
            - {Dense: {units: 3, activation: sigmoid}, from: flat, name: tags}
            - {Dense: 1, from: flat, name: flag}
          outputs: [price, tags, flag, mask, copy]
        loss:
          price: mse
          tags: binary_crossentropy
          flag: {BinaryCrossentropy: {from_logits: true}}
          mask: sparse_categorical_crossentropy
          copy: mse
        """,
        x=pixels,
        price=price,
        tags=random.integers(0, 2, (40, 3)),
        flag=np.arange(40) % 2,
        mask=pixels[..., 0] // 86,
    )
    mistakes = found.tables["Worst mistakes"]
    assert mistakes[0][:2] == ["actual price", "predicted price"]
    assert np.abs(price - float(mistakes[1][0])).min() < 0.01  # in its own unit
    assert "price: predicted against actual" in found.strings
    assert len(found.tables["Scores for each label"]) == 1 + 3
    supports = [int(row[-1]) for row in found.tables["Scores for each class"] if row[-1] != "support"]
    assert (sum(supports[:2]), sum(supports[2:])) == (20, 20 * 64)
    assert ["mean absolute error", "actual", "predicted", "x", "where"] in mistakes
    assert all(it["src"].startswith("data:image/png") for tag, it in found.tags if tag == "img")


def test_pairs_are_scored_by_distance_and_embedded_by_their_own_class(cli, trained):
    classes = np.arange(90) % 3
    found = trained(
        """
        data:
          source: {arrays: data.npz}
          split: {test: 0.5}
          pairs: {by: y}
          inputs: {a: left.x, b: right.x}
          targets: {distance: same}
        shared: {tower: {layers: [{Dense: 2}]}}
        model:
          layers:
            - {tower: {}, from: a, name: left}
            - {tower: {}, from: b, name: right}
            - {Lambda: "sum(square(left - right), axis=1, keepdims=true)", name: distance}
        loss: {Lambda: "mean(y_true * y_pred + (1 - y_true) * relu(1 - y_pred), axis=-1)"}
        """,
        x=np.eye(3, dtype="float32")[classes],
        y=classes,
    )
    assert found.strings.count("same (1.000)") == 2
    for layer in ("tower", "right"):
        svg = cli("plot", "run", "--embedding", layer, "--format", "svg", "-o", "-").stdout
        # The examples of a class are all alike, so each colour lies on one spot.
        assert len(set(re.findall(r'<circle cx="(.*?)" cy="(.*?)" r=".*?" fill="(.*?)"', svg))) == 3


def test_many_classes_and_rows_give_a_small_page(trained):
    found = trained(
        """
        data: {source: {arrays: data.npz}, split: {test: 0.75}}
        model: {layers: [{Dense: {units: 2000, activation: softmax}}]}
        loss: sparse_categorical_crossentropy
        """,
        x=np.random.default_rng(0).normal(size=(8000, 2)),
        y=np.arange(8000) % 2000,
    )
    assert "On a random 1,000 of the 6,000 test examples, with the kept weights." in found.strings
    assert len(found.tables["Commonest confusions"]) == len(found.tables["Scores for each class"]) == 27
    assert Path("run/report.html").stat().st_size < 100_000
