import numpy as np
import PIL.Image
import pytest

import specc
from specc.compiler import Code
from specc.data import load_dataset
from specc.data.batches import Pass
from specc.diagnostics import SpeccError
from specc.spec import load


@pytest.fixture
def dataset(write):
    """`dataset(data)` loads a spec with that `data`, written on one line without its braces."""

    def dataset(data, loss="mse", layers="[{Dense: 1, name: y}]", more="", code=(), **options):
        text = f"data: {{{data}}}\nmodel: {{layers: {layers}}}\nloss: {loss}\n{more}"
        return load_dataset(load(write(text)), Code(code), **options)

    return dataset


@pytest.fixture
def refusal():
    """`refusal(function, *arguments)` gives the one diagnostic that the call raises."""

    def refusal(function, *arguments, **options):
        with pytest.raises(SpeccError) as caught:
            function(*arguments, **options)
        (found,) = caught.value.diagnostics
        return found

    return refusal


@pytest.fixture(scope="session")
def rows():
    """`rows(split, **pass)` gives one pass's inputs and targets by name, in the order of use."""

    def rows(split, batch_size=4, **walk):
        chunks = list(split.chunks(Pass(batch_size, **walk)))
        parts = [{**c.arrays.inputs, **c.arrays.targets} for c in chunks]
        return {
            name: np.concatenate([part[name][c.order] for part, c in zip(parts, chunks, strict=True)])
            for name in parts[0]
        }

    return rows


@pytest.fixture
def picture(tmp_path):
    """`picture(name, pixels)` saves an image."""

    def picture(name, pixels, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(np.asarray(pixels, np.uint8)).save(path, **options)
        return path

    return picture


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty Keras cache, on a machine whose downloads fail."""

    def offline(*_):
        raise OSError("no network")

    monkeypatch.setattr("keras.src.backend.config._KERAS_DIR", str(tmp_path / "keras"))
    monkeypatch.setattr("keras.src.utils.file_utils.urlretrieve", offline)
    (tmp_path / "keras").mkdir()
    return tmp_path / "keras" / "datasets"


@pytest.fixture
def trained(cli, write, tmp_path):
    """`trained(spec)` trains a spec briefly, and gives the run."""

    def trained(spec):
        result = cli("train", write(spec), "--out", "run", "--set", "optimizer={Adam: {learning_rate: 0.1}}")
        assert result.exit_code == 0, result.stderr
        return tmp_path / "run"

    return trained


PETS = """
data:
  source: {table: pets.csv}
  inputs: {features: [height, coat]}
  targets: {kind: kind, grams: {number: {field: grams, standardize: true}}}
  split: {test: 0.25}
model:
  layers:
    - {Dense: {units: 16, activation: relu}, name: hidden}
    - {Dense: {units: $data.kind.classes, activation: softmax}, name: kind}
    - {Dense: 1, from: hidden, name: grams}
  outputs: [kind, grams]
loss: {kind: sparse_categorical_crossentropy, grams: mse}
metrics: {kind: [accuracy]}
optimizer: {Adam: {learning_rate: 0.02}}
train: {epochs: 30}
"""


@pytest.fixture(scope="session")
def pets(tmp_path_factory):
    """A run on a table, in which height decides a class and a weight."""
    folder = tmp_path_factory.mktemp("pets")
    heights = np.random.default_rng(0).integers(15, 90, 120)
    lines = [
        f"{h},{('long', 'short')[h % 2]},{h * 1000},{('cat', 'dog', 'pony')[(h - 15) // 25]}\n"
        for h in heights
    ]
    (folder / "pets.csv").write_text("height,coat,grams,kind\n" + "".join(lines))
    (folder / "pets.yaml").write_text(PETS)
    return specc.train(folder / "pets.yaml", out=folder / "run").folder
