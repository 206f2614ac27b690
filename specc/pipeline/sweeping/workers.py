"""Worker processes. Each imports TensorFlow once, and then does one errand after another."""

import gc
import math
import multiprocessing
import os
import signal
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from specc.diagnostics import Diagnostic, SpeccError, error
from specc.pipeline.failures import explaining
from specc.pipeline.training import Request, carry_out
from specc.runs import Run, is_run
from specc.runs.locks import FOREVER, locking
from specc.spec import load
from specc.training.interruptions import Interrupted, catching_signals

# TensorFlow keeps the kernels that it makes for each new shape, some megabytes a model, for good.
_MOST_GROWTH = 1.15
_THREAD_COUNTS = (
    "TF_NUM_INTRAOP_THREADS",
    "TF_NUM_INTEROP_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
)


@dataclass(frozen=True)
class Survey:
    """An errand: check the spec as it stands, before any trial. The answer is `Findings`."""

    request: Request


@dataclass(frozen=True)
class Findings:
    monitor: str
    mode: str
    fingerprint: dict[str, Any]
    warnings: tuple[Diagnostic, ...]


@dataclass(frozen=True)
class Trial:
    """An errand: train into `request.out`. Each `Report` awaits a yes or a no: is it pruned?"""

    request: Request
    monitor: str
    report_every: int | None  # epochs; None where nothing is pruned


@dataclass(frozen=True)
class Report:
    epoch: int
    value: float


@dataclass(frozen=True)
class Verdict:
    score: float | None = None
    epochs: int | None = None
    error: str | None = None
    memory: int = 0  # pages that the worker holds afterwards; 0 where the system does not tell


class Worker:
    def __init__(self, threads: int) -> None:
        context = multiprocessing.get_context("spawn")
        self.line, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, threads))
        self._process.start()
        theirs.close()
        self._memory: list[int] = []  # after each trial, from the first that trained

    @property
    def is_spent(self) -> bool:
        grown = bool(self._memory) and self._memory[-1] > _MOST_GROWTH * self._memory[0]
        return grown or not self._process.is_alive()

    def send(self, message: Survey | Trial | bool) -> None:
        with suppress(ConnectionError):  # `receive` finds out that it has died
            self.line.send(message)

    def receive(self) -> Findings | Report | Verdict:
        try:
            message = self.line.recv()
        except EOFError, ConnectionError:
            self._process.join()
            return Verdict(
                error=f"its process died (exit status {self._process.exitcode}); was memory short?"
            )
        if isinstance(message, BaseException):
            raise message
        if isinstance(message, Verdict) and (self._memory or message.epochs):
            self._memory.append(message.memory)
        return message

    def stop(self) -> None:
        """A trial in progress saves a checkpoint first."""
        self._process.terminate()

    def wait(self) -> None:
        self.line.close()
        self._process.join()


def _serve(line: Connection, threads: int) -> None:
    os.environ |= dict.fromkeys(_THREAD_COUNTS, str(threads))
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # or the first worker takes the whole GPU
    os.environ.pop("TF_CONFIG", None)  # machines share a sweep by trials, not by steps
    os.dup2(2, 1)  # stdout is for the sweep's results
    with suppress(EOFError, ConnectionError, KeyboardInterrupt), catching_signals():
        threading.Thread(target=_follow_parent, daemon=True).start()
        try:
            import_module("specc.pipeline.running")  # TensorFlow, while the sweep sets up its study
            import keras

            while True:
                errand = line.recv()
                if isinstance(errand, Survey):
                    line.send(_survey(errand.request))
                    continue
                verdict = _try(errand, line)
                keras.backend.clear_session(free_memory=False)
                gc.collect()
                line.send(replace(verdict, memory=_pages_held()))
        except (SpeccError, Interrupted) as ending:
            line.send(ending)
    os._exit(0)  # everything is on disk, and TensorFlow takes most of a second to wind down


def _pages_held() -> int:
    gauge = Path("/proc/self/statm")
    return int(gauge.read_text().split()[1]) if gauge.exists() else 0


def _follow_parent() -> None:
    """No worker outlives a sweep that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


def _survey(request: Request) -> Findings:
    from specc.compiler import Code
    from specc.pipeline.building import prepare
    from specc.pipeline.exporting import check_exports
    from specc.training.keeping import goal_of

    with explaining(request.code):
        spec = load(request.path, request.overrides)
        check_exports(spec)
        job = prepare(spec, Code(request.code), allocate=False)
    goal, warnings = goal_of(job.spec, job.dataset.validation is not None), tuple(job.warnings)
    if not goal.monitor.startswith("val_"):
        message = f"trials will be ranked by `{goal.monitor}` on the training rows, which rewards overfitting"
        advice = "give the data a validation split, and monitor a `val_` key"
        warnings += (Diagnostic("sweep-on-training", message, spec.at("sweep"), advice, "warning"),)
    return Findings(goal.monitor, goal.mode, job.dataset.fingerprint, warnings)


def _try(trial: Trial, line: Connection) -> Verdict:
    def ask_to_prune(epoch: int, value: float) -> bool:
        if trial.report_every is None or epoch % trial.report_every:
            return False
        try:
            line.send(Report(epoch, value))
            return bool(line.recv())
        except EOFError, ConnectionError:
            return False  # the sweep has ended, and its signal is about to save this run

    try:
        result = carry_out(_continued(trial.request), ask_to_prune)
    except SpeccError as failure:
        first = next(found for found in failure.diagnostics if found.severity == "error")
        if first.code == "disk-full":  # no fault of this trial, and every later one would fail too
            raise error(first.code, first.message, first.position, first.help) from None
        return Verdict(error=f"{first.code}: {first.message}")
    score = result.history[result.kept_epoch - 1].get(trial.monitor, math.nan)
    if not math.isfinite(score):
        return Verdict(epochs=len(result.history), error=f"`{trial.monitor}` is {score}")
    return Verdict(score, len(result.history))


def _continued(request: Request) -> Request:
    """A trial that a killed sweep had begun goes on from its checkpoint."""
    if not (request.out and is_run(request.out)):
        return request
    with locking(Run(request.out).lock_file, FOREVER):  # that sweep's worker may still be saving
        return replace(request, path=request.out, overrides=(), out=None, resume=True)
