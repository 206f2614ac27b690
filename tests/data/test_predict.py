import csv
import io
import json

import keras
import numpy as np
import pytest

from specc.data.answers import write_table
from specc.data.batches import Pass
from specc.data.dataset import load_split
from specc.pipeline.opening import open_trained


def records(result):
    assert result.exit_code == 0, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout)))


def column(found, name):
    return np.array([float(record[name]) for record in found])


def test_a_row_alone_in_a_batch_and_as_the_trainer_saw_it(cli, write, pets):
    trained = open_trained(pets)
    split = load_split(trained.spec, trained.code, trained.fitted, "train")
    seen = next(split.chunks(Pass(1))).arrays.inputs["features"]
    expected = keras.saving.load_model(pets / "model.keras")(seen)["kind"].numpy().max(axis=1)
    table, numbers = pets.parent / "pets.csv", split.selection.numbers
    batch = records(cli("predict", pets, table))
    np.testing.assert_allclose(column(batch, "kind_probability")[numbers], expected, atol=1e-6)
    header, *lines = table.read_text().splitlines()
    (alone,) = records(cli("predict", pets, write(f"{header}\n{lines[numbers[3]]}\n", "one.csv")))
    assert alone["kind"] == batch[numbers[3]]["kind"]
    assert float(alone["kind_probability"]) == pytest.approx(expected[3], abs=1e-6)


def test_answers_are_in_the_data_s_own_terms(cli, write, pets):
    new = write("coat,id,height\nshort,007,21\nlong,NA,79\ncurly,=1+1,\n", "new.csv")
    result = cli("predict", pets, new, "--keep", "id", "--top", "2")
    found = records(result)
    assert list(found[0]) == ["id", "kind", "kind_probability", "kind_2", "kind_2_probability", "grams"]
    assert [record["id"] for record in found] == ["007", "NA", "'=1+1"]
    assert [record["kind"] for record in found[:2]] == ["cat", "pony"]
    np.testing.assert_allclose(column(found, "grams")[:2], [21_000, 79_000], atol=6000)
    assert "'curly'" in result.stderr and np.isfinite(column(found, "grams")).all()


@pytest.mark.parametrize("text", ["=A1", "+1+A1", "-1+A1", "@SUM(A1)", "\t=A1", " =A1", "a\r=A1"])
def test_text_cannot_become_a_formula(text):
    file = io.StringIO(newline="")
    write_table([{text: np.array([text, "-1"], object)}], file)
    safe = text if text.startswith("a") else f"'{text}"
    assert list(csv.reader(io.StringIO(file.getvalue(), newline=""))) == [[safe], [safe], ["-1"]]


def test_every_format_holds_the_same_answers(cli, pets, tmp_path):
    table = pets.parent / "pets.csv"
    expected = records(cli("predict", pets, table))
    for name in ("a.npz", "a.json"):
        assert cli("predict", pets, table, "-o", name).exit_code == 0
    arrays, listed = np.load("a.npz"), json.loads((tmp_path / "a.json").read_text())
    assert arrays["kind"].tolist() == [r["kind"] for r in listed] == [r["kind"] for r in expected]
    np.testing.assert_allclose(arrays["grams"], column(expected, "grams"), rtol=1e-6)
    np.testing.assert_allclose(column(listed, "grams"), column(expected, "grams"))


def test_a_layer_gives_its_embedding(cli, pets):
    found = records(cli("predict", pets, pets.parent / "pets.csv", "--layer", "hidden"))
    assert list(found[0]) == [f"hidden_{index}" for index in range(16)] and len(found) == 120


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        ("height\n3\n", [], "no field 'coat'"),
        ("height,coat\n", [], "no rows"),
        ("height,coat\n3,long\ntall,long\n", [], "new.csv:3"),
        ("height,coat\n3,long\n", ["--keep", "id"], "no field 'id'"),
        ("height,coat\n3,long\n", ["-o", "new.csv"], "would replace"),
        ("height,coat\n3,long\n", ["-o", "a.xlsx"], "`.csv`"),
    ],
)
def test_faulty_requests_write_nothing(cli, write, pets, tmp_path, text, flags, words):
    result = cli("predict", pets, write(text, "new.csv").name, "-o", "out.csv", *flags)
    assert result.exit_code == 1 and words in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["new.csv"]


def test_text_comes_from_tables_lines_or_the_command_line(cli, write, trained):
    write("Messages\n" + "spam\tWIN a prize, now\nham\tsee you, mum\n" * 10, "sms.tsv")
    run = trained("""
        data:
          source: {table: {path: sms.tsv, names: [label, text]}}
          inputs: {words: {text: {field: text, mode: count}}}
          targets: {label: label}
        model: {layers: [{Dense: {units: 1, activation: sigmoid}}]}
        loss: binary_crossentropy
        """)
    for arguments in (
        ["--text", "mum, you see", "--text", "prize, win"],
        [write("mum, you see\nprize, win\n", "lines.txt")],
        [write("mum, you see\nprize, win\n", "bare.tsv")],
        [write("ham\tmum, you see\nham\tprize, win\n", "same.tsv")],
        [write('id,text\n1,"mum, you see"\n2,"prize, win"\n', "headed.csv")],
    ):
        assert [record["label"] for record in records(cli("predict", run, *arguments))] == ["ham", "spam"]


