"""What `train` and the callbacks watch, against what will be logged."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from specc.compiler.monitors import log_keys, metric_name, mode_of
from specc.diagnostics import Diagnostic, Position, SpeccError, suggest, warning
from specc.spec import Kind, Spec

if TYPE_CHECKING:
    from specc.data import Dataset

WATCHERS = ("EarlyStopping", "ReduceLROnPlateau", "ModelCheckpoint")


def check(spec: Spec, dataset: Dataset | None) -> Iterator[Diagnostic]:
    if not any(objective.loss for objective in spec.objectives.values()):
        return
    train, validated = spec.train, _has_validation(spec, dataset)
    monitor = train.monitor or ("val_loss" if validated else "loss")
    yield from _watch(spec, monitor, train.mode, train.at("monitor" if train.monitor else "mode"), validated)
    for kind in (kind for kind in spec.callbacks if kind.name in WATCHERS):
        own, mode = kind.arguments.get("monitor", monitor), kind.arguments.get("mode", "auto")
        if own != monitor:
            yield from _watch(spec, own, mode, kind.at("monitor"), validated)
        elif mode != "auto" and (own in logged(spec, validated)):
            yield from _watch(spec, own, mode, kind.at("mode"), validated)


def logged(spec: Spec, validated: bool) -> list[str]:
    keys = list(log_keys(spec))
    return [*keys, *(f"val_{key}" for key in keys if validated), "learning_rate"]


def logs_unknown_keys(spec: Spec) -> bool:
    metrics = (metric for objective in spec.objectives.values() for metric in objective.metrics)
    return any(kind.is_code and "name" not in kind.arguments for kind in (*spec.callbacks, *metrics))


def _has_validation(spec: Spec, dataset: Dataset | None) -> bool:
    if dataset:
        return dataset.validation is not None
    data = spec.data
    return data is None or bool(data.validation or (data.split and data.split.validation))


def _watch(spec: Spec, monitor: str, mode: str | None, at: Position, validated: bool) -> Iterator[Diagnostic]:
    keys = logged(spec, validated)
    natural = log_keys(spec).get(monitor.removeprefix("val_"))
    if monitor not in keys and not logs_unknown_keys(spec):
        yield _never_logged(spec, monitor, keys, at)
    elif per_class := next((m for m in _metrics_named(spec, monitor) if _gives_several(m)), None):
        message = f"`{monitor}` is not one number, so it cannot say which epoch is best"
        advice = f"give `{per_class.name}` one threshold, or `average: macro`"
        yield Diagnostic("unknown-monitor", message, at, advice)
    elif natural and mode in ("min", "max") and mode != natural:
        message = f"`mode: {mode}` would keep the epoch with the worst `{monitor}`"
        yield warning("wrong-mode", message, at, "remove `mode`")
    else:
        try:
            mode_of(spec, monitor, mode, at)
        except SpeccError as failure:
            yield from failure.diagnostics


def _never_logged(spec: Spec, monitor: str, keys: list[str], at: Position) -> Diagnostic:
    if monitor.endswith("acc") and f"{monitor}uracy" in keys:
        return Diagnostic(
            "old-spelling", f"`{monitor}` is from an earlier Keras", at, f"write `{monitor}uracy`"
        )
    advice = suggest(monitor, keys, "the keys")
    if monitor in logged(spec, True):
        advice = "there are no validation rows: add `split: {validation: 0.2}` under `data`"
    elif "acc" in monitor and not any("acc" in key for key in keys):
        advice = "add `metrics: [accuracy]`"
    return Diagnostic("unknown-monitor", f"`{monitor}` is never logged", at, advice)


def _metrics_named(spec: Spec, monitor: str) -> Iterator[Kind]:
    for output, objective in spec.objectives.items():
        for metric in objective.metrics:
            if monitor.removeprefix("val_") in (metric_name(metric), f"{output}_{metric_name(metric)}"):
                yield metric


def _gives_several(metric: Kind) -> bool:
    if metric.name in ("F1Score", "FBetaScore"):
        return metric.arguments.get("average") is None
    return (
        metric.name != "AUC"
        and isinstance(many := metric.arguments.get("thresholds"), list)
        and len(many) > 1
    )
