import csv
import json
import os
import pty
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import keras
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import specc
from specc.pipeline.opening import open_trained
from specc.runs import Run
from specc.training.file_callbacks import ModelCheckpoint, TensorBoard
from specc.training.pausing import wants_every_batch


def test_a_run_folder_and_what_is_printed(cli, tiny, assert_same_run):
    result = cli("train", tiny("train: {epochs: 12, batch_size: 8}"))
    assert result.exit_code == 0, result.output
    run = Run(Path("runs/tiny/001"))
    assert {path.name for path in run.folder.iterdir()} >= {
        "spec.yaml", "run.json", "data.json", "history.csv", "metrics.json", "checkpoints", "model.keras",
        "model.yaml", "weights.h5",
    }  # fmt: skip
    record, history = json.loads(run.record_file.read_text()), run.history()
    assert (record["format"], record["status"], record["epochs"]) == (1, "finished", 12)
    assert record["plan"] in ("fit", "loop", "xla")
    assert record["versions"]["keras"] == keras.__version__
    assert list(history[0]) == ["epoch", "loss", "mae", "val_loss", "val_mae", "learning_rate", "seconds"]
    assert [row["epoch"] for row in history] == list(range(1, 13))

    best = min(history, key=lambda row: row["val_loss"])
    assert record["kept_epoch"] == best["epoch"] < 12
    assert list(run.metrics()) == ["validation", "test"]
    assert run.metrics()["validation"] == pytest.approx({"loss": best["val_loss"], "mae": best["val_mae"]})

    assert sum(line.startswith("epoch ") for line in result.stderr.splitlines()) == 12
    assert "\x1b" not in result.output
    assert f"{run.metrics()['test']['loss']:.4f}" in result.stdout
    assert str(run.model) in result.stdout
    assert not keras.saving.load_model(run.model, safe_mode=True).compiled
    assert b"specc" not in zipfile.Path(run.model, "config.json").read_bytes()

    assert cli("train", run.spec, "--quiet").stderr == ""
    assert_same_run(Path("runs/tiny/002"), run.folder)


def test_without_held_out_rows_the_last_weights_are_kept(tiny):
    result = specc.train(tiny(), ["data.split=null"], out="there")
    assert (result.folder, result.kept_epoch, list(result.metrics)) == (Path("there"), 6, ["train"])
    assert result.history == Run(result.folder).history()


def test_scores_on_training_rows_are_not_weighted_by_class(write):
    spec = write("""
        data: {source: {arrays: rows.npz}}
        model: {layers: [{Dense: {units: 1, activation: sigmoid}}]}
        loss: binary_crossentropy
        train: {epochs: 1, class_weight: {1: 50}}
    """)
    x, y = np.linspace(-1, 1, 10)[:, None], np.arange(10) % 2
    np.savez("rows.npz", x=x, y=y)
    result = specc.train(spec)
    expected = keras.losses.BinaryCrossentropy()(y[:, None], result.model(x))
    assert result.metrics["train"]["loss"] == pytest.approx(float(expected), rel=1e-5)


def test_a_faulty_spec_makes_no_folder_and_loads_no_tensorflow(tiny):
    script = "import sys, specc.cli.main as cli\ntry: cli.main()\nfinally: print('tensorflow' in sys.modules)"
    spec = tiny("train: {epoch: 3}")
    ended = subprocess.run([sys.executable, "-c", script, "train", spec], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (1, "False\n")
    assert "epochs" in ended.stderr
    with pytest.raises(specc.SpeccError):
        specc.train(tiny(), ["data.inputs={x: absent}"])
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    "arguments", [[], ["a.yaml", "--resume", "run"], ["--resume", "run", "--out", "there"]]
)
def test_usage(cli, arguments):
    assert cli("train", *arguments).exit_code == 2