def test_images_pairs_and_a_part(cli, picture, trained):
    for index in range(4):
        picture(f"shades/{index % 2}/{index}.png", np.full((4, 4), 200 * (index % 2)))
    run = trained("""
        data: {source: {folder: shades}, pairs: {by: y}, inputs: {a: left.x, b: right.x}}
        shared: {tower: {layers: [{Rescaling: 0.004}, Flatten, {Dense: 2}]}}
        model:
          layers:
            - {tower: {}, from: a, name: p}
            - {tower: {}, from: b, name: q}
            - {Lambda: "exp(-sum(square(p - q), axis=1, keepdims=true))", name: same}
        loss: mse
        """)
    pairs = records(cli("predict", run, "left.x=shades/0/0.png", "right.x=shades/0/2.png"))
    assert float(pairs[0]["same"]) == pytest.approx(1)
    embedded = records(cli("predict", run, "shades", "--part", "tower"))
    assert [record.pop("file") for record in embedded] == [f"shades/{n % 2}/{n}.png" for n in (0, 2, 1, 3)]
    assert embedded[0] == embedded[1] != embedded[2] and len(embedded[0]) == 2


def test_a_model_of_pixel_arrays_takes_image_files(cli, picture, trained):
    np.savez("a.npz", x=(x := np.arange(48, dtype=np.uint8).reshape(2, 4, 6)), y=[0.5, 1.5])
    run = trained(
        "{data: {source: {arrays: a.npz}}, model: {layers: [Flatten, {Dense: 1, name: y}]}, loss: mse}"
    )
    from_file = records(cli("predict", run, picture("second.png", x[1])))
    assert column(from_file, "y") == pytest.approx(
        column(records(cli("predict", run, "a.npz")), "y")[1], abs=1e-4
    )


def test_windows_give_a_row_for_each_row(cli, write, trained):
    table = write("shop,sold\n" + "".join(f"{'ab'[day % 2]},{day}\n" for day in range(10)), "t.csv")
    run = trained("""
        data:
          source: {table: t.csv}
          inputs: {x: sold}
          targets: {next: sold}
          windows: {length: 3, by: shop}
        model: {layers: [Flatten, {Dense: {units: 1, use_bias: false, kernel_initializer: ones}}]}
        loss: {Lambda: "0 * y_pred"}
        """)
    found = records(cli("predict", run, table, "--keep", "shop"))
    assert [record["next"] for record in found] == [""] * 4 + [f"{3.0 * day - 6}" for day in range(4, 10)]


def test_a_spec_with_weights_takes_arrays_and_gives_tensors(cli, write):
    model = keras.Sequential([keras.Input([2, 3]), keras.layers.Dense(4, name="out")])
    model.save("m.keras")
    np.save("x.npy", x := np.arange(30.0).reshape(5, 2, 3))
    spec = write("weights: m.keras\nmodel: {inputs: {x: [2, 3]}, layers: [{Dense: 4, name: out}]}")
    assert "-o predictions.npz" in cli("predict", spec, "x.npy").stderr
    assert cli("predict", spec, "x.npy", "-o", "y.npz").exit_code == 0
    np.testing.assert_allclose(np.load("y.npz")["out"], model(x), rtol=1e-5, atol=1e-5)


def test_a_pretrained_application_names_imagenet_s_classes(cli, write, picture, cache, monkeypatch):
    model = keras.applications.MobileNet((128, 128, 3), alpha=0.25, weights=None)
    model.get_layer("conv_preds").bias.assign(9 * np.eye(1000)[281])
    (models := cache.with_name("models")).mkdir()
    model.save_weights(models / "prepared.weights.h5")
    monkeypatch.setattr(
        "keras.src.utils.file_utils.get_file", lambda *_, **__: models / "prepared.weights.h5"
    )
    index = {str(number): [f"n{number}", "tabby" if number == 281 else "other"] for number in range(1000)}
    (models / "imagenet_class_index.json").write_text(json.dumps(index))
    spec = write("""
        model:
          inputs: {photo: [128, 128, 3]}
          layers: [{MobileNet: {alpha: 0.25, weights: imagenet}, name: animal}]
        """)
    (found,) = records(cli("predict", spec, picture("cat.jpg", np.zeros((30, 50))).name))
    assert (found["file"], found["animal"]) == ("cat.jpg", "tabby")
