import json

import keras
import numpy as np
import pytest

from specc.data import stand_in_facts
from specc.spec import load

SPARSE = "sparse_categorical_crossentropy"
PARTS = "train: {table: train.csv}, test: {table: test.csv}"


@pytest.fixture(autouse=True)
def tables(write):
    header = "n,colour,zip,tags,words,y\n"
    write(
        header + "1,red,10,a|b,The cat sat,10\n3,blue,20,b,the dog!,2\nNA,,10,,the the cat,2\n", "train.csv"
    )
    write(header + "5,green,30,b|new,a cat,10\n", "test.csv")


def test_columns_are_fitted_on_the_training_rows_alone(dataset, rows):
    found = dataset(f"{PARTS}, inputs: {{x: {{columns: {{fields: [colour, n, zip], categorical: zip}}}}}}")
    assert rows(found.train)["x"].tolist() == [[0, 0, 1, -1, 1, 0], [0, 1, 0, 1, 0, 1], [1, 0, 0, 0, 1, 0]]
    assert rows(found.test)["x"].tolist() == [[0, 0, 0, 3, 0, 0]]


def test_all_columns_means_all_but_the_target_and_the_exceptions(dataset):
    found = dataset(f"{PARTS}, inputs: {{x: {{columns: {{except: [tags, words]}}}}}}")
    assert found.fitted["inputs"]["x"]["fields"] == ["n", "colour", "zip"]


def test_an_unseen_id_is_zero(dataset, rows):
    found = dataset(f"{PARTS}, inputs: {{x: {{id: zip}}}}")
    assert (rows(found.train)["x"].tolist(), rows(found.test)["x"].tolist()) == ([[1], [2], [1]], [[0]])
    assert found.facts.sizes["x.tokens"] == 3


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("length: 4", {"output_sequence_length": 4}),
        ("mode: multi_hot", {"output_mode": "multi_hot"}),
        ("mode: count, ngrams: 2", {"output_mode": "count", "ngrams": 2}),
        ("mode: tf_idf", {"output_mode": "tf_idf"}),
    ],
)
def test_text_is_what_keras_makes_of_it(dataset, rows, ours, theirs):
    layer = keras.layers.TextVectorization(**theirs)
    layer.adapt(["The cat sat", "the dog!", "the the cat"])
    found = dataset(f"{PARTS}, inputs: {{x: {{text: {{field: words, {ours}}}}}}}")
    np.testing.assert_allclose(rows(found.test)["x"], layer(["a cat"]), rtol=1e-6)
    assert found.facts.sizes["x.tokens"] == layer.vocabulary_size()


def test_a_text_without_words_is_not_all_padding(dataset, rows, write):
    write("words,y\nso so,1\n:-),1\n", "t.csv")
    found = dataset("source: {table: t.csv}, inputs: {x: {text: words}}")
    assert rows(found.train)["x"].tolist() == [[2, 2], [1, 0]]


def test_typeset_text_reads_as_typed_text(dataset, rows, write):
    write("words,y\nélan isn't so...,1\n\u201cÉlan\u201d\u00a0isn\u2019t so\u2026,1\n", "t.csv")
    typed, typeset = rows(dataset("source: {table: t.csv}, inputs: {x: {text: words}}").train)["x"]
    assert len(typed) == 3 and list(typed) == list(typeset)


@pytest.mark.parametrize(
    ("loss", "units", "expected"),
    [
        (SPARSE, 2, [[1], [0], [0]]),
        ("categorical_crossentropy", 2, [[0, 1], [1, 0], [1, 0]]),
        ("binary_crossentropy", 1, [[1], [0], [0]]),
        ("mse", 1, [[10], [2], [2]]),
    ],
)
def test_a_bare_target_fits_its_loss(dataset, rows, loss, units, expected):
    found = dataset(f"{PARTS}, inputs: {{x: zip}}", loss, f"[{{Dense: {units}, name: y}}]")
    assert rows(found.train)["y"].tolist() == expected


