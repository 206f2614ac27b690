import json
import math
import resource
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from specc import SpeccError
from specc.runs import (
    Record,
    Run,
    Table,
    changes,
    check_vacant,
    find_runs,
    numbered_folder,
    open_run,
    replacing,
    write_json,
    writing,
)
from specc.training import checkpoints
from specc.training.checkpointing import Pace


def a_run(folder, **fields):
    run = Run(folder)
    run.write_record(Record(name="some", **fields))
    return run


def a_checkpoint(epoch, batch=0, **fields):
    weights = [np.full(1000, epoch, np.float32)]
    place = {"epoch": epoch, "batch": batch, "seconds": 0.0, "phase": 0, "phase_start": 0, "stopped": False}
    state = {"variables": weights, "kept": weights, "kept_epoch": epoch, "callbacks": [], "history": []}
    return checkpoints.Checkpoint(**place | state | fields, plan="loop", best=None)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.keras"
    path.write_text("good")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("hal")
        raise KeyboardInterrupt
    assert path.read_text() == "good"
    assert list(tmp_path.iterdir()) == [path]


def test_a_folder_is_replaced_whole(tmp_path):
    for name in ("old", "new"):
        with replacing(tmp_path / "saved") as draft:
            draft.mkdir()
            (draft / name).touch()
    assert list(tmp_path.rglob("*")) == [tmp_path / "saved", tmp_path / "saved/new"]


def test_json_has_null_for_nan(tmp_path):
    write_json(tmp_path / "metrics.json", {"test": {"f1": [0.5, math.nan]}})
    assert json.loads((tmp_path / "metrics.json").read_text()) == {"test": {"f1": [0.5, None]}}


def test_history_keeps_late_columns_lists_and_every_digit(tmp_path):
    rows = [{"epoch": 1, "loss": 0.1 + 0.2}, {"epoch": 2, "loss": math.inf, "f1": [0.5, 1.0]}, {"epoch": 3}]
    table = Table(Run(tmp_path).history_file)
    for row in rows:
        table.add(row)
    assert Run(tmp_path).history() == rows


def test_a_row_that_does_not_fit_on_the_disk_is_not_half_written(tmp_path):
    table = Table(tmp_path / "history.csv")
    table.add({"loss": 0.5})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (12, limits[1]))
    try:
        with pytest.raises(OSError):
            table.add({"loss": 0.123456789})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert table.path.read_text() == "loss\n0.5\n"


def test_runs_that_start_together_get_different_folders(write):
    write("", "runs/net/007/run.json")
    with ThreadPoolExecutor(8) as pool:
        folders = set(pool.map(numbered_folder, ["net"] * 40))
    assert folders == {Path(f"runs/net/{number:03}") for number in range(8, 48)}


def test_a_run_has_one_writer_and_is_killed_without_one(tmp_path):
    run = a_run(tmp_path)
    with writing(run):
        assert run.status() == "running"
        with pytest.raises(SpeccError, match="run-locked"), writing(run):
            pass
    assert run.status() == "killed"


def test_a_new_run_overwrites_nothing(write, tmp_path):
    write("mine", "mine/spec.yaml")
    a_run(tmp_path / "run")
    for taken in ("mine", "mine/spec.yaml", "run"):
        with pytest.raises(SpeccError, match="folder-in-use"):
            check_vacant(tmp_path / taken)
    with writing(Run(tmp_path / "stillborn")) as run:
        run.spec.write_text("written just before a kill")
    check_vacant(run.folder)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('{"format": 99, "name": "x"}', "run-format"),
        ("{", "damaged-run"),
        ("[]", "damaged-run"),
        ("{}", "damaged-run"),
    ],
)
def test_an_unreadable_record_is_explained(write, text, code):
    with pytest.raises(SpeccError, match=code):
        open_run(write(text, "run/run.json").parent)


def test_the_folder_above_a_run_points_at_it(tmp_path):
    runs = [a_run(tmp_path / "net" / name) for name in ("001", "002", "sweep-001/trial-000")]
    assert list(find_runs(tmp_path)) == runs
    with pytest.raises(SpeccError, match="did you mean .*002"):
        open_run(tmp_path / "net")


def test_changes_name_the_setting():
    found = changes({"a": [{"b": 1}], "same": 0}, {"a": [{"b": 2}], "same": 0, "c": "x"})
    assert list(map(str, found)) == ["a.0.b was 1 and is 2", 'c was not set and is "x"']


def test_a_checkpoint_gives_back_the_same_types(tmp_path):
    state = {"best": -math.inf, "seen": {3: (1, np.float32(0.1))}, "array": "not one"}
    checkpoints.save(Run(tmp_path), a_checkpoint(1, callbacks=[state]))
    saved, _ = checkpoints.latest(Run(tmp_path))
    assert repr(saved.callbacks) == repr([state])


def test_only_the_two_newest_checkpoints_stay(write, tmp_path):
    write("a ModelCheckpoint's", "checkpoints/epoch-1.keras")
    for place in [(1, 0), (1, 7), (2, 0), (9999, 5), (10000, 0)]:
        checkpoints.save(Run(tmp_path), a_checkpoint(*place))
    names = {path.name for path in Run(tmp_path).checkpoints.iterdir()}
    assert names == {"epoch-9999-batch-000005.npz", "epoch-10000.npz", "epoch-1.keras"}


def test_no_damage_to_a_checkpoint_goes_unnoticed(tmp_path):
    run = Run(tmp_path)
    for epoch in (1, 2):
        checkpoints.save(run, a_checkpoint(epoch))
    path = run.checkpoints / "epoch-0002.npz"
    whole = path.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :] for at in range(0, len(whole), 7)]
    for damaged in [b"", whole[: len(whole) // 2], bytes(len(whole)), *flipped]:
        path.write_bytes(damaged)
        saved, warnings = checkpoints.latest(run)
        assert saved.epoch == (1 if warnings else 2)  # a flip in a zip's unused fields harms nothing
        np.testing.assert_array_equal(saved.variables[0], np.full(1000, saved.epoch))


@pytest.mark.parametrize(("epoch_seconds", "save_seconds"), [(0.001, 0.005), (1, 0.5), (60, 0.5)])
def test_saves_take_under_three_percent_of_the_time(epoch_seconds, save_seconds):
    spent = {"training": 0.0, "saving": 0.0}
    pace = Pace(clock=lambda: sum(spent.values()))
    for _ in range(5000):
        spent["training"] += epoch_seconds
        if pace.is_due():
            pace.timed(lambda: spent.update(saving=spent["saving"] + save_seconds))
    assert 0.008 < spent["saving"] / spent["training"] < 0.03
