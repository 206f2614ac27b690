"""Fine-tuning an earlier run for other classes."""

import json

import numpy as np

import specc

SPEC = """
data:
  source: {table: rows.csv}
  inputs: {words: {text: {field: text, mode: count}}}
  targets: {head: label}
model:
  layers:
    - {Dense: 4, name: base}
    - {Dense: {units: $data.head.classes, activation: softmax}, name: head}
loss: sparse_categorical_crossentropy
train: {epochs: 1, plan: loop}
"""


def test_the_base_and_its_vocabulary_are_kept_and_the_head_starts_anew(write, cli):
    write("text,label\n" + "red red sky,a\nblue sea,b\n" * 3, "rows.csv")
    first = specc.train(write(SPEC), out="first", quiet=True)
    write("text,label\n" + "sea sea,x\nsea blue,y\nred,z\n" * 3, "rows.csv")
    tuned = SPEC.replace("name: base", "name: base, trainable: false") + "weights: {path: first, except: %s}"
    assert "did you mean `head`" in cli("validate", write(tuned % "haed")).stdout
    assert "weights-mismatch" in cli("validate", write(tuned % "base")).stdout
    second = specc.train(write(tuned % "head"), out="second", quiet=True)
    np.testing.assert_equal(*(run.model.get_layer("base").get_weights() for run in (first, second)))
    before, after = (json.loads((run.folder / "data.json").read_text()) for run in (first, second))
    assert before["inputs"] == after["inputs"]
    assert second.model.output_shape == (None, 3)
    assert cli("train", "--resume", "second", "--set", "train.epochs=2").exit_code == 0
