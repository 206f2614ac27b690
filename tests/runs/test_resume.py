import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import specc
from specc.pipeline.opening import open_trained
from specc.runs import Run, writing
from specc.training import checkpointing

SIGNALLING = """
    import os, signal
    import keras

    class Signal(keras.callbacks.Callback):
        '''Sends SIGTERM at the moment that SIGNAL_AT names. Its count of batches is state to keep.'''
        batches = 0

        def at(self, moment):
            if os.environ.get("SIGNAL_AT") == moment:
                signal.raise_signal(signal.SIGTERM)

        def on_train_batch_end(self, batch, logs):
            self.batches += 1
            self.at(f"batch {self.batches}")

        def on_test_batch_end(self, batch, logs):
            self.at("validation")

        def on_epoch_end(self, epoch, logs):
            logs["batches"] = self.batches

    class Decay(keras.callbacks.LearningRateScheduler):
        def __init__(self):
            super().__init__(lambda epoch, rate: rate * 0.8)
"""


@pytest.fixture
def on_table(tiny, write):
    """A spec whose data are a file, in the folder `project`."""
    values = np.random.default_rng(0).normal(size=(40, 2))
    write("x,y\n" + "".join(f"{x:.4f},{x + noise:.4f}\n" for x, noise in values), "project/rows.csv")
    tiny(name="project/base.yaml")
    return write("extends: base.yaml\ndata: {source: {table: rows.csv}}", "project/spec.yaml")


def test_a_signal_within_an_epoch_or_its_validation_loses_nothing(
    cli, tiny, write, monkeypatch, assert_same_run
):
    code = write(SIGNALLING, "signalling.py")
    spec = tiny("train: {epochs: 4, batch_size: 8}\ncallbacks: [code.Decay, code.Signal]")
    unbroken = specc.train(spec, code=[code]).folder
    run = Run(Path("broken"))

    monkeypatch.setenv("SIGNAL_AT", "batch 7")
    stopped = cli("train", spec, "--code", code, "--out", run.folder)
    assert stopped.exit_code == 128 + signal.SIGTERM
    assert f"specc train --resume {run.folder.absolute()} --code {code}" in stopped.stderr
    assert run.status() == "interrupted"
    assert (run.checkpoints / "epoch-0001-batch-000002.npz").exists()

    refused = cli("train", "--resume", run.folder)
    assert refused.exit_code == 1
    assert f"--code {code}" in refused.stderr

    monkeypatch.setenv("SIGNAL_AT", "validation")
    assert "in epoch 2, after batch 2" in cli("train", "--resume", run.folder, "--code", code).stderr
    assert (run.checkpoints / "epoch-0001-batch-000005.npz").exists()
    assert open_trained(run.folder, [code]).network.model.count_params() == 25

    monkeypatch.delenv("SIGNAL_AT")
    specc.train(run.folder, code=[code], resume=True)
    assert_same_run(run.folder, unbroken)


def test_a_moved_run_is_extended_from_anywhere(cli, on_table, tmp_path, monkeypatch, assert_same_run):
    unbroken = specc.train(on_table, out=tmp_path / "unbroken").folder
    specc.train(on_table, ["train.epochs=3"], out="project/run")
    Path("project").rename("moved")
    monkeypatch.chdir("moved/run/checkpoints")
    extended = cli("train", "--resume", "..", "--set", "train.epochs=6")
    assert extended.exit_code == 0, extended.output
    assert "warning" not in extended.stderr
    assert_same_run(tmp_path / "moved/run", unbroken)
    assert specc.load(tmp_path / "moved/run").train.epochs == 6


def test_what_would_change_the_steps_is_refused(cli, on_table):
    run = Run(specc.train(on_table).folder)

    def refusal(*more):
        result = cli("train", "--resume", run.folder, *more)
        assert result.exit_code == 1
        return result.stderr

    assert "batch_size was 8 and is 4" in refusal("--set", "train.batch_size=4")
    assert "already reached epoch 6" in refusal("--set", "train.epochs=2")
    with writing(run):
        assert "run-locked" in refusal()
    written = run.spec.read_text()
    run.spec.write_text(written.replace("relu", "tanh"))
    assert 'was "relu" and is "tanh"' in refusal()
    run.spec.write_text(written)
    table = Path("project/rows.csv")
    table.write_text(table.read_text().replace(",-", ",", 1))
    assert "changed since the start: the values of `y`\n" in refusal()
    table.write_text(table.read_text() + "1,2\n")
    assert "the train split had 24 rows and has 25" in refusal()
    shutil.rmtree(run.checkpoints)
    assert "no-checkpoint" in refusal()
    assert (run.status(), len(run.history())) == ("finished", 6)


def test_a_damaged_checkpoint_falls_back_and_no_epoch_is_logged_twice(
    cli, tiny, monkeypatch, assert_same_run
):
    monkeypatch.setattr(checkpointing, "SHARE_OF_TIME", float("inf"))
    spec = tiny(
        "train: {epochs: 4, batch_size: 8}\ncallbacks: [TensorBoard, {CSVLogger: {filename: log.csv}}]"
    )
    unbroken = specc.train(spec).folder
    folder = shutil.copytree(unbroken, Path("damaged"))
    newest = folder / "checkpoints/epoch-0004.npz"
    newest.write_bytes(newest.read_bytes()[:-100])
    said = cli("train", "--resume", folder).stderr
    assert "damaged-checkpoint" in said
    assert "resuming after epoch 3" in said
    assert_same_run(folder, unbroken)
    assert (folder / "log.csv").read_text() == (unbroken / "log.csv").read_text()
    events = EventAccumulator(str(folder / "logs/train"), {"tensors": 0}, purge_orphaned_data=False).Reload()
    assert [event.step for event in events.Tensors("epoch_loss")] == [0, 1, 2, 3]


def test_only_more_patience_lifts_an_early_stop(cli, tiny, assert_same_run):
    spec = tiny(
        "train: {epochs: 40, batch_size: 8}\ncallbacks: [{EarlyStopping: {patience: 1, min_delta: 0.05}}]"
    )
    patience = "callbacks.EarlyStopping.patience=5"
    stopped = specc.train(spec)
    again = cli("train", "--resume", stopped.folder, "--set", "train.epochs=50")
    assert patience.removesuffix("5") in again.stderr
    assert Run(stopped.folder).history() == stopped.history
    assert len(specc.train(stopped.folder, [patience], resume=True).history) > len(stopped.history)
    assert_same_run(stopped.folder, specc.train(spec, [patience, "train.epochs=50"]).folder)