def test_labels_leave_out_new_ones_with_a_warning(dataset, rows):
    found = dataset(f"{PARTS}, inputs: {{x: zip}}, targets: {{y: {{labels: tags}}}}", "binary_crossentropy")
    assert (rows(found.train)["y"].tolist(), rows(found.test)["y"].tolist()) == (
        [[1, 1], [0, 1], [0, 0]],
        [[0, 1]],
    )
    assert [warning.code for warning in found.warnings] == ["unseen-category"]


def test_then_works_on_one_example(dataset, rows):
    text = "{text: {field: words, length: 3, then: '%s'}}"
    found = rows(
        dataset(f"{PARTS}, inputs: {{x: {text % 'x[:-1]'}}}, targets: {{y: {text % 'x[1:]'}}}").train
    )
    assert found["x"].shape == (3, 2) and (found["x"][:, 1] == found["y"][:, 0]).all()


def test_noise_is_new_for_each_row_and_epoch_but_fixed_for_held_out_rows(dataset, rows):
    found = dataset(f"{PARTS}, inputs: {{x: {{array: {{field: zip, then: 'x + normal(like=x)'}}}}}}")
    first, second = (rows(found.train, epoch=epoch)["x"] for epoch in (0, 1))
    assert len({*first.flat, *second.flat}) == 6
    assert rows(found.test, epoch=0)["x"] == rows(found.test, epoch=1)["x"] != 30


def test_a_missing_target_is_refused_or_dropped_with_a_word(dataset, refusal):
    data = "source: {table: train.csv}, inputs: {x: zip}, targets: {y: %s}"
    found = refusal(dataset, data % "n")
    assert (found.position.file, found.position.line) == ("train.csv", 4) and "row 3 of 'n'" in found.message
    dropped = dataset(data % "{number: {field: n, drop_gaps: true}}")
    assert dropped.train.rows == 2 and "1 of 3 rows" in dropped.warnings[0].message


@pytest.mark.parametrize(
    ("data", "loss", "code"),
    [
        ("inputs: {x: [color]}", "mse", "unknown-field"),
        ("inputs: {x: colour}", "mse", "not-a-number"),
        ("inputs: {x: n}", "mse", "non-finite"),
        ("inputs: {x: y}, targets: {y: zip}", SPARSE, "unknown-class"),
        ("inputs: {x: {array: {field: zip, then: 'log(x - 10)'}}}", "mse", "non-finite"),
        ("inputs: {x: {array: {field: zip, reshape: [2]}}}", "mse", "data-shape"),
        ("inputs: {x: zip}, targets: {y: y, z: zip}", "mse", "unbound-data"),
    ],
)
def test_mistakes_are_reported(dataset, refusal, data, loss, code):
    assert refusal(dataset, f"{PARTS}, {data}", loss).code == code


@pytest.mark.parametrize(
    "encoder",
    ["[n, colour]", "{id: zip}", "{text: {field: words, mode: tf_idf}}", "{labels: tags}", "{text: words}"],
)
def test_saved_encoders_are_not_fitted_again(dataset, rows, encoder):
    first = dataset(f"{PARTS}, inputs: {{x: {encoder}}}")
    fitted = json.loads(json.dumps(first.fitted))
    again = dataset(f"source: {{table: test.csv}}, inputs: {{x: {encoder}}}", fitted=fitted)
    np.testing.assert_equal(rows(again.train), rows(first.test))


def test_stand_ins_need_no_file(write):
    spec = """
    data:
      source: {table: absent.csv}
      inputs: {photo: {image: {size: [8, 6]}}, words: {text: {length: 5, tokens: 70}}}
    model:
      layers: [{Flatten: {}, from: photo, name: a}, {Concatenate: {}, from: [a, words]}]
    """
    facts = stand_in_facts(load(write(spec)))
    assert [given.shape for given in facts.inputs.values()] == [(8, 6, 3), (5,)]
    assert facts.sizes["words.tokens"] == 70
