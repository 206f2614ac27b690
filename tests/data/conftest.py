import numpy as np
import PIL.Image
import pytest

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
