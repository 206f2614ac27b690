"""The keys that training will log, and which way each should move."""

from specc.catalogue import lookup
from specc.compiler.network import keras_name
from specc.diagnostics import Position, error
from specc.spec import Kind, Spec

_FALLING = ("Error", "Crossentropy", "Hinge", "KLDivergence", "Poisson", "FalseNegatives", "FalsePositives")


def metric_name(kind: Kind) -> str:
    if "name" in kind.arguments:
        return keras_name(kind.arguments["name"])
    entry = lookup("metric", kind.name)
    return entry.arguments["name"].default if entry else kind.name.removeprefix("code.")


def log_keys(spec: Spec) -> dict[str, str | None]:
    """Without `val_`. Each has `min`, `max`, or None where only its author can tell."""
    trained = [name for name, objective in spec.objectives.items() if objective.loss]
    keys: dict[str, str | None] = {"loss": "min"}
    for name, objective in spec.objectives.items():
        prefix = f"{keras_name(name)}_" if len(spec.objectives) > 1 else ""
        if objective.loss and len(trained) > 1:
            keys[f"{prefix}loss"] = "min"
        keys |= {prefix + metric_name(metric): _direction(metric) for metric in objective.metrics}
    return keys


def monitor_of(spec: Spec, has_validation: bool) -> tuple[str, str]:
    """The key that says which epoch is best, and `min` or `max`."""
    monitor = spec.train.monitor or ("val_loss" if has_validation else "loss")
    return monitor, mode_of(spec, monitor, spec.train.mode, spec.train.at("monitor"))


def mode_of(spec: Spec, monitor: str, stated: str | None, position: Position) -> str:
    mode = stated if stated in ("min", "max") else log_keys(spec).get(monitor.removeprefix("val_"))
    if mode is None:
        advice = "add `mode: max` if higher is better, or `mode: min`"
        raise error(
            "unknown-mode", f"nothing tells whether `{monitor}` should rise or fall", position, advice
        )
    return mode


def _direction(metric: Kind) -> str | None:
    if metric.is_code or metric.name == "Lambda":
        return None
    return "min" if metric.name.endswith(_FALLING) else "max"
