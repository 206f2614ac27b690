import os
import subprocess
import sys
import textwrap
import time

import keras
import numpy as np
import pytest

from specc.runs import Run

# Noisy enough that validation gets worse again, so the best epoch is not the last.
SPEC = """
name: tiny
data:
  source:
    synthetic: {rows: 60, fields: {x: "normal()", y: "2 * x + normal()"}}
  split: {validation: 0.3, test: 0.1}
model:
  layers:
    - {Dense: {units: 8, activation: relu}, name: hidden}
    - Dropout: 0.2
    - {Dense: 1, name: out}
loss: mse
metrics: [mae]
optimizer: {Adam: {learning_rate: 0.2}}
"""


@pytest.fixture
def tiny(write):
    """`tiny(more)` writes a small spec, with `more` lines of YAML after it."""

    def tiny(more="train: {epochs: 6, batch_size: 8}", name="spec.yaml"):
        return write(SPEC + textwrap.dedent(more), name)

    return tiny


@pytest.fixture(scope="session")
def weights_of():
    return lambda folder: keras.saving.load_model(folder / "model.keras").get_weights()


@pytest.fixture(scope="session")
def assert_same_run(weights_of):
    """Bit for bit, but for the time taken."""

    def untimed(folder):
        return [row | {"seconds": None} for row in Run(folder).history()]

    def assert_same_run(found, expected):
        assert Run(found).record().status == "finished"
        assert untimed(found) == untimed(expected)
        assert Run(found).metrics() == Run(expected).metrics()
        assert Run(found).record().kept_epoch == Run(expected).record().kept_epoch
        for ours, theirs in zip(weights_of(found), weights_of(expected), strict=True):
            np.testing.assert_array_equal(ours, theirs)

    return assert_same_run


@pytest.fixture
def start(tmp_path):
    """`start("train", spec)` starts a real process, which does not outlive the test."""
    processes = []

    def start(*arguments, cwd=tmp_path, **environment):
        command = [sys.executable, "-m", "specc", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(command, cwd=cwd, env=os.environ | environment, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture(scope="session")
def wait_until():
    def wait_until(condition, process):
        deadline = time.monotonic() + 300
        while not condition():
            assert process.poll() is None, process.communicate()
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return wait_until
