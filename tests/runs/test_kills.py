"""Real `specc train` processes die at seeded moments, and the run still ends as one that was left alone."""

import json
import random
import re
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
      batch_size: 32
      phases: [{epochs: 4}, {epochs: 40, freeze: [hidden]}]
    callbacks:
      - ReduceLROnPlateau: {patience: 1, factor: 0.7, cooldown: 2, min_delta: 0.2}
      - EarlyStopping: {patience: 5, min_delta: 0.2}
      - code.Doom
"""

OUR_OWN_LINES = r"(((killed:|phase|epoch|interrupted;|  specc) .*)?\n)*"  # and none of TensorFlow's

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
            if epoch == doom.get("epoch") and doom["death"] == "save":
                os.fsync = self.cut_short
            elif epoch == doom.get("epoch"):
                number = signal.Signals[doom["death"]]
                self.timer = threading.Timer(doom["delay"], os.kill, (os.getpid(), number))
                self.timer.start()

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


@pytest.mark.parametrize(
    ("plan", "deaths"),
    [("fit", ["SIGKILL", "save"]), ("loop", ["save", "SIGINT", "SIGKILL"]), ("xla", ["save", "SIGKILL"])],
)
def test_a_killed_run_ends_as_one_left_alone(plan, deaths, doomed, start, assert_same_run):
    (spec, code), chance, run = doomed, random.Random(plan), Run(Path("killed"))
    alone = specc.train(spec, [f"train.plan={plan}"], [code], quiet=True)
    record = Run(alone.folder).record()
    assert (record.plan, record.stopped_by) == (plan, "EarlyStopping")
    assert len({row["learning_rate"] for row in alone.history}) > 2

    arguments = [spec, "--set", f"train.plan={plan}", "--out", run.folder]
    epochs = [chance.randint(1, 3), chance.randint(5, 6), 8]  # the second phase begins with 4
    for death, epoch in zip(deaths, epochs, strict=False):
        doom = {"death": death, "epoch": epoch, "delay": chance.uniform(0, 0.04)}
        process = start("train", *arguments, "--code", code, DOOM=json.dumps(doom))
        said = process.communicate()[1]
        ending = (128 + signal.SIGINT, "interrupted") if death == "SIGINT" else (-signal.SIGKILL, "killed")
        assert (process.returncode, run.status()) == ending, said
        assert re.fullmatch(OUR_OWN_LINES, said), said
        assert death != "save" or any(run.checkpoints.glob(".partial-*"))
        saved, damage = checkpoints.latest(run)
        assert (saved.epoch >= epoch, damage) == (True, [])
        arguments = ["--resume", run.folder]

    specc.train(run.folder, code=[code], resume=True, quiet=True)
    assert_same_run(run.folder, alone.folder)
    assert not any(run.folder.rglob(".partial-*"))