def test_a_terminal_gets_a_live_bar(tiny, monkeypatch):
    screen, terminal = pty.openpty()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "110")
    with open(terminal, "w") as stderr, monkeypatch.context() as patched:
        patched.setattr(sys, "stderr", stderr)
        specc.train(tiny("train: {epochs: 2, batch_size: 8}"))
        stderr.flush()
        drawn = os.read(screen, 100_000).decode()
    os.close(screen)
    assert "━" in drawn
    assert "epoch 1/2  loss" in drawn
    assert "epoch 2/2  loss" in drawn


def test_callbacks_inherit_the_monitor_and_write_inside_the_run(tiny, weights_of):
    spec = tiny("""
        train: {epochs: 30, batch_size: 8, monitor: val_mae, mode: max}
        callbacks:
          - EarlyStopping: {patience: 2}
          - ModelCheckpoint: {filepath: best.keras, save_best_only: true}
          - ModelCheckpoint: {filepath: "each/{epoch:02d}.weights.h5", save_weights_only: true}
          - CSVLogger: {filename: log.csv, separator: ";"}
          - TensorBoard: {histogram_freq: 1}
          - TerminateOnNaN
    """)
    result = specc.train(spec, out="{braces}")
    folder, epochs = result.folder, len(result.history)
    assert result.kept_epoch == max(result.history, key=lambda row: row["val_mae"])["epoch"] == epochs - 2
    assert Run(folder).record().stopped_by == "EarlyStopping"
    for saved, kept in zip(
        keras.saving.load_model(folder / "best.keras").get_weights(), weights_of(folder), strict=True
    ):
        np.testing.assert_array_equal(saved, kept)
    assert len(list(folder.glob("each/*.weights.h5"))) == epochs
    logged = list(csv.DictReader((folder / "log.csv").read_text().splitlines(), delimiter=";"))
    assert [(int(row["epoch"]) + 1, float(row["loss"])) for row in logged] == [
        (row["epoch"], row["loss"]) for row in result.history
    ]
    events = EventAccumulator(str(folder / "logs/validation"), {"tensors": 0}).Reload()
    assert [event.step for event in events.Tensors("epoch_loss")] == list(range(epochs))


@pytest.mark.parametrize("plan", ["fit", "loop", "xla"])
def test_a_callback_with_batch_hooks_gets_every_batch(tiny, write, plan):
    counting = """
        import keras

        class Count(keras.callbacks.Callback):
            def on_epoch_begin(self, epoch, logs=None):
                self.train, self.test = [], []

            def on_train_batch_end(self, batch, logs):
                self.train.append(batch)

            def on_test_batch_begin(self, batch, logs=None):
                self.test.append(batch)

            def on_epoch_end(self, epoch, logs):
                logs.update(train=self.train, test=self.test)
    """
    spec = tiny("""
        train: {epochs: 2, batch_size: 8}
        callbacks:
          - code.Count
          - ModelCheckpoint: {filepath: "{epoch}-{batch}.keras", save_freq: 4}
          - TensorBoard: {update_freq: 1}
    """)
    result = specc.train(spec, [f"train.plan={plan}"], [write(counting, "count.py")])
    assert [(row["train"], row["test"]) for row in result.history] == [([0, 1, 2, 3, 4], [0, 1, 2])] * 2
    assert sorted(path.stem for path in result.folder.glob("?-?.keras")) == ["1-4", "2-3"]
    events = EventAccumulator(str(result.folder / "logs/train"), {"tensors": 0}).Reload()
    assert len({event.step for event in events.Tensors("batch_loss")}) == 10
    assert len(events.Tensors("epoch_test/2")) == 2  # a log with several values has a curve for each


def test_callbacks_that_write_once_an_epoch_do_not_ask_for_batches(tmp_path):
    writers = [ModelCheckpoint(tmp_path, filepath="last.keras"), TensorBoard(tmp_path)]
    assert not wants_every_batch(writers, "on_train_batch_begin", "on_train_batch_end")


def test_a_callback_may_not_take_a_file_of_the_run(tiny):
    with pytest.raises(specc.SpeccError, match="path-taken"):
        specc.train(tiny("callbacks: [{ModelCheckpoint: {filepath: ./model.keras}}]"))
    assert not Path("runs").exists()


