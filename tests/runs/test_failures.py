import resource
import textwrap
from pathlib import Path

import keras
import numpy as np
import pytest

from specc.pipeline import finishing
from specc.runs import Run
from specc.training import checkpointing, checkpoints

MISHAP = """
import os, resource
import keras, numpy as np, tensorflow as tf

class Mishap(keras.callbacks.Callback):
    def on_epoch_begin(self, epoch, logs=None):
        if epoch == 2 and "MENDED" not in os.environ:
            {}
"""


@pytest.fixture
def fail(cli, tiny, write, monkeypatch):
    """Train with a line of Python that runs at the start of the third epoch; check how the run ends."""
    monkeypatch.setattr(checkpointing, "SHARE_OF_TIME", float("inf"))

    def fail(line):
        spec = tiny("train: {epochs: 4}\ncallbacks: [code.Mishap, {ModelCheckpoint: {filepath: last.keras}}]")
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        try:
            result = cli("train", spec, "--code", write(MISHAP.format(line), "mishap.py"), "--out", "run")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        run = Run(Path("run"))
        assert (result.exit_code, run.status()) == (1, "failed")
        assert run.record().error in result.stderr
        saved, damage = checkpoints.latest(run)
        assert (saved.epoch, damage) == (2, [])
        for weights in (saved.variables, keras.saving.load_model("run/last.keras").get_weights()):
            assert all(np.isfinite(array).all() for array in weights)
        return result.stderr

    return fail


def test_nan_weights_behind_a_relu(fail):
    said = fail("self.model.weights[0].assign(self.model.weights[0] * np.nan)")
    assert "diverged in epoch 3" in said
    assert "learning_rate" in said


def test_an_infinite_loss(fail):
    assert "`loss` is" in fail("self.model.weights[-1].assign([1e30])")


def test_a_full_disk(fail):
    assert "disk-full" in fail("resource.setrlimit(resource.RLIMIT_FSIZE, (4000, resource.RLIM_INFINITY))")
    assert not list(Path("run").rglob(".partial-*"))


# TensorFlow waits ten seconds for memory to come free before it raises this itself.
@pytest.mark.parametrize(
    "line", ["np.ones(2**58, np.uint8)", "raise tf.errors.ResourceExhaustedError(None, None, 'OOM')"]
)
def test_running_out_of_memory(fail, line):
    said = fail(line)
    assert "out-of-memory" in said
    assert "batch_size" in said


def test_an_exception_in_code_is_shown_at_its_line_and_the_run_resumes(fail, cli, monkeypatch):
    said = fail("1 / 0")
    assert "ZeroDivisionError" in said
    assert "mishap.py:7:13" in said
    assert "Traceback" not in said
    assert "Traceback" in Path("run/error.log").read_text()
    monkeypatch.setenv("MENDED", "")
    with Path("mishap.py").open("a") as code:
        code.write("# mended\n")
    resumed = cli("train", "--resume", "run", "--code", "mishap.py")
    assert resumed.exit_code == 0
    assert "the --code files have changed" in resumed.stderr
    record = Run(Path("run")).record()
    assert (record.status, record.error, record.epochs) == ("finished", None, 4)


def test_an_exception_in_a_traced_layer_is_shown_at_its_line(cli, tiny, write):
    layer = """
        import keras

        class Shy(keras.layers.Layer):
            def call(self, x, training=False):
                if training:
                    raise KeyError("not while training")
                return x
    """
    code = write(textwrap.dedent(layer), "shy.py")
    result = cli("train", tiny(), "--code", code, "--set", "model.layers=[code.Shy, {Dense: 1}]")
    assert result.exit_code == 1
    assert "not while training" in result.stderr
    assert "shy.py:6" in result.stderr


@pytest.mark.parametrize("writer", ["write_run_exports", "write_report"])
def test_a_failure_after_training_does_not_lose_the_model(cli, tiny, monkeypatch, writer):
    monkeypatch.setattr(finishing, writer, lambda *arguments: 1 / 0)
    result = cli("train", tiny(), "--out", "run")
    assert result.exit_code == 1
    assert "the trained model is safe" in result.stderr
    assert Run(Path("run")).status() == "finished"
    assert keras.saving.load_model("run/model.keras").count_params() == 25
