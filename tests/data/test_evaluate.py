import json
import shutil

import numpy as np
import pytest

from specc.data.scoring import ClassCounts


def scores(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_the_test_split_scores_as_it_did_in_training(cli, pets):
    found = scores(cli("evaluate", pets, "--format", "json"))
    assert (found["data"], found["rows"]) == ("test", 30)
    assert found["metrics"] == pytest.approx(
        json.loads((pets / "metrics.json").read_text())["test"], rel=1e-5
    )
    assert np.trace(found["classes"]["kind"]["confusion_matrix"]) / 30 == pytest.approx(
        found["metrics"]["kind_accuracy"]
    )


def test_new_data_get_a_table_for_each_class_and_errors_in_their_unit(cli, write, pets):
    new = write("kind,grams,coat,height\ncat,0,short,21\ncat,0,long,79\npony,0,long,79\n", "new.csv")
    found = scores(cli("evaluate", pets, new, "--format", "json"))
    assert found["classes"]["kind"]["confusion_matrix"] == [[1, 0, 1], [0, 0, 0], [0, 0, 1]]
    assert found["errors"]["grams"]["mae"] == pytest.approx(60_000, rel=0.1)
    lines = [line.split() for line in cli("evaluate", pets, new).stdout.splitlines()]
    assert ["cat", "1.0000", "0.5000", "0.6667", "2"] in lines and ["cat", "1", "0", "1"] in lines


def test_an_unknown_class_names_its_row(cli, write, pets):
    result = cli("evaluate", pets, write("kind,grams,coat,height\ncta,0,short,21\n", "new.csv"))
    assert result.exit_code == 1 and "new.csv:2" in result.stderr and "`cat`" in result.stderr


def test_changed_data_get_a_warning(cli, pets, tmp_path):
    shutil.copytree(pets.parent, "copy")
    with (tmp_path / "copy/pets.csv").open("a") as file:
        file.write("20,short,20000,cat\n" * 9)
    assert "changed-data" in cli("evaluate", "copy/run").stderr


def test_ignored_labels_are_not_counted():
    counts = ClassCounts(["a", "b"])
    counts.add(np.array([0, 0, 1, 255, -1]), np.array([0, 1, 1, 0, 0]))
    assert counts.per_class()["b"] == {
        "precision": 0.5,
        "recall": 1.0,
        "f1": pytest.approx(2 / 3),
        "support": 1,
    }
