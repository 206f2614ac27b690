"""A layer's arguments: in full as plain data, and in brief for a table or a plot."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from specc import catalogue
from specc.expr import Expression
from specc.spec import Kind, LayerSpec, Reference

_BRIEFLY = {
    "units": "{} units",
    "filters": "{} filters",
    "input_dim": "{} ids",
    "num_heads": "{} heads",
    "kernel_size": "{}",
    "pool_size": "{}",
    "size": "{}",
    "strides": "stride {}",
    "dilation_rate": "dilation {}",
    "rate": "rate {}",
    "scale": "scale {}",
    "activation": "{}",
    "weights": "{} weights",
}
_WINDOWS = ("kernel_size", "pool_size", "size")


def arguments_of(layer: LayerSpec) -> dict[str, Any]:
    """Those that differ from Keras's defaults, with what stands beside the kind."""
    arguments = _chosen(layer.kind) | ({"call": _plain(layer.call)} if layer.call else {})
    return arguments | ({"trainable": False} if layer.trainable is False else {})


def wiring_of(layer: LayerSpec) -> Any:
    """Its `from`, if that says more than which layers feed it: a call argument, or an output of several."""
    telling = isinstance(layer.sources, Mapping) or any("." in each.path for each in layer.incoming)
    return _plain(layer.sources) if telling else None


def brief(kind: str, arguments: Mapping[str, Any]) -> str:
    """`64 filters, 3×3, relu`, or a Lambda's expression."""
    if kind == "Lambda":
        return " ".join(str(arguments.get("expr", "")).split())
    if kind.startswith("code."):
        return ", ".join(
            f"{key} {value}" for key, value in arguments.items() if isinstance(value, int | float)
        )
    if isinstance(wrapped := arguments.get("layer"), dict):
        return "; ".join(f"{inner} {brief(inner, its)}".strip() for inner, its in wrapped.items())
    shown = [key for key in _BRIEFLY if not isinstance(arguments.get(key), bool | None)]
    return ", ".join(_phrase(key, arguments[key], kind) for key in shown)


def _phrase(key: str, value: Any, kind: str) -> str:
    if key in _WINDOWS and isinstance(value, int) and (rank := re.search(r"(\d)D", kind)):
        value = [value] * int(rank[1])
    if isinstance(value, list):
        text = "×".join(map(str, value))
    elif isinstance(value, dict):
        text = ", ".join(value)
    else:
        text = f"{value:.4g}" if isinstance(value, float) else str(value)
    if value == 1 and key in ("units", "filters", "num_heads"):
        return _BRIEFLY[key].format(1).removesuffix("s")
    if key in _WINDOWS and "×" not in text:
        return f"width {text}"
    return _BRIEFLY[key].format(Path(text).name if key == "weights" else text)


def _chosen(kind: Kind) -> dict[str, Any]:
    entry = catalogue.lookup("layer", kind.name)
    defaults = {key: it.default for key, it in entry.arguments.items() if not it.required} if entry else {}
    written = {key: _plain(value) for key, value in kind.arguments.items()}
    return {key: value for key, value in written.items() if key not in defaults or defaults[key] != value}


def _plain(value: Any) -> Any:
    if isinstance(value, Kind):
        return {value.name: _chosen(value)} if value.arguments else value.name
    if isinstance(value, Reference):
        return value.path
    if isinstance(value, Expression):
        return re.sub(r"\$([\w.]*\w)", lambda found: str(value.params.get(found[1], found[0])), value.text)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if value is None or isinstance(value, str | int | float) else str(value)
