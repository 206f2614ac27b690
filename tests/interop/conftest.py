from pathlib import Path

import keras
import numpy as np
import pytest

import specc


@pytest.fixture
def predict():
    """`predict(model)` gives the flat outputs of a Keras 2 or 3 model, for seeded inputs."""

    def predict(model):
        inputs = []
        for place, tensor in enumerate(model.inputs):
            shape = [size or 3 for size in tensor.shape]
            values = np.random.default_rng(place).uniform(0, 3, shape)
            inputs.append(values.astype(keras.backend.standardize_dtype(tensor.dtype)))
        outputs = model(inputs if len(inputs) > 1 else inputs[0], training=False)
        return [np.asarray(output) for output in keras.tree.flatten(outputs)]

    return predict


@pytest.fixture
def assert_same(predict):
    def assert_same(model, original):
        for found, expected in zip(predict(model), predict(original), strict=True):
            np.testing.assert_allclose(found, expected, atol=1e-5, rtol=1e-5)

    return assert_same


@pytest.fixture(scope="session")
def shaken():
    """Gives a model whose weights are all moved: biases of 0 and scales of 1 would hide a wrong order."""

    def shaken(model):
        random = np.random.default_rng(0)
        for weight in model.weights:
            weight.assign(
                (weight.numpy() + random.uniform(0, 0.2, weight.shape)).astype(weight.numpy().dtype)
            )
        return model

    return shaken


@pytest.fixture
def imported(cli):
    """`imported(file, *options)` runs `specc import`, and gives the spec's text and its model."""

    def imported(file, *options, code=()):
        options += tuple(f"--code={path}" for path in code)
        result = cli("import", file, "-o", "imported.yaml", "--force", *options)
        assert (result.exit_code, result.stderr) == (0, "")
        return Path("imported.yaml").read_text(), specc.build("imported.yaml", code=code)

    return imported
