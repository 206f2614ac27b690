import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from specc.report.charts import Chart, Trace, as_svg
from specc.report.embedding import scatter
from specc.report.projection import principal_components, tsne
from specc.report.thresholds import sweep
from specc.runs import Run


def test_curves_of_one_run_mark_the_kept_epoch(cli, flowers, texts):
    run = flowers / "runs/flowers/002"
    cli("plot", run, "--curves", "-o", "c.svg")
    found = set(texts(Path("c.svg").read_bytes()))
    assert {
        "loss",
        "accuracy",
        "training",
        "validation",
        f"kept: epoch {Run(run).record().kept_epoch}",
    } <= found
    assert "learning_rate" not in found


def test_curves_of_several_runs_need_no_tensorflow(flowers, tmp_path):
    script = (
        "import sys, specc.cli.main as m\n"
        "m.main(['plot', sys.argv[1], '--curves'], standalone_mode=False)\n"
        "m.main(['runs', sys.argv[1]], standalone_mode=False)\n"
        "assert not {'tensorflow', 'keras', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, flowers / "runs"], cwd=tmp_path, check=True)
    colors = {color for _, color in Image.open(tmp_path / "curves.png").convert("RGB").getcolors(10**6)}
    assert {(0x44, 0x77, 0xAA), (0xEE, 0x66, 0x77)} <= colors


def test_curves_name_their_runs_and_come_as_pdf(cli, flowers, texts):
    runs = sorted(flowers.glob("runs/*/*"))
    svg = cli("plot", *runs, "--curves", "--format", "svg", "-o", "-").stdout_bytes
    assert {"flowers/001", "flowers/002"} <= set(texts(svg))
    assert cli("plot", *runs, "--curves", "--format", "pdf").stdout == "curves.pdf\n"
    assert Path("curves.pdf").read_bytes().startswith(b"%PDF")


def test_curves_pass_over_gaps_lists_and_nan(cli, flowers, texts):
    run = Run(Path(shutil.copytree(flowers / "runs/flowers/002", "run")))
    run.history_file.write_text('epoch,loss,val_loss,f1,x\n1,1000.0,,"[1, 0]",NaN\n2,0.1,NaN,"[1, 1]",NaN\n')
    found = texts(cli("plot", "run", "--curves", "--format", "svg", "-o", "-").stdout_bytes)
    assert {"loss (log scale)", "0.1", "1000"} <= set(found)
    assert "f1" not in found
    run.history_file.unlink()
    assert "error[no-history]" in cli("plot", "run", "--curves").stderr


@pytest.mark.parametrize(
    "values", [[5.0, 5.0], [0.0, 0.0], [-1e38, 1e38], [1e-30, 2e-30], [np.nan, np.inf], [1.0]]
)
def test_any_values_get_an_axis_with_distinct_ticks(values, texts):
    svg = as_svg([Chart("", "", "", [Trace("", [1e6] * len(values), values)], whole_x=True)])
    ticks = [text for text in texts(svg) if text]
    assert len(set(ticks)) >= 3
    assert "nan" not in svg


def test_a_long_curve_is_thinned_and_keeps_its_spike(texts):
    values = np.zeros(50_000)
    values[12_345] = 80
    svg = as_svg([Chart("", "", "", [Trace("", np.arange(50_000), values)])])
    heights = {point.split()[1] for point in svg.split(' d="M ')[1].split('"')[0].split(" L ")}
    assert len(svg) < 20_000
    assert len(heights) == 2


def test_roc_area_is_the_chance_of_a_right_order_with_ties_as_halves():
    random = np.random.default_rng(0)
    positive = random.random(200) < 0.3
    scores = np.round(positive + random.normal(size=200))
    gaps = scores[positive][:, None] - scores[~positive]
    assert sweep(positive, scores).area == pytest.approx(np.mean((gaps > 0) + (gaps == 0) / 2))
    assert sweep(
        np.array([True, False, True, False]), np.array([4.0, 3, 2, 1])
    ).average_precision == pytest.approx(5 / 6)
    assert sweep(np.ones(3, bool), np.arange(3.0)) is None


@pytest.mark.parametrize("shape", [(40, 5), (6, 30)])
def test_principal_components_are_those_of_the_svd(shape):
    vectors = np.random.default_rng(0).normal(size=shape)
    left, sizes, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    points, shares = principal_components(vectors)
    np.testing.assert_allclose(np.abs(points), np.abs(left * sizes)[:, :2], atol=1e-8)
    np.testing.assert_allclose(shares, sizes[:2] ** 2 / np.sum(sizes**2))


def test_tsne_keeps_neighbours_together():
    groups = np.arange(120) % 6
    points = tsne(np.eye(6)[groups] * 10 + np.random.default_rng(0).normal(size=(120, 6)))
    distances = np.linalg.norm(points[:, None] - points, axis=-1) + np.diag(np.full(120, np.inf))
    assert np.array_equal(groups[distances.argmin(axis=1)], groups)


def test_numbers_are_coloured_by_range_and_rare_classes_together():
    vectors = np.random.default_rng(0).normal(size=(101, 3))
    ranges = scatter("", vectors, np.arange(101.0), "pca").traces
    assert [(it.name, len(it.x)) for it in ranges][::4] == [("0 to 20", 20), ("80 to 100", 21)]
    names = scatter("", vectors, np.array([f"c{n % 20}" for n in range(101)], object), "pca").traces
    assert names[0].name == "8 more"
    assert sum(len(it.x) for it in names) == 101


def test_an_embedding_has_a_dot_for_each_test_row_by_class(cli, flowers, texts, classes):
    command = ["plot", flowers / "runs/flowers/002", "--format", "svg", "-o", "-", "--embedding"]
    svg = cli(*command, "hidden").stdout
    assert svg.count("<circle") == 45
    assert {*classes, "hidden, on 45 test examples, by kind"} <= set(texts(svg))
    assert {"north", "south"} <= set(texts(cli(*command, "hidden", "--color", "site").stdout))
    assert "did you mean `hidden`?" in cli(*command, "hiden").stderr
    assert "error[unknown-field]" in cli(*command, "hidden", "--color", "height").stderr
