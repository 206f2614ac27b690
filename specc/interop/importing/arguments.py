"""A class's config in the spec's short forms, without what is the default anyway."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import keras
import numpy as np

from specc import catalogue
from specc.interop.components import defaults
from specc.interop.graphs import Component, Graph
from specc.interop.importing.marks import Mark, code_mark

# Keras 2 recorded these initializers as the VarianceScaling that they are.
_SCALINGS = {
    (scale, mode, distribution): name + suffix
    for name, scale, mode in (("Glorot", 1, "fan_avg"), ("He", 2, "fan_in"), ("Lecun", 1, "fan_in"))
    for suffix, distribution in (("Uniform", "uniform"), ("Normal", "truncated_normal"))
}
_PER_AXIS = {"kernel_size", "strides", "dilation_rate", "pool_size", "size", "padding", "cropping"}
# What Keras makes of a default of None.
_FOR_NONE = {"activation": "linear", "data_format": "channels_last"}
_FOLLOWS = {"strides": "pool_size", "value_dim": "key_dim"}


def short_kind(part: Component, owner: str = "") -> Any:
    """`Kind`, `{Kind: value}` or `{Kind: {argument: value}}`."""
    part = _plainest(part)
    if not part.stock:
        problem = f"'{owner}' has the {part.family} `{part.kind}`, which is not one of Keras's"
        return spelt(part.family, code_mark(part.kind, problem), short_arguments(part, owner))
    return spelt(part.family, part.kind, short_arguments(part, owner))


def spelt(family: str, kind: str | Mark, arguments: Mapping[str, Any]) -> Any:
    entry = catalogue.entries(family).get(kind) if isinstance(kind, str) else None
    if not arguments:
        return entry.aliases[0] if entry and entry.aliases and family != "regularizer" else kind
    first = next(iter(arguments.values()))
    if entry and list(arguments) == [entry.main] and not isinstance(first, dict | None):
        return {kind: first}
    return {kind: dict(arguments)}


def short_arguments(part: Component, owner: str) -> dict[str, Any]:
    given = _without_mirror(part) if part.stock and part.kind == "Bidirectional" else part.arguments
    if not part.stock:
        kept = {key: value for key, value in given.items() if key != "dtype"}
        return {key: _value(key, value, owner) for key, value in kept.items() if value is not None}
    short = {key: _per_axis(key, _value(key, value, owner)) for key, value in given.items()}
    short.pop("vocabulary_size", None)  # it follows from the vocabulary
    usual = {key: _per_axis(key, _default(key, value)) for key, value in defaults(part).items()}
    usual |= {key: short[other] for key, other in _FOLLOWS.items() if other in short and key in usual}
    order = {name: place for place, name in enumerate(catalogue.entries(part.family)[part.kind].arguments)}
    return {
        key: short[key]
        for key in sorted(short, key=lambda key: order.get(key, len(order)))
        if key not in usual or short[key] not in (usual[key], usual[key] or _FOR_NONE.get(key, usual[key]))
    }


def plain_number(value: float) -> float:
    """0.01 for the 0.009999999776482582 that a float32 left in the file."""
    with np.errstate(over="ignore"):
        single = np.float32(value)
    return float(str(single)) if float(single) == value else value


def _plainest(part: Component) -> Component:
    given = part.arguments
    if part.stock and part.kind == "VarianceScaling":
        kind = _SCALINGS.get((given.get("scale", 1), given.get("mode", ""), given.get("distribution", "")))
        return replace(part, kind=kind, arguments={"seed": given.get("seed")}) if kind else part
    if part.stock and part.kind == "L1L2" and len(set_ := [key for key in given if given[key]]) == 1:
        return replace(part, kind=set_[0].upper(), arguments={set_[0]: given[set_[0]]})
    return part


def _value(key: str, value: Any, owner: str) -> Any:
    if isinstance(value, Graph):
        return code_mark(value.name, f"'{owner}' holds the model '{value.name}' as an argument")
    if isinstance(value, Component):
        return short_kind(value, owner)
    if isinstance(value, list):
        return [_value(key, item, owner) for item in value]
    if isinstance(value, dict):
        return {name: _value(str(name), item, owner) for name, item in value.items()}
    if isinstance(value, float):
        return plain_number(value)
    if not isinstance(value, str):
        return value
    if key.endswith("activation") and not hasattr(keras.activations, value):
        return code_mark(
            value, f"'{owner}' has the activation `{value}`, which is not one of Keras's", "function"
        )
    if key.endswith("_initializer"):
        return _default(key, value)
    return f"${value}" if value.startswith("$") else value


def _default(key: str, value: Any) -> Any:
    """An initializer has several names: `uniform`, `random_uniform`, `RandomUniform`."""
    entry = catalogue.lookup("initializer", value) if key.endswith("_initializer") and value else None
    return entry.aliases[0] if entry else value


def _per_axis(key: str, value: Any) -> Any:
    """3 for [3, 3], and 1 for [[1, 1], [1, 1]]."""
    if key not in _PER_AXIS or not isinstance(value, list) or not value:
        return value
    sizes = keras.tree.flatten(value)
    return sizes[0] if all(size == sizes[0] for size in sizes) else value


def _without_mirror(wrapper: Component) -> dict[str, Any]:
    """Bidirectional records the backward layer and the mask setting that it made by itself."""
    given = dict(wrapper.arguments)
    for key in ("layer", "backward_layer"):
        if isinstance(layer := given.get(key), Component):
            kept = {name: value for name, value in layer.arguments.items() if name != "zero_output_for_mask"}
            given[key] = replace(layer, arguments=kept)
    forward = given["layer"]
    turned = forward.arguments | {"go_backwards": not forward.arguments.get("go_backwards")}
    backward = given.get("backward_layer")
    if backward and short_kind(backward) == short_kind(replace(forward, arguments=turned)):
        del given["backward_layer"]
    return given
