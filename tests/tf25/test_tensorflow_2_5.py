"""Against the last TensorFlow that has `model_from_yaml`, in a Python of its own."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import keras
import numpy as np
import pytest

import specc
from specc.compiler import Code, assign_weights, build_network
from specc.data import stand_in_facts
from specc.interop.downgrading import keras2
from specc.interop.exports.keras_files import write_text
from specc.interop.exports.probes import probe, run
from specc.spec import DataFacts, bind

HERE = Path(__file__).parent
PYTHON = os.environ.get("SPECC_TF25_PYTHON") and os.path.abspath(os.environ["SPECC_TF25_PYTHON"])
SPECS = [
    path
    for folder in (HERE.parent.parent / "specs", HERE.parent / "interop" / "specs")
    for path in sorted(folder.glob("*.yaml"))
    if " code." not in path.read_text(encoding="utf-8")
]

pytestmark = pytest.mark.skipif(
    not PYTHON, reason="SPECC_TF25_PYTHON does not name a Python with TensorFlow 2.5"
)


def in_old_python(script, *arguments):
    done = subprocess.run([PYTHON, HERE / script, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def arrays(path):
    with np.load(path) as file:
        return list(file.values())


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-5 * max(1, np.abs(expected).max()), rtol=0)


def untrained(path):
    """The spec's model, with its biases and scales moved: zeros and ones would hide a wrong order."""
    spec = specc.load(path)
    model = build_network(bind(spec, stand_in_facts(spec) if spec.data else DataFacts()), Code()).model
    random = np.random.default_rng(0)
    assign_weights(
        model, [w + random.uniform(0, 0.1, w.shape) if w.ndim == 1 else w for w in model.get_weights()]
    )
    return model


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """For each spec: why it needs Keras 3, if it does; what it gives here; and the folder of its files."""
    root, found = tmp_path_factory.mktemp("exports"), {}
    for number, path in enumerate(SPECS):
        folder, model = root / str(number), untrained(path)
        folder.mkdir()
        reason = write_text(model, folder / "model.yaml", folder / "weights.h5", {})
        found[path] = reason, probe(model), folder
        np.savez(folder / "inputs.npz", *found[path][1].inputs)
    in_old_python("old_keras.py", "predict", root)
    yield found
    shutil.rmtree(root)


@pytest.mark.parametrize("path", SPECS, ids=lambda path: path.stem)
def test_model_from_yaml_opens_the_export_and_predicts_the_same(exports, path):
    reason, expected, folder = exports[path]
    assert reason is None
    assert not (folder / "failure.txt").exists(), (folder / "failure.txt").read_text()
    outputs = arrays(folder / "outputs.npz")
    for found, wanted, random in zip(outputs, expected.outputs, expected.random, strict=True):
        assert found.shape == wanted.shape
        if not random:
            assert_close(found, wanted)


@pytest.mark.parametrize("path", SPECS, ids=lambda path: path.stem)
def test_the_export_imports_again(exports, path, cli):
    _, expected, folder = exports[path]
    result = cli(
        "import", folder / "model.yaml", "--weights", folder / "weights.h5", "-o", folder / "spec.yaml"
    )
    assert (result.exit_code, result.stderr) == (0, "")
    assert expected.difference(run(specc.build(folder / "spec.yaml"), expected.inputs)) is None


def test_what_it_writes_opens_here(cli, tmp_path):
    in_old_python("old_keras.py", "write", tmp_path)
    text = (tmp_path / "model.yaml").read_text()
    assert "!!python/tuple" in text and "numpy" in text
    opened = specc.model_from_yaml(text)
    opened.load_weights("weights.h5")
    assert cli("import", "model.h5", "-o", "spec.yaml").stderr == ""
    for model in (opened, specc.build("spec.yaml")):
        assert_close(keras.tree.flatten(run(model, arrays("inputs.npz"))), arrays("outputs.npz"))


def test_the_table_of_its_classes_is_current():
    assert json.loads(in_old_python("signatures.py")) == keras2()
