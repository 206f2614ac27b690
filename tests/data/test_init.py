import json

import numpy as np
import pytest

from specc.spec import load

RANDOM = np.random.default_rng(0)
WORDS = ["the", "order", "came", "late", "and", "was", "fine", "again"]


def metrics_of(cli, spec, tmp_path, epochs):
    assert cli("validate", spec, "--strict").exit_code == 0
    result = cli("train", spec, "--out", "run", "--set", f"train.epochs={epochs}")
    assert result.exit_code == 0, result.stderr
    return json.loads((tmp_path / "run/metrics.json").read_text())["test"]


def test_a_messy_table_trains_without_its_ids_and_free_text(cli, write, tmp_path):
    lines = ["Orders of the year", "", "Nr;$ size, net;null;comment;day;code;shop;Sale Price"]
    for row in range(300):
        size, text = RANDOM.uniform(1, 9), " ".join(RANDOM.choice(WORDS, 6))
        cells = [
            row,
            f"{size:.2f}" if row != 7 else "unknown",
            "ab"[row % 2],
            text,
            f"2024-01-{row % 28 + 1}",
        ]
        lines.append(";".join(map(str, [*cells, f"K{row}x", "one", f"{size * 1000:.1f}" if row else "NA"])))
    write("\n".join(lines).replace(".", ","), "my orders.csv")
    result = cli("init", "my orders.csv", "--target", "sale price", "-o", "specs/orders.yaml")
    for name, reason in [("Nr", "an id"), ("code", "an id"), ("comment", "free text"), ("day", "a date")]:
        assert f"out '{name}': it is {reason}" in result.stderr
    assert load("specs/orders.yaml").data.inputs["features"].arguments["fields"] == ["$ size, net", "null"]
    assert metrics_of(cli, "specs/orders.yaml", tmp_path, 20)["mae"] < 0.2


def test_a_table_of_nothing_but_text_gets_a_bag_of_words(cli, write):
    write("".join(f"{'ab'[n % 2]}\t{' '.join(RANDOM.choice(WORDS, 6))}\n" for n in range(40)), "sms.tsv")
    assert cli("init", "sms.tsv", "--target", "label", "--names", "label,text").exit_code == 0
    assert load("sms.yaml").data.inputs["words"].name == "text"


def test_an_image_folder_trains(cli, picture, tmp_path):
    for index in range(40):
        noise = RANDOM.integers(100, size=(16 + index % 3, 16))
        picture(f"shades/{('dark', 'light')[index % 2]}/{index}.png", noise + 150 * (index % 2))
    assert cli("init", "shades/").exit_code == 0
    assert metrics_of(cli, "shades.yaml", tmp_path, 10)["accuracy"] == 1


def test_folders_of_splits_become_sources(cli, write):
    for name in ("train/good", "train/bad", "val/good", "val/bad"):
        write(f"{name} text", f"reviews/{name}/1.txt")
    assert cli("init", "reviews").exit_code == 0
    assert load("reviews.yaml").data.validation.arguments["path"].name == "val"
    assert cli("validate", "reviews.yaml", "--strict").exit_code == 0


def test_the_example_trains_and_is_not_overwritten(cli, tmp_path):
    assert cli("init").exit_code == 0
    assert metrics_of(cli, "spec.yaml", tmp_path, 20)["accuracy"] > 0.9
    assert "--force" in cli("init").stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [([], "`size`, `kind`"), (["--target", "knid"], "`kind`"), (["--target", "kind"], "1 different")],
)
def test_a_target_that_cannot_be_is_refused(cli, write, tmp_path, flags, words):
    result = cli("init", write("size,kind\n1,a\n2,a\n", "t.csv"), *flags)
    assert result.exit_code == 1 and words in result.stderr and not (tmp_path / "t.yaml").exists()
