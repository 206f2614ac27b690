"""A sweep from end to end."""

import json
import os
import shlex
import sys
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib.util import find_spec
from multiprocessing.connection import wait
from pathlib import Path
from typing import TYPE_CHECKING, Any

from specc.diagnostics import Position, announce, error, printable
from specc.pipeline.resuming import refuse, settings_of
from specc.pipeline.sweeping.ranking import Ranking, progress_line, write_ranking
from specc.pipeline.sweeping.space import Space, overrides_for, space_of
from specc.pipeline.sweeping.workers import Findings, Report, Survey, Trial, Verdict, Worker
from specc.pipeline.training import Request
from specc.runs import FORMAT, changes, numbered_folder, read_json, write_json
from specc.runs.locks import FOREVER, locking
from specc.spec import Spec, load
from specc.training.interruptions import catching_signals

if TYPE_CHECKING:
    from specc.pipeline.sweeping.storage import Address
    from specc.pipeline.sweeping.study import Claim, Study

_RECORD = "sweep.json"
_REPORTS = 10  # in a trial; one takes the database longer than an epoch takes a small model


@dataclass(frozen=True)
class Sweep:
    request: Request  # the spec with its overrides and code; `out` is the sweep's folder
    jobs: int = 1
    study: str | None = None


def search(sweep: Sweep, storage_url: str | None = None) -> Ranking:
    request = sweep.request
    spec = load(request.path, request.overrides)
    space = space_of(spec)
    if not all(map(find_spec, ["optuna", "psycopg"] if storage_url else ["optuna"])):
        advice = 'install specc with its `sweep` extra: pip install ".[sweep]" in its folder'
        raise error("missing-extra", "a sweep needs Optuna, and --storage needs psycopg", None, advice)
    if request.out:
        _check_folder(request.out)
    with catching_signals(), ExitStack() as held:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        jobs = min(sweep.jobs, cores, space.trials)
        crew = _Crew(jobs, cores // jobs)
        held.callback(crew.dismiss)
        crew.workers[0].send(Survey(request))

        from specc.pipeline.sweeping import storage  # while the workers import TensorFlow

        address = storage.shared(storage_url) if storage_url else None
        findings = _findings(crew.workers[0])
        folder = request.out or numbered_folder(spec.name, prefix="sweep-")
        sweep = replace(sweep, request=replace(request, out=folder), study=sweep.study or spec.name)
        study = _open_study(sweep, folder, address, spec, space, findings, held)
        again = _command(sweep, folder, address)
        _say(f"{folder}: {space.trials} trials by {space.sampler}, {jobs} at a time; to resume: {again}")
        report_every = max(1, spec.train.epochs // _REPORTS) if space.prune else None
        errand = Trial(replace(request, quiet=True, threads=crew.threads), findings.monitor, report_every)
        try:
            crew.work(study, errand)
        except KeyboardInterrupt:
            _say("")
            _say(f"interrupted; to carry on: {again}")
            raise
        with locking(folder / ".locks" / "study", FOREVER):
            return write_ranking(folder, request, findings.monitor, study.standings())


class _Crew:
    def __init__(self, jobs: int, threads: int) -> None:
        self.threads = threads
        self.workers = [Worker(threads) for _ in range(jobs)]
        self._busy: dict[Any, tuple[Worker, Claim]] = {}  # by the worker's line

    def work(self, study: Study, errand: Trial) -> None:
        for worker in list(self.workers):
            self._assign(worker, study, errand)
        while self._busy:
            for line in wait(self._busy):
                worker, claim = self._busy[line]
                match worker.receive():
                    case Report(epoch, value):
                        worker.send(study.should_prune(claim, epoch, value))
                    case Verdict() as verdict:
                        _say(progress_line(study.settle(claim, verdict), errand.monitor))
                        del self._busy[line]
                        self._assign(worker, study, errand)

    def dismiss(self) -> None:
        for worker in self.workers:
            worker.stop()
        for worker in self.workers:
            worker.wait()
        for _, claim in self._busy.values():
            claim.lock.close()

    def _assign(self, worker: Worker, study: Study, errand: Trial) -> None:
        claim = study.claim()
        if claim is None:
            return
        if worker.is_spent:
            worker.stop()
            worker.wait()
            self.workers.remove(worker)
            self.workers.append(worker := Worker(self.threads))
        self._busy[worker.line] = (worker, claim)
        overrides = (*errand.request.overrides, *overrides_for(claim.values))
        worker.send(replace(errand, request=replace(errand.request, overrides=overrides, out=claim.folder)))


def _findings(worker: Worker) -> Findings:
    answer = worker.receive()
    if not isinstance(answer, Findings):
        advice = "run `specc validate` on the spec"
        raise error("worker-died", "the process that was checking the spec died", None, advice)
    announce(answer.warnings)
    return answer


def _check_folder(folder: Path) -> None:
    if not folder.exists() or (folder / _RECORD).exists():
        return
    if not folder.is_dir() or any(not path.name.startswith(".") for path in folder.iterdir()):
        advice = "give --out a new or an empty folder, or the folder of the sweep to resume"
        raise error("folder-in-use", "this holds something other than a sweep", Position(str(folder)), advice)


def _open_study(
    sweep: Sweep,
    folder: Path,
    address: Address | None,
    spec: Spec,
    space: Space,
    findings: Findings,
    held: ExitStack,
) -> Study:
    """Trials can be ranked together only if all that is not searched is the same for them all."""
    from specc.pipeline.sweeping import storage
    from specc.pipeline.sweeping.study import Study

    record = {"format": FORMAT, "study": sweep.study, "database": address.url.database if address else None}
    (folder / ".locks").mkdir(parents=True, exist_ok=True)
    with locking(folder / ".locks" / "study", FOREVER):
        if (folder / _RECORD).exists():
            found = list(changes(read_json(folder / _RECORD), record))
            refuse(
                "changed-sweep", found, Position(str(folder)), "give the same --storage and --study as before"
            )
        database = held.enter_context(storage.connected(address or storage.embedded(folder)))
        study = Study(database, str(sweep.study), findings.mode, spec, space, folder)
        settings = settings_of(spec) | {"data_fingerprint": json.loads(json.dumps(findings.fingerprint))}
        settings["sweep"] = {"params": settings["sweep"]["params"], "grid": space.sampler == "grid"}
        advice = "only `sweep.trials` may change; start a new sweep with another --out, or another --study"
        refuse(
            "changed-sweep",
            list(changes(study.agreed("settings", settings), settings)),
            spec.position,
            advice,
        )
        write_json(folder / _RECORD, record)
    return study


def _command(sweep: Sweep, folder: Path, address: Address | None) -> str:
    request = sweep.request
    words = ["specc", "sweep", os.path.abspath(request.path), "--out", os.path.abspath(folder)]
    words += [word for override in request.overrides for word in ("--set", override)]
    words += [word for path in request.code for word in ("--code", os.path.abspath(path))]
    words += ["--jobs", str(sweep.jobs)] if sweep.jobs > 1 else []
    words += ["--storage", str(address)] if address else []
    return shlex.join([*words, "--study", str(sweep.study)])


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)
