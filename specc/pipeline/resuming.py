"""What may change when a run is resumed: only what leaves the steps already taken as they would have been."""

import hashlib
import json
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from specc.diagnostics import Diagnostic, Position, SpeccError, error
from specc.runs import Change, Run, changes, read_json, write_json
from specc.runs.record import installed_versions
from specc.spec import Spec, document, load

if TYPE_CHECKING:
    from specc.training.checkpoints import Checkpoint

_WITHOUT_EFFECT_ON_STEPS = ("name", "description", "export", "sweep", "weights")
_MOST_CHANGES = 10


def resume_command(run: Run, code: Iterable[Path], overrides: Iterable[str] = ()) -> str:
    """With absolute paths, to work from any directory."""
    flags = [word for path in code for word in ("--code", os.path.abspath(path))]
    flags += [word for override in overrides for word in ("--set", override)]
    return shlex.join(["specc", "train", "--resume", os.path.abspath(run.folder), *flags])


def code_digests(run: Run, code: Iterable[Path]) -> dict[str, str]:
    return {
        os.path.relpath(path.resolve(), run.folder.resolve()): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in code
    }


def note_settings(run: Run) -> None:
    write_json(run.settings_file, settings_of(load(run.folder)))


def settings_of(spec: Spec) -> dict[str, Any]:
    """As JSON would give them back, and without the paths: the data's fingerprint stands for those."""
    nowhere = replace(spec.tree, paths=dict.fromkeys(spec.tree.paths, Path.cwd() / "PATH"))
    text = json.dumps(document(replace(spec, tree=nowhere)))
    settings = json.loads(text)
    # A param that has been filled in everywhere matters only through the settings that it went into.
    settings["params"] = {
        name: value for name, value in settings.get("params", {}).items() if f"${name}" in text
    }
    return settings


def check_code_given(run: Run, code: Sequence[Path], overrides: Sequence[str]) -> None:
    if (files := run.record().code) and not code:
        command = resume_command(run, [(run.folder / name).resolve() for name in files], overrides)
        message = "this run was trained with --code, and a run folder never runs code by itself"
        raise error("code-needed", message, Position(str(run.folder)), f"if you trust the code: {command}")


def check_settings(run: Run, spec: Spec) -> None:
    if not run.settings_file.exists():  # the checkpoints went with it, and `check_place` says so
        return
    before, after = read_json(run.settings_file), settings_of(spec)
    refused = [change for change in changes(before, after) if not _is_allowed(change)]
    advice = (
        "a resumed run may change only its epochs, EarlyStopping's patience, `export` and its data's place; "
        f"to train on from its weights with other settings, start a new run with `weights: {run.folder}`"
    )
    refuse("changed-spec", refused, Position(str(run.spec)), advice)


def check_place(run: Run, spec: Spec, saved: Checkpoint | None) -> None:
    position = Position(str(run.folder))
    if saved is None:
        if run.record().status == "finished":
            advice = f"to train on from its model, start a new run with `weights: {run.folder}`"
            raise error("no-checkpoint", "this run has no checkpoint left to resume from", position, advice)
        return
    begun = saved.epoch + bool(saved.batch) - saved.phase_start
    if spec.train.phases[saved.phase].epochs < begun:
        message = f"this {'phase' if saved.phase else 'run'} has already reached epoch {begun}"
        raise error("fewer-epochs", message, position, f"give it {begun} epochs or more")
    edits = changes(read_json(run.settings_file), settings_of(spec))
    past = [edit for edit in edits if _touches_phase_before(edit, saved.phase)]
    refuse("changed-spec", past, position, f"phase {saved.phase + 1} has begun, so the earlier ones are over")


def check_data(run: Run, spec: Spec, fingerprint: dict[str, Any]) -> None:
    differences = changes(run.record().data_fingerprint, json.loads(json.dumps(fingerprint)))
    found = list(dict.fromkeys(map(_in_words, differences)))
    advice = f"put the data back, or train on the new data in a new run with `weights: {run.folder}`"
    refuse("changed-data", found, spec.at("data"), advice)


def refuse(code: str, found: Sequence[Change | str], position: Position, advice: str) -> None:
    if found:
        more = f"; and {len(found) - _MOST_CHANGES} more" if len(found) > _MOST_CHANGES else ""
        message = f"changed since the start: {'; '.join(map(str, found[:_MOST_CHANGES]))}{more}"
        raise SpeccError([Diagnostic(code, message, position, advice)])


def drift(run: Run, code: Sequence[Path], threads: int) -> Iterator[Diagnostic]:
    """Warnings for what need not stop a run, such as mended code, but may change its numbers."""
    record = run.record()
    found = list(map(str, changes(record.versions, installed_versions())))
    if threads != record.threads:
        found.append(f"TensorFlow had {record.threads} threads and has {threads}")
    if set(code_digests(run, code).values()) != set(record.code.values()):
        found.append("the --code files have changed")
    for difference in found:
        message = f"{difference}, so the result may differ from that of an unbroken run"
        yield Diagnostic("inexact-resume", message, Position(str(run.folder)), None, "warning")


def _in_words(change: Change) -> str:
    match change.path:
        case (split, "rows"):
            return f"the {split} split had {change.before:,} rows and has {change.after:,}"
        case (_, "fields", field):
            return f"the values of `{field}`"
    return str(change)


def _is_allowed(change: Change) -> bool:
    match change.path:
        case ("train", "epochs") | ("train", "phases", _, "epochs"):
            return True
        case ("callbacks", _, "EarlyStopping", "patience"):
            return (change.after or 0) > (change.before or 0)
    return change.path[0] in _WITHOUT_EFFECT_ON_STEPS


def _touches_phase_before(change: Change, phase: int) -> bool:
    match change.path:
        case ("train", "phases", int(index), "epochs"):
            return index < phase
        case ("callbacks", *_):  # an earlier phase may have been stopped by the old patience
            return phase > 0
    return False
