"""`format_1/run` was written by specc 0.1.0. Every later version must open it, so it is never made again."""

import shutil
from pathlib import Path

import pytest

import specc
from specc.runs import open_run


@pytest.fixture
def old(tmp_path):
    return open_run(shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "project") / "run")


def test_it_scores_as_it_did(old, cli):
    assert (old.record().format, old.status()) == (1, "finished")
    result = cli("evaluate", old.folder)
    assert result.exit_code == 0, result.output
    assert f"{old.metrics()['test']['loss']:.4f}" in result.stdout


def test_it_resumes_from_its_checkpoint(old):
    before = old.history()
    (old.checkpoints / "epoch-0003.npz").unlink()
    result = specc.train(old.folder, ["train.epochs=4"], resume=True)
    assert result.history[0] == before[0]
    for key in ("loss", "val_loss", "learning_rate"):
        assert [row[key] for row in result.history[:3]] == pytest.approx(
            [row[key] for row in before], rel=1e-4
        )
    assert len(result.history) == 4
