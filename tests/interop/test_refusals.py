"""Damaged and hostile files get a message, and nothing in them runs."""

import json
import sys
import zipfile
from pathlib import Path

import h5py
import keras
import pytest

import specc

TAGS = (Path(__file__).parent / "files" / "tags.yaml").read_text()


@pytest.fixture(scope="module")
def model():
    return keras.Sequential([keras.Input((3,)), keras.layers.Dense(2, name="first"), keras.layers.Dense(1)])


def with_layer(**entry):
    start = {"class_name": "InputLayer", "config": {"name": "in", "batch_shape": [None, 3]}}
    config = {"name": "odd"} | entry.pop("config", {})
    return json.dumps({"class_name": "Sequential", "config": {"layers": [start, entry | {"config": config}]}})


@pytest.fixture
def refusal(cli, tmp_path):
    def refusal(*arguments):
        result = cli("import", *arguments, "-o", "out.yaml")
        assert result.exit_code == 1
        assert not list(tmp_path.glob("out.*"))
        return result.stderr

    return refusal


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("model: {layers: [Flatten]}", "it has no `class_name`"),
        ("name: Sequential\nlayers: [{name: Dense, output_dim: 1}]", "Keras 0.x wrote this file"),
        ("class_name: Mine\nconfig: {}", "whose graph is in its code"),
        ("a: &a [*a]", "once its aliases are written out"),
        ("[" * 500 + "]" * 500, "100 levels of nesting"),
        ('{"a": ' * 200_000, "100 levels of nesting"),
        (TAGS.replace("[i8,", "[O8,"), "does not hold plain numbers"),
        (with_layer(class_name="TFSMLayer", config={"filepath": "saved"}), "it would run foreign code"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_not_a_model(write, refusal, text, message):
    assert message in refusal(write(text, "model.yaml"))


@pytest.mark.parametrize(
    "tagged", ["!!python/object/apply:os.mkdir [ran]", "!!python/name:os.mkdir ''", "!!python/module:this ''"]
)
def test_a_tag_off_the_list(write, refusal, tmp_path, tagged):
    said = refusal(write(TAGS.replace("stem/conv", tagged), "model.yaml"))
    assert f"the tag `{tagged.split()[0]}` is not one of plain data" in said
    assert "model.yaml:17:11" in said
    assert not (tmp_path / "ran").exists() and "this" not in sys.modules


@pytest.mark.parametrize("entry", [{"module": "this", "class_name": "Dense"}, {"class_name": "Unheard"}])
def test_a_class_off_the_list(write, cli, entry):
    text = with_layer(**entry, config={"units": 2})
    message = f"layer 'odd' is of the class `{entry['class_name']}`"
    with pytest.raises(specc.SpeccError, match=message):
        specc.model_from_yaml(text)
    result = cli("import", write(text, "model.json"))
    assert f"{{code.{entry['class_name']}: {{units: 2}}, name: odd}}" in result.stdout
    assert message in result.stderr
    assert "this" not in sys.modules


def test_text_in_a_model_stays_text_in_its_spec(write, cli):
    text = with_layer(class_name="Odd\nweights: /x", config={"note": "$(1 + 1)", "name": "a: b\n#"})
    assert cli("import", write(text, "model.json"), "-o", "spec.yaml").exit_code == 0
    spec = specc.load("spec.yaml")
    assert spec.weights is None
    assert spec.model.layers[0].kind.arguments == {"note": "$(1 + 1)"}


def test_a_vocabulary_is_never_read_from_a_path(write):
    text = with_layer(class_name="IntegerLookup", config={"vocabulary": str(write("1\n2\n", "private.txt"))})
    with pytest.raises(specc.SpeccError, match="opens no file that a model names"):
        specc.model_from_yaml(text)


def test_every_truncation_of_a_text_is_refused(model):
    for text in (specc.model_to_yaml(model), model.to_json(), TAGS):
        for end in range(0, text.rindex(":"), 7):
            with pytest.raises(specc.SpeccError):
                specc.model_from_yaml(text[:end])


@pytest.mark.parametrize("name", ["model.keras", "model.h5"])
def test_a_truncated_binary_file(model, refusal, tmp_path, name):
    model.save(tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    for share in (0.1, 0.5, 0.99):
        (tmp_path / name).write_bytes(whole[: int(share * len(whole))])
        assert "if the file was cut short" in refusal(name)


def test_weights_that_link_to_another_file(model, refusal):
    model.save("model.h5")
    with h5py.File("model.h5", "a") as file:
        file["model_weights/more"] = h5py.ExternalLink("private.h5", "/")
    assert "is a link to other data" in refusal("model.h5")


def test_an_archive_that_unpacks_without_end(refusal):
    with zipfile.ZipFile("model.keras", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("config.json", b" " * 2**26 + b"{}")
    assert "100 times its own size" in refusal("model.keras")


def test_weights_without_their_model(model, refusal):
    model.save_weights("model.weights.h5")
    assert "--weights model.weights.h5" in refusal("model.weights.h5")


def test_an_import_replaces_nothing_unasked(write, cli):
    source, mine = write(TAGS, "model.yaml"), write("mine", "spec.yaml")
    assert "--force" in cli("import", source, "-o", mine).stderr
    assert "would replace what it is made from" in cli("import", source, "-o", source, "--force").stderr
    assert (source.read_text(), mine.read_text()) == (TAGS, "mine")
