import json
import shutil
from pathlib import Path

import pytest

from specc.runs import Run


@pytest.fixture
def runs(cli, flowers):
    """`runs(options)` gives the JSON, for a copy of the two runs in the working directory."""
    shutil.copytree(flowers / "runs", "runs")
    return lambda *options: json.loads(cli("runs", "--format", "json", *options).stdout)


def order(rows):
    return [(row["rank"], Path(row["run"]).name) for row in rows]


def copy(name, to):
    return Run(Path(shutil.copytree(f"runs/flowers/{name}", to)))


def test_the_best_run_comes_first_with_only_the_settings_that_differ(runs):
    rows = runs()
    assert order(rows) == [(1, "002"), (2, "001")]
    assert [row["settings"] for row in rows] == [
        {"params.width": 8, "train.epochs": 5},
        {"params.width": 1, "train.epochs": 1},
    ]
    assert rows[0]["score"] == Run(Path("runs/flowers/002")).metrics()["validation"]["loss"]


def test_the_table_has_the_same_columns(cli, runs):
    header, best, _ = (line.split() for line in cli("runs").stdout.splitlines())
    assert header[5:] == [
        "val_loss",
        "val_accuracy",
        "test_loss",
        "test_accuracy",
        "params.width",
        "train.epochs",
    ]
    assert best[:5] == ["1", "runs/flowers/002", "finished", "5", "51"]


def test_a_score_has_its_own_direction_unless_one_is_given(cli, runs):
    for name, loss, accuracy in [("001", 0.9, 0.6), ("002", 0.4, 0.8)]:
        scores = dict.fromkeys(("validation", "test"), {"loss": loss, "accuracy": accuracy})
        Path(f"runs/flowers/{name}/metrics.json").write_text(json.dumps(scores))
    for score in ("accuracy", "test_accuracy", "test_loss"):
        assert order(runs("--by", score))[0] == (1, "002")
    assert order(runs("--by", "accuracy", "--mode", "min"))[0] == (1, "001")
    assert "did you mean `test_accuracy`?" in cli("runs", "--by", "test_acuracy").stderr


def test_unfinished_runs_come_last_and_damaged_ones_are_named(cli, runs):
    killed = copy("002", "runs/flowers/000")
    killed.update(status="running", epochs=0)
    killed.metrics_file.unlink()
    copy("002", "runs/flowers/003").record_file.write_text("{")
    rows = runs()
    assert order(rows) == [(1, "002"), (2, "001"), (None, "000")]
    assert (rows[-1]["status"], rows[-1]["epochs"]) == ("killed", 5)
    assert "runs/flowers/003" in cli("runs").stderr


def test_specs_are_ranked_apart_unless_asked(runs):
    copy("001", "runs/other/007").update(name="other")
    assert order(runs()) == [(1, "002"), (2, "001"), (1, "007")]
    assert order(runs("--together"))[-1] == (3, "007")
    assert order(runs("runs/other/007", "runs/flowers/002")) == [(1, "002"), (2, "007")]


def test_no_runs_is_no_error_but_a_wrong_folder_is(cli):
    assert cli("runs").exit_code == 0
    assert json.loads(cli("runs", "--format", "json").stdout) == []
    assert "error[not-a-run]" in cli("runs", "rnus").stderr
