"""The traits of files that Keras 1 and early Keras 2 wrote."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml

import specc

FILES = Path(__file__).parent / "files"
TAGS = (FILES / "tags.yaml").read_text()


@pytest.mark.parametrize(
    "text",
    [
        TAGS,
        TAGS.replace("[null, 6, 2]", "[null, 7, 2]") + TAGS,
        f"{TAGS}---\n{TAGS}",
        "\ufeff" + TAGS.replace("\n", "\r\n"),
    ],
    ids=["once", "appended", "two documents", "from Windows"],
)
def test_python_tags_are_read_as_data(write, cli, text):
    assert yaml.safe_load(cli("import", write(text, "model.yaml")).stdout)["model"] == {
        "inputs": {"x": [6, 2]},
        "layers": [
            {"Conv1D": {"filters": 5, "kernel_size": 3, "activation": "relu"}, "name": "stem_conv"},
            {"Reshape": [2, 10]},
        ],
    }


def test_keras_1_names_become_todays(imported):
    text, _ = imported(FILES / "keras1.yaml")
    convolution = {
        "filters": 3,
        "kernel_size": 2,
        "data_format": "channels_first",
        "activation": "relu",
        "kernel_initializer": "he_normal",
        "kernel_regularizer": "L2",
    }
    assert yaml.safe_load(text) == {
        "model": {
            "inputs": {"x": [2, 4, 4]},
            "layers": [
                {"Conv2D": convolution},
                {"Reshape": [3, 9]},
                {"Dropout": 0.25},
                {"LSTM": {"units": 2, "recurrent_activation": "hard_sigmoid"}},
            ],
        },
        "loss": "mse",
        "optimizer": {"RMSprop": 0.002},
    }


def test_theano_weights_give_what_theano_computed(imported):
    random = np.random.default_rng(0)
    kernel, bias, image = (
        random.normal(size=shape).astype("float32") for shape in [(3, 2, 2, 2), 3, (2, 4, 4)]
    )
    gates = {gate: [random.normal(size=shape) / 3 for shape in [(9, 2), (2, 2), 2]] for gate in "icfo"}
    with h5py.File("weights.h5", "w") as file:
        stored = {"convolution2d_1": [kernel, bias], "lstm_1": sum(gates.values(), [])}
        file.attrs["layer_names"] = np.array(list(stored), "S")
        for name, arrays in stored.items():
            file.create_group(name).update({f"w{n}": array for n, array in enumerate(arrays)})
            file[name].attrs["weight_names"] = np.array([f"w{n}" for n in range(len(arrays))], "S")

    patches = np.lib.stride_tricks.sliding_window_view(image, (2, 2), (1, 2))
    steps = np.einsum("cyxij,fcij->fyx", patches, kernel[..., ::-1, ::-1]).reshape(3, 9) + bias[:, None]
    state = memory = np.zeros(2)
    for step in np.maximum(steps, 0):
        z = {gate: step @ w + state @ u + b for gate, (w, u, b) in gates.items()}
        i, f, o = (np.clip(0.2 * z[gate] + 0.5, 0, 1) for gate in "ifo")
        memory = f * memory + i * np.tanh(z["c"])
        state = o * np.tanh(memory)
    _, model = imported(FILES / "keras1.yaml", "--weights", "weights.h5")
    np.testing.assert_allclose(model(image[None])[0], state, atol=1e-5)


def test_a_merge_of_sequential_branches():
    def branch(size):
        config = {
            "output_dim": 2,
            "init": "uniform",
            "batch_input_shape": [None, size],
            "name": f"dense_{size}",
        }
        return {"class_name": "Sequential", "config": [{"class_name": "Dense", "config": config}]}

    merge = {"name": "merge_1", "mode": "concat", "concat_axis": -1, "layers": [branch(3), branch(4)]}
    document = {"class_name": "Sequential", "config": [{"class_name": "Merge", "config": merge}]}
    model = specc.model_from_yaml(yaml.safe_dump(document))
    assert (model.input_shape, model.output_shape) == ([(None, 3), (None, 4)], (None, 4))
