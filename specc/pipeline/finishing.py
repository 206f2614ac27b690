"""What follows training: the model is saved first, so that nothing later can lose it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras

from specc.data import Examples
from specc.data.dataset import examples_of
from specc.diagnostics import Diagnostic, Position, SpeccError, announce
from specc.interop import save_keras
from specc.pipeline.building import Job
from specc.pipeline.exporting import write_run_exports
from specc.pipeline.opening import Trained
from specc.pipeline.reporting import write_report
from specc.runs import Run, replacing, write_json
from specc.training import fitting
from specc.training.phases import Outcome


@dataclass(frozen=True)
class Result:
    folder: Path | None  # None on a worker that is not the chief
    metrics: dict[str, dict[str, Any]]  # as in metrics.json
    history: list[dict[str, Any]] = field(repr=False)  # as in history.csv
    model: keras.Model  # compiled, with the kept weights
    kept_epoch: int
    problems: tuple[Diagnostic, ...] = ()  # exports or a report that could not be written


def finish(job: Job, outcome: Outcome, run: Run | None, quiet: bool) -> Result:
    model = job.network.model
    if run:
        with replacing(run.model) as draft:
            save_keras(model, draft)
        run.update(plan=outcome.plan, kept_epoch=outcome.kept_epoch, stopped_by=outcome.stopped_by)
    metrics = _scores(job)
    if run is None:
        return Result(None, metrics, outcome.history, model, outcome.kept_epoch)
    write_json(run.metrics_file, metrics)
    trained = Trained(job.spec, job.network, job.dataset.fitted, job.code, run)
    remarks = _attempt("export", run, lambda: write_run_exports(trained, run.folder))
    remarks += _attempt("report", run, lambda: write_report(job, run))
    problems = tuple(remark for remark in remarks if remark.severity == "error")
    announce(problems if quiet else remarks)
    return Result(run.folder, metrics, outcome.history, model, outcome.kept_epoch, problems)


def _scores(job: Job) -> dict[str, dict[str, Any]]:
    data, batch_size = job.dataset, job.spec.train.batch_size
    held_out = {
        name: split for name, split in [("validation", data.validation), ("test", data.test)] if split
    }
    return {
        name: fitting.evaluate(job.network, split, batch_size=batch_size, plan=job.spec.train.plan)
        for name, split in (held_out or {"train": _plain_training_rows(job)}).items()
    }


def _plain_training_rows(job: Job) -> Examples:
    """Scores are for rows as they are: not augmented, and not weighted by class."""
    rows = job.dataset.train
    if not rows.class_weights and not any(channel.random for channel in rows.channels):
        return rows
    return examples_of(job.spec, rows.channels, rows.selection, "train", training=False)


def _attempt(what: str, run: Run, write: Callable[[], Iterable[Diagnostic] | None]) -> list[Diagnostic]:
    try:
        return list(write() or ())
    except SpeccError as failure:
        return list(failure.diagnostics)
    except Exception as failure:  # whatever it is, the run has its model and ends as finished
        message = f"the {what} could not be written: {type(failure).__name__}: {failure}"
        advice = f"the trained model is safe in {run.model}; `specc train --resume {run.folder}` tries again"
        return [Diagnostic(f"{what}-failed", message, Position(str(run.folder)), advice)]
