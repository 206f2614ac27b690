"""Real `specc train` processes die at seeded moments, and the run still ends as one that was left alone."""

import json
import random
import signal
from pathlib import Path

import numpy as np
import pytest

import specc
from specc.data import encoded, shuffling
from specc.runs import Run
from specc.training import checkpointing, checkpoints

SPEC = """
    data:
      source: {arrays: images.npz}
      inputs:
        x: {image: {field: x, augment: [{RandomFlip: horizontal}, {RandomBrightness: 0.1}]}}
      split: {validation: 0.2}
    model:
      layers:
        - Rescaling: 0.01
        - Flatten
        - {Dense: {units: 12, activation: relu}, name: hidden}
        - BatchNormalization
        - Dropout: 0.3
        - Dense: {units: 2, activation: softmax}
    loss: sparse_categorical_crossentropy
    optimizer: {Adam: {learning_rate: 0.03}}
    train:
      batch_size: 16
      phases: [{epochs: 5}, {epochs: 40, freeze: [hidden]}]
    callbacks:
      - ReduceLROnPlateau: {patience: 1, factor: 0.7, cooldown: 2, min_delta: 0.02}
      - EarlyStopping: {patience: 6, min_delta: 0.02}
      - code.Doom
"""

# Small data get the treatment of large ones: they are streamed, and saved wherever training pauses.
DOOM = """
    import json, os, signal, threading
    import keras
    from specc.data import encoded, shuffling
    from specc.training import checkpointing

    encoded.MEMORY_BYTES, shuffling.CHUNK_BYTES = 0, 4096
    checkpointing.SHARE_OF_TIME, checkpointing.SECONDS_WITHIN_EPOCH = float("inf"), 0.0

    class Doom(keras.callbacks.Callback):
        def on_epoch_begin(self, epoch, logs=None):
            doom = json.loads(os.environ.get("DOOM", "{}"))
            if epoch == doom.get("epoch") and "delay" in doom:
                self.timer = threading.Timer(doom["delay"], os.kill, (os.getpid(), doom["signal"]))
                self.timer.start()
            elif epoch == doom.get("epoch"):
                os.fsync = self.cut_short

        def on_epoch_end(self, epoch, logs):
            if hasattr(self, "timer"):
                self.timer.join()

        def cut_short(self, descriptor):
            os.ftruncate(descriptor, os.fstat(descriptor).st_size // 2)
            signal.raise_signal(signal.SIGKILL)
"""


@pytest.fixture
def doomed(write, monkeypatch):
    """The spec and its code."""
    limits = [
        (encoded, "MEMORY_BYTES"),
        (shuffling, "CHUNK_BYTES"),
        (checkpointing, "SHARE_OF_TIME"),
        (checkpointing, "SECONDS_WITHIN_EPOCH"),
    ]
    for module, name in limits:  # to have them put back
        monkeypatch.setattr(module, name, getattr(module, name))
    spec, generator = write(SPEC), np.random.default_rng(0)
    images = generator.integers(0, 256, (205, 6, 6, 1), np.uint8)
    np.savez("images.npz", x=images, y=(images[:, 0].mean((1, 2)) + generator.normal(0, 30, 205) > 128) * 1)
    return spec, write(DOOM, "doom.py")


@pytest.mark.parametrize("plan", ["fit", "loop", "xla"])
def test_a_killed_run_ends_as_one_left_alone(plan, doomed, start, assert_same_run):
    (spec, code), chance, run = doomed, random.Random(plan), Run(Path("killed"))
    alone = specc.train(spec, [f"train.plan={plan}"], [code], quiet=True)
    assert Run(alone.folder).record().stopped_by == "EarlyStopping"
    assert len({row["learning_rate"] for row in alone.history}) > 2

    dooms = [
        {"signal": signal.SIGKILL, "delay": chance.uniform(0, 0.02)},
        {"signal": chance.choice([signal.SIGINT, signal.SIGTERM]), "delay": chance.uniform(0, 0.02)},
        {"signal": signal.SIGKILL},  # in the middle of a save
    ]
    chance.shuffle(dooms)
    epochs = [chance.randint(1, 2), chance.randint(4, 5), chance.randint(7, len(alone.history) - 1)]
    arguments = [spec, "--set", f"train.plan={plan}", "--out", run.folder]
    for doom, epoch in zip(dooms, epochs, strict=True):
        process = start("train", *arguments, "--code", code, DOOM=json.dumps(doom | {"epoch": epoch}))
        said = process.communicate()[1]
        if doom["signal"] == signal.SIGKILL:
            assert (process.returncode, run.status()) == (-signal.SIGKILL, "killed"), said
        else:
            assert (process.returncode, run.status()) == (128 + doom["signal"], "interrupted"), said
        assert "delay" in doom or any(run.checkpoints.glob(".partial-*"))
        saved, damage = checkpoints.latest(run)
        assert (saved.epoch >= epoch, damage) == (True, [])
        assert all(
            line.startswith(("killed: ", "phase", "epoch", "interrupted", "  specc")) or not line
            for line in said.splitlines()
        ), said
        arguments = ["--resume", run.folder]

    specc.train(run.folder, code=[code], resume=True, quiet=True)
    assert_same_run(run.folder, alone.folder)
    assert not any(run.folder.rglob(".partial-*"))
