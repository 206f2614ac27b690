"""Real processes, since TensorFlow fixes its devices and its peers when it starts."""

import json
import os
import socket
import subprocess
import sys

import keras
import numpy as np
import pytest

import specc
from specc.runs import Run
from specc.training import checkpoints

# 37 training rows in batches of 9: no batch divides evenly, and the last leaves one replica without a row.
SPEC = """
data:
  train: {arrays: train.npz}
  validation: {arrays: validation.npz}
  inputs: {numbers: numbers, words: words}
  targets: {tags: tags, flag: flag}
  weight: weight
model:
  inputs: {numbers: [3], words: {shape: [4], dtype: int32}}
  layers:
    - {Embedding: {input_dim: 6, output_dim: 3, mask_zero: true}, from: words}
    - {Dense: {units: 3, activation: softmax}, name: tags}
    - {Dense: {units: 5, activation: tanh, kernel_regularizer: l2, activity_regularizer: l1}, from: numbers}
    - BatchNormalization
    - Dropout: 0.2
    - {Dense: {units: 1, activation: sigmoid}, name: flag}
  outputs: [tags, flag]
loss: {tags: sparse_categorical_crossentropy, flag: binary_crossentropy}
metrics: {tags: [accuracy], flag: [AUC, TruePositives]}
optimizer: {AdamW: {learning_rate: 0.02, clipnorm: 0.5}}
train: {epochs: 4, batch_size: 9, keep: last}
callbacks: [code.Mishap]
"""
MISHAP = """
import os, signal, time, keras

class Mishap(keras.callbacks.Callback):
    def on_epoch_begin(self, epoch, logs=None):
        if epoch == 2 and "MISHAP" in os.environ:
            os.kill(os.getpid(), getattr(signal, os.environ["MISHAP"]))
"""
TWO_DEVICES = """
import specc.compiler, tensorflow as tf
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
specc.train("spec.yaml", ["train.distribute=mirrored"], ["mishap.py"], out="mirrored")
"""
PATIENCE = 300


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With the spec, its data, and the run of a single process in `alone`."""
    folder, random = tmp_path_factory.mktemp("cluster"), np.random.default_rng(0)
    for name, rows in [("train", 37), ("validation", 20)]:
        np.savez(
            folder / name,
            numbers=random.normal(size=(rows, 3)),
            words=random.integers(1, 6, (rows, 4)) * (np.arange(4) < random.integers(1, 5, (rows, 1))),
            tags=random.integers(3, size=(rows, 4)),
            flag=random.integers(2, size=rows),
            weight=random.uniform(0.5, 2, rows),
        )
    (folder / "spec.yaml").write_text(SPEC)
    (folder / "mishap.py").write_text(MISHAP)
    specc.train(folder / "spec.yaml", code=[folder / "mishap.py"], out=folder / "alone", quiet=True)
    return folder


def on_two_workers(folder, *arguments, **second):
    """Each worker's exit status and stderr. `second` goes into the second worker's environment."""
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        cluster = {"worker": [f"127.0.0.1:{server.getsockname()[1]}" for server in (one, other)]}
    workers = []
    try:
        for index, more in enumerate([{}, second]):
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            with open(folder / f"{index}.log", "w") as log:
                command = [sys.executable, "-m", "specc", "train", *arguments, "--code", "mishap.py"]
                environment = os.environ | more | {"TF_CONFIG": config}
                workers.append(subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log))
        statuses = [worker.wait(PATIENCE) for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    return statuses, [(folder / f"{index}.log").read_text() for index in range(2)]


def assert_as_alone(run, record):
    found, expected = Run(run), Run(run.parent / "alone")
    assert (found.record().status, found.record().distribution) == ("finished", record)
    assert found.metrics()["validation"] == pytest.approx(expected.metrics()["validation"], abs=1e-4)
    for ours, theirs in zip(found.history(), expected.history(), strict=True):
        assert ours | {"seconds": 0} == pytest.approx(theirs | {"seconds": 0}, abs=1e-4)
    weights = [keras.saving.load_model(it.model).get_weights() for it in (found, expected)]
    for ours, theirs in zip(*weights, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_two_devices_train_as_one_does(folder):
    done = subprocess.run([sys.executable, "-c", TWO_DEVICES], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert_as_alone(folder / "mirrored", {"strategy": "mirrored", "workers": 1, "replicas": 2})


def test_two_workers_train_as_one_does_even_if_one_is_killed_on_the_way(folder):
    statuses, (chief, _) = on_two_workers(folder, "spec.yaml", "--out", "killed", MISHAP="SIGKILL")
    assert statuses == [1, -9], chief
    assert "error[worker-lost]" in chief
    assert "specc train --resume" in chief
    assert Run(folder / "killed").record().status == "failed"

    statuses, (chief, other) = on_two_workers(folder, "--resume", "killed")
    assert statuses == [0, 0], chief + other
    assert "resuming after epoch" in chief
    assert other == ""
    assert_as_alone(folder / "killed", {"strategy": "multi_worker", "workers": 2, "replicas": 2})


def test_a_signal_to_one_worker_stops_both_at_a_checkpoint(folder):
    statuses, (chief, _) = on_two_workers(folder, "spec.yaml", "--out", "stopped", MISHAP="SIGTERM")
    assert statuses == [143, 143], chief
    assert Run(folder / "stopped").record().status == "interrupted"
    saved, _ = checkpoints.latest(Run(folder / "stopped"))
    assert (2, 0) < (saved.epoch, saved.batch) <= (3, 0)  # at the first pause after the signal
