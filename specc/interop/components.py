"""A class and its config, from any Keras, as a `Component` with today's names."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import keras

from specc import catalogue
from specc.interop.graphs import Component, Layer

MODULES = {
    "layer": keras.layers,
    "initializer": keras.initializers,
    "regularizer": keras.regularizers,
    "constraint": keras.constraints,
    "optimizer": keras.optimizers,
    "schedule": keras.optimizers.schedules,
    "loss": keras.losses,
    "metric": keras.metrics,
}
# Classes that have become another class with certain arguments.
_SUCCESSORS: dict[str, tuple[str, dict[str, Any]]] = {
    "CuDNNLSTM": ("LSTM", {}),
    "CuDNNGRU": ("GRU", {"reset_after": True}),
    "UnifiedLSTM": ("LSTM", {}),
    "UnifiedGRU": ("GRU", {}),
    "ThresholdedReLU": ("ReLU", {}),
    "BatchNormalizationV1": ("BatchNormalization", {}),
    "BatchNormalizationV2": ("BatchNormalization", {}),
    "SyncBatchNormalization": ("BatchNormalization", {"synchronized": True}),
}
RENAMED = {"LeakyReLU": {"alpha": "negative_slope"}, "ThresholdedReLU": {"theta": "threshold"}}
_ACTIVATIONS = {"swish": "silu", "softmax_v2": "softmax", "hard_swish": "hard_silu"}
# Older classes recorded these, though they say how to compute and not what, or follow from the input.
_INERT = {
    "implementation", "input_length", "input_dim", "input_dtype", "input_shape", "batch_input_shape",
    "query_shape", "key_shape", "value_shape", "fused", "dynamic", "autocast", "dtype", "vocabulary_size",
    "has_input_vocabulary", "kernel_initializer", "seed", "zero_output_for_mask", "renorm_momentum",
    "rng_type", "force_generator",
}  # fmt: skip
_INERT_WHEN = {"groups": 1, "data_format": "channels_last"}


@cache
def stock_class(family: str, kind: str) -> Any:
    """The Keras class of this name, if the catalogue allows it."""
    entry = catalogue.lookup(family, kind) if kind != "Lambda" else None
    classes = (found for found in vars(MODULES[family]).values() if isinstance(found, type))
    return next((found for found in classes if entry and found.__name__ == entry.name), None)


def defaults(part: Component) -> dict[str, Any]:
    """The default of each argument of a stock class that has one."""
    arguments = catalogue.entries(part.family)[part.kind].arguments
    return {name: argument.default for name, argument in arguments.items() if not argument.required}


def call_parameters(layer: Layer) -> tuple[str, ...]:
    """The names of the arguments that a layer is called with, where they are known."""
    known = isinstance(layer, Component) and layer.stock and catalogue.entries("layer")[layer.kind].call
    return known or ("inputs",)


def is_keras_module(entry: dict[str, Any]) -> bool:
    """A class of the author's own may have a stock class's name; newer files say where it came from."""
    return "module" not in entry or re.match(r"(tf_)?keras\b", str(entry["module"])) is not None


def component(family: str, entry: dict[str, Any], read_layer: Callable[[Any], Layer]) -> Component:
    """`read_layer` reads a layer that this one wraps."""
    old_kind, config = entry["class_name"], dict(entry.get("config") or {})
    name, trainable = config.pop("name", None) or "", config.pop("trainable", True)
    kind, implied = _SUCCESSORS.get(old_kind, (old_kind, {}))
    cls = stock_class(family, kind) if is_keras_module(entry) else None
    if cls is None:
        kind = old_kind if old_kind == "Lambda" else entry.get("registered_name") or old_kind
        config.pop("batch_input_shape", None)
    else:
        renamed = RENAMED.get(old_kind, {})
        config = {renamed.get(key, key): value for key, value in config.items()} | implied
        kind, config = cls.__name__, _known_arguments(family, cls.__name__, config)
    if kind != "Lambda":
        config = {key: _argument(key, value, read_layer) for key, value in config.items()}
    return Component(family, kind, config, str(name), bool(trainable), stock=cls is not None)


def dtype_name(dtype: Any) -> str:
    """The name of a type or of a precision policy."""
    return str(dtype["config"]["name"] if isinstance(dtype, dict) else dtype or "float32")


def _known_arguments(family: str, kind: str, config: dict[str, Any]) -> dict[str, Any]:
    """An unknown argument that may matter is kept, to be refused by name when the layer is built."""
    known = catalogue.entries(family)[kind].arguments
    kept = {
        key: value
        for key, value in config.items()
        if (key in known and (value is not None or known[key].default is not None))
        or (key not in known and value and key not in _INERT and _INERT_WHEN.get(key) != value)
    }
    dtype = dtype_name(kept.pop("dtype", None))
    if family == "layer" and "float" in dtype and dtype != "float32":  # an integer was the input's type
        kept["dtype"] = dtype
    if kind == "BatchNormalization" and isinstance(kept.get("axis"), list) and len(kept["axis"]) == 1:
        kept["axis"] = kept["axis"][0]
    if kind == "VarianceScaling" and kept.get("distribution") == "normal":
        kept["distribution"] = "truncated_normal"
    if config.get("vocabulary_size") and not config.get("vocabulary"):  # adapted: it comes with the weights
        kept["vocabulary_size"] = config["vocabulary_size"]
    if kind in ("GRU", "GRUCell"):
        kept.setdefault("reset_after", False)  # all there was before the argument came
    return kept


def _argument(key: str, value: Any, read_layer: Callable[[Any], Layer]) -> Any:
    if isinstance(value, list):
        return [_argument(key, item, read_layer) for item in value]
    if key.endswith("activation") and isinstance(value, str):
        return _ACTIVATIONS.get(value, value)
    if not isinstance(value, dict) or "class_name" not in value:
        return value
    if key == "dtype":
        return dtype_name(value)
    if value["class_name"] == "function":
        return _argument(key, str(value["config"]), read_layer)
    family = key.rpartition("_")[2]
    if family in ("initializer", "regularizer", "constraint"):
        return component(family, value, read_layer)
    return read_layer(value)
