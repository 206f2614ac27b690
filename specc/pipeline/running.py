"""One run from end to end: prepare, make or reopen its folder, train, finish."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from specc.compiler import Code
from specc.diagnostics import Diagnostic, announce, printable
from specc.pipeline import resuming
from specc.pipeline.building import Job, prepare
from specc.pipeline.exporting import check_exports
from specc.pipeline.failures import recording_the_end
from specc.pipeline.finishing import Result, finish
from specc.pipeline.training import Request
from specc.runs import Record, Run, check_vacant, numbered_folder, write_json, write_text, writing
from specc.runs.record import git_commit, installed_versions
from specc.spec import Spec, dump
from specc.training import checkpoints, distribution
from specc.training.checkpointing import restore_weights
from specc.training.checkpoints import Checkpoint
from specc.training.interruptions import Interruptions
from specc.training.keeping import goal_of
from specc.training.phases import Pruner, Task, Training


def conduct(
    request: Request, spec: Spec, resumed: Run | None, interruptions: Interruptions, pruner: Pruner | None
) -> Result:
    check_exports(spec)
    cluster = distribution.join(spec, threads=resumed.record().threads if resumed else request.threads)
    if cluster.workers > 1:
        interruptions.on_any_worker = cluster.any
    quiet = request.quiet or not cluster.is_chief
    with ExitStack() as held:
        if resumed:
            if cluster.is_chief:
                held.enter_context(writing(resumed))
            job, saved = _prepare_again(request, spec, resumed, cluster)
        else:
            job, saved = prepare(spec, Code(request.code), scope=cluster.scope), None
        data = job.dataset
        cluster.require_same("the data", data.fingerprint)
        goal = goal_of(job.spec, has_validation=data.validation is not None)
        task = Task(job.spec, job.code, job.network, data.train, data.validation, goal)
        run = None
        if cluster.is_chief:
            run = resumed or held.enter_context(_new_run(request, job, task, cluster))
            held.enter_context(recording_the_end(run, request.code, request.quiet))
            held.enter_context(interruptions.prevailing())
            if resumed:
                _reopen(run, request, spec)
        if run and not quiet:
            announce(job.warnings)
            print(printable(_opening_line(job, run, saved)), file=sys.stderr)
        outcome = Training(task, run, interruptions, saved).complete(quiet=quiet, pruner=pruner)
        stood_still = saved is not None and len(outcome.history) == saved.epoch
        if stood_still and request.overrides and outcome.stopped_by == "EarlyStopping" and not quiet:
            announce([_stopped_for_good(len(outcome.history))])
        return finish(job, outcome, run, quiet)


@contextmanager
def _new_run(request: Request, job: Job, task: Task, cluster: distribution.Cluster) -> Iterator[Run]:
    spec = job.spec
    with writing(Run(request.out or numbered_folder(spec.name))) as run:
        check_vacant(run.folder)  # again, now that no other process can fill it
        write_text(run.spec, dump(spec, run.folder))
        write_json(run.fitted_file, job.dataset.fitted)
        resuming.note_settings(run)
        record = Record(
            name=spec.name,
            monitor=task.goal.monitor,
            mode=task.goal.mode,
            keep=task.goal.keep,
            parameters=job.network.model.count_params(),
            threads=distribution.threads(),
            distribution=cluster.record,
            versions=installed_versions(),
            git_commit=git_commit(spec.path.parent),
            code=resuming.code_digests(run, request.code),
            data_fingerprint=job.dataset.fingerprint,
        )
        run.write_record(record)  # last: from here on the folder is a run, and can be resumed
        yield run


def _prepare_again(
    request: Request, spec: Spec, run: Run, cluster: distribution.Cluster
) -> tuple[Job, Checkpoint | None]:
    saved, damage = checkpoints.latest(run)
    announce(damage)
    resuming.check_place(run, spec, saved)
    # The checkpoint has taken the place of the starting weights, whose file or download may be gone.
    job = prepare(
        spec, Code(request.code), fitted=run.fitted(), with_weights=saved is None, scope=cluster.scope
    )
    resuming.check_data(run, spec, job.dataset.fingerprint)
    if saved:
        restore_weights(job.network.model, saved.kept)
    warnings: list[Diagnostic] = [*resuming.drift(run, request.code, distribution.threads())]
    return replace(job, warnings=(*job.warnings, *warnings)), saved


def _reopen(run: Run, request: Request, spec: Spec) -> None:
    run.update(status="running", error=None, ended=None, code=resuming.code_digests(run, request.code))
    run.error_file.unlink(missing_ok=True)
    if request.overrides:
        write_text(run.spec, dump(spec, run.folder))
    resuming.note_settings(run)


def _stopped_for_good(epoch: int) -> Diagnostic:
    message = f"EarlyStopping ended this run at epoch {epoch}, and would do so with more epochs too"
    advice = "to go on, raise its patience: `--set callbacks.EarlyStopping.patience=N`"
    return Diagnostic("stopped-early", message, None, advice, "note")


def _opening_line(job: Job, run: Run, saved: Checkpoint | None) -> str:
    data = job.dataset
    splits = {"training": data.train, "validation": data.validation, "test": data.test}
    rows = ", ".join(f"{split.rows:,} {name}" for name, split in splits.items() if split)
    line = f"{run.folder}: {job.network.model.count_params():,} parameters; {rows} rows"
    if saved is None:
        return line
    place = (
        f"in epoch {saved.epoch + 1}, after batch {saved.batch}"
        if saved.batch
        else f"after epoch {saved.epoch}"
    )
    return f"{line}; resuming {place}"