def test_early_stopping_that_restores_by_its_own_measure_decides_what_is_kept(tiny):
    stopping = "{monitor: val_mae, mode: max, patience: 2, restore_best_weights: true}"
    result = specc.train(
        tiny(f"train: {{epochs: 30, batch_size: 8}}\ncallbacks: [{{EarlyStopping: {stopping}}}]")
    )
    chosen = max(result.history, key=lambda row: row["val_mae"])
    assert result.kept_epoch == chosen["epoch"]
    assert result.metrics["validation"]["mae"] == pytest.approx(chosen["val_mae"])


def test_a_nan_is_never_the_best(tiny, write):
    code = write(
        """
        import keras

        class Spoil(keras.callbacks.Callback):
            def on_epoch_end(self, epoch, logs):
                logs["val_mae"] = [float("nan"), 3.0, 2.0, 4.0, 5.0][epoch]
        """,
        "spoil.py",
    )
    spec = tiny(
        "train: {epochs: 5, monitor: val_mae}\ncallbacks: [code.Spoil, {EarlyStopping: {patience: 2}}]"
    )
    result = specc.train(spec, code=[code])
    assert (result.kept_epoch, len(result.history)) == (3, 5)


def test_the_best_weights_are_the_averages_that_were_validated(tiny):
    spec = tiny("train: {epochs: 12, batch_size: 8}\ncallbacks: [SwapEMAWeights]")
    result = specc.train(spec, ["optimizer.Adam.use_ema=true", "optimizer.Adam.ema_momentum=0.7"])
    best = min(row["val_loss"] for row in result.history)
    assert result.metrics["validation"]["loss"] == pytest.approx(best, rel=1e-4)


def test_a_phase_starts_from_the_kept_weights_and_a_worse_one_loses_nothing(tiny, weights_of):
    spec = tiny("""
        train:
          batch_size: 8
          phases:
            - {epochs: 12}
            - {epochs: 2, freeze: [hidden], optimizer: {SGD: {learning_rate: 0.3}}}
        callbacks:
          - ModelCheckpoint: {filepath: "{epoch}.keras"}
          - ModelCheckpoint: {filepath: best.keras, save_best_only: true}
    """)
    result = specc.train(spec)
    assert [row["phase"] for row in result.history] == [1] * 12 + [2] * 2
    assert result.history[-1]["learning_rate"] == pytest.approx(0.3)
    assert result.kept_epoch < 12

    def kernels(name):
        return keras.saving.load_model(result.folder / f"{name}.keras").get_weights()[::2]

    np.testing.assert_array_equal(kernels(14)[0], kernels(result.kept_epoch)[0])
    assert not np.array_equal(kernels(14)[1], kernels(result.kept_epoch)[1])
    np.testing.assert_array_equal(kernels("best")[1], weights_of(result.folder)[2])


def test_weights_come_from_a_run_or_its_files_and_must_fit(tiny):
    with pytest.raises(specc.SpeccError, match="no-weights"):
        open_trained(tiny())
    first = specc.train(tiny())
    kernel = first.model.get_weights()[0]
    for source in (first.folder, first.folder / "model.keras", first.folder / "weights.h5"):
        later = tiny(f"weights: {source}", "later.yaml")
        np.testing.assert_array_equal(open_trained(later).network.model.get_weights()[0], kernel)
        with pytest.raises(specc.SpeccError, match="weights-mismatch"):
            specc.train(later, ["model.layers.hidden.Dense.units=9"])
    assert list(Path("runs/tiny").iterdir()) == [first.folder]

    later = tiny(
        f"weights: {first.folder}\ntrain: {{phases: [{{epochs: 1, freeze: [hidden]}}]}}", "later.yaml"
    )
    tuned = specc.train(later).folder
    shutil.rmtree(first.folder)  # a checkpoint has taken its place
    extended = specc.train(tuned, ["train.phases.0.epochs=2"], resume=True)
    assert len(extended.history) == 2
    np.testing.assert_array_equal(extended.model.get_weights()[0], kernel)
