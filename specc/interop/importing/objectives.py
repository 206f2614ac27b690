"""The loss, metrics and optimizer that a model was compiled with, as the spec's settings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from specc import catalogue
from specc.catalogue.advice import todays_spelling
from specc.interop.graphs import Component
from specc.interop.importing.arguments import plain_number, short_kind
from specc.interop.importing.marks import code_mark
from specc.interop.wiring import unwrapped

_RENAMED = {"kullback_leibler_divergence": "kl_divergence", "logcosh": "log_cosh", "huber_loss": "huber"}


def training_settings(training: Any, outputs: Mapping[str, str]) -> dict[str, Any]:
    """`outputs` gives the spec's name for each of the model's outputs, in their order."""
    if not isinstance(training, dict) or not training.get("loss"):
        return {}
    training = unwrapped(training)
    optimizer = training.get("optimizer_config") or training.get("optimizer")
    settings = {
        "loss": _by_output(training["loss"], outputs, lambda loss: _kind("loss", loss)),
        "loss_weights": _by_output(training.get("loss_weights"), outputs, plain_number),
        "metrics": _metrics(training.get("metrics") or training.get("weighted_metrics"), outputs),
        "optimizer": optimizer and _optimizer(optimizer),
    }
    return {key: value for key, value in settings.items() if value}


def _by_output(value: Any, outputs: Mapping[str, str], convert: Any) -> Any:
    if isinstance(value, list):
        value = dict(zip(outputs, value, strict=False))
    if not isinstance(value, dict) or "class_name" in value:
        return value and convert(value)
    named = {name: None if value.get(key) is None else convert(value[key]) for key, name in outputs.items()}
    first, *rest = named.values()
    return first if all(other == first for other in rest) else named


def _metrics(metrics: Any, outputs: Mapping[str, str]) -> Any:
    def listed(group: Any) -> list[Any]:
        return [
            _kind("metric", metric) for metric in (group if isinstance(group, list) else [group]) if metric
        ]

    for_all = isinstance(metrics, list) and not any(isinstance(item, list) for item in metrics)
    found = listed(metrics) if for_all else _by_output(metrics, outputs, listed)
    return {name: own for name, own in found.items() if own} if isinstance(found, dict) else found


def _optimizer(entry: Any) -> Any:
    if isinstance(entry, str):
        return _kind("optimizer", entry.lower())
    kind, config = entry.get("class_name") or entry["name"], dict(entry.get("config", entry))
    if inner := config.get("inner_optimizer") or config.get("optimizer"):  # around it: loss scaling
        return _optimizer(inner)
    rate = config.pop("lr", config.get("learning_rate"))
    if isinstance(rate, dict):
        rate = _component("schedule", rate["class_name"], rate["config"])
    elif config.get("decay"):
        decay = {"initial_learning_rate": rate, "decay_steps": 1, "decay_rate": config["decay"]}
        rate = _component("schedule", "InverseTimeDecay", decay)
    config |= {"learning_rate": rate} if rate else {}
    return short_kind(_component("optimizer", kind.rpartition(">")[2], config), "the model")


def _kind(family: str, entry: Any) -> Any:
    if isinstance(entry, dict) and entry["class_name"] == "function":
        return _kind(family, entry["config"])
    if isinstance(entry, dict):
        config = entry["config"]
        if "fn" in config and entry["class_name"].endswith("Wrapper"):
            return _kind(family, "accuracy" if config["name"] in ("acc", "accuracy") else config["fn"])
        return short_kind(_component(family, entry["class_name"], config), "the model")
    name = _RENAMED.get(entry) or todays_spelling(str(entry))
    if catalogue.lookup(family, name):
        return name
    return code_mark(name, f"the model has the {family} `{name}`, which is not one of Keras's", "function")


def _component(family: str, kind: str, config: Mapping[str, Any]) -> Component:
    """Settings that today's class lacks said how to compute, as `jit_compile` and `reduction: auto` did."""
    entry = catalogue.lookup(family, kind)
    part = Component(
        family, kind, {k: v for k, v in config.items() if k not in ("name", "dtype")}, stock=False
    )
    if entry is None:
        return part
    known: Sequence[str] = [key for key in part.arguments if key in entry.arguments]
    kept = {key: config[key] for key in known if config[key] not in (None, "auto", "none")}
    return replace(part, kind=entry.name, arguments=kept, stock=True)
