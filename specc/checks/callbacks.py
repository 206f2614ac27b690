"""Callbacks and optimizers that could never act, or would fail only once training is under way."""

import os
from collections.abc import Iterator
from pathlib import PurePath
from string import Formatter

from specc.checks.monitors import logged, logs_unknown_keys
from specc.compiler import Code, instantiate
from specc.compiler.kinds import blaming
from specc.diagnostics import Collector, Diagnostic, error, suggest, warning
from specc.runs import OWN_FILES
from specc.spec import Kind, Spec

_PATIENCE = {"EarlyStopping": 0, "ReduceLROnPlateau": 10}  # by default
_PATH_ARGUMENTS = {"ModelCheckpoint": "filepath", "CSVLogger": "filename", "TensorBoard": "log_dir"}


def check(spec: Spec, code: Code) -> list[Diagnostic]:
    problems = Collector()
    for phase in spec.train.phases:
        if phase.optimizer.arguments or phase.optimizer.is_code:
            with problems.catching():
                instantiate("optimizer", phase.optimizer, code)
    for kind in spec.callbacks:
        problems.add(*_idle_patience(kind, spec), *_against_optimizer(kind, spec))
        with problems.catching():
            _try(kind, spec, code)
    problems.add(*_paths(spec))
    return problems.diagnostics


def _try(kind: Kind, spec: Spec, code: Code) -> None:
    if kind.is_code:
        code.find(kind)
    elif kind.name == "ModelCheckpoint":
        _check_template(kind, spec)
        instantiate("callback", kind, code)
    elif kind.name == "LearningRateScheduler":
        with blaming(kind, code):
            instantiate("callback", kind, code).schedule(0, 1e-3)


def _check_template(kind: Kind, spec: Spec) -> None:
    data, template = spec.data, kind.arguments["filepath"]
    validated = data is None or bool(data.validation or (data.split and data.split.validation))
    by_batch = kind.arguments.get("save_freq", "epoch") != "epoch"
    keys = ["epoch", *["batch"] * by_batch, *logged(spec, validated and not by_batch)]
    with blaming(kind, Code()):
        for _, field, style, _ in Formatter().parse(template):
            if (
                field is not None
                and field not in keys
                and not (logs_unknown_keys(spec) and field.isidentifier())
            ):
                message = f"the file name holds `{field}`, which is never logged"
                raise error("unknown-monitor", message, kind.at("filepath"), suggest(field, keys, "the keys"))
            format(1 if field in ("epoch", "batch") else 1.0, (style or "")[:6])


def _idle_patience(kind: Kind, spec: Spec) -> Iterator[Diagnostic]:
    if kind.name not in _PATIENCE:
        return
    patience, epochs = _patience(kind), max(phase.epochs for phase in spec.train.phases)
    if patience and patience + kind.arguments.get("start_from_epoch", 0) >= epochs:
        message = f"`{kind.name}` would wait {patience} epochs, but training has only {epochs}"
        yield warning("idle-patience", message, kind.at("patience"), "lower `patience`, or train for longer")
        return
    for other in spec.callbacks if kind.name == "ReduceLROnPlateau" else ():
        alike = all(
            other.arguments.get(key) == kind.arguments.get(key) for key in ("monitor", "start_from_epoch")
        )
        if other.name == "EarlyStopping" and alike and _patience(other) <= patience:
            message = f"EarlyStopping ends training after {_patience(other)} epochs, before the rate can fall"
            yield warning(
                "idle-patience", message, kind.at("patience"), "make this `patience` the smaller one"
            )


def _patience(kind: Kind) -> int:
    return kind.arguments.get("patience", _PATIENCE[kind.name])


def _against_optimizer(kind: Kind, spec: Spec) -> Iterator[Diagnostic]:
    for optimizer in (phase.optimizer for phase in spec.train.phases):
        rate = optimizer.arguments.get("learning_rate")
        if kind.name in ("ReduceLROnPlateau", "LearningRateScheduler") and isinstance(rate, Kind):
            message = f"`{kind.name}` sets the learning rate, but `{rate.name}` already does"
            yield Diagnostic("schedule-conflict", message, kind.position, "remove one of the two")
        if kind.name == "SwapEMAWeights" and not optimizer.arguments.get("use_ema") and not optimizer.is_code:
            message = "the optimizer keeps no moving averages to swap in"
            yield Diagnostic("conflict", message, kind.position, "give the optimizer `use_ema: true`")


def _paths(spec: Spec) -> Iterator[Diagnostic]:
    taken = set(OWN_FILES)
    for kind in spec.callbacks:
        argument = _PATH_ARGUMENTS.get(kind.name, "")
        if argument not in kind.arguments:
            continue
        written = kind.arguments[argument]
        path, at = PurePath(os.path.normpath(written)), kind.at(argument)
        name = path.as_posix().lower()
        if path.anchor or path.parts[:1] == ("..",) or "://" in written or "\0" in written:
            advice = "write it relative to the run folder, without `..`"
            yield Diagnostic("path-outside-run", f"`{written}` leaves the run folder", at, advice)
        elif name in taken or (name in ("checkpoints", ".") and kind.name == "CSVLogger"):
            advice = f"choose another name, such as `callbacks/{path.name}`"
            yield Diagnostic("path-taken", f"the run already writes `{path}`", at, advice)
        taken.add(name)
