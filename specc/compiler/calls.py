"""Calling a Keras layer on its sources, and explaining why that failed."""

from collections.abc import Mapping
from typing import Any

import keras

from specc.catalogue import lookup
from specc.compiler.masks import call_keeping_masks
from specc.diagnostics import Position, SpeccError, error, suggest
from specc.spec import LayerSpec

_MERGING = ("Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum", "Concatenate", "Dot")
_RECURRENT = ("LSTM", "GRU", "SimpleRNN", "RNN", "Bidirectional")


def call_layer(layer: keras.Layer, spec: LayerSpec, given: Any) -> Any:
    """`given` is a tensor, a list of them, or a mapping of call arguments."""
    entry = lookup("layer", spec.kind.name)
    parameters = entry.call if entry else ()
    keywords = {**(given if isinstance(given, Mapping) else {}), **spec.call}
    if entry:
        _check_keywords(spec, keywords, parameters)
    if isinstance(given, Mapping):
        first = next((name for name in (*parameters[:1], "inputs") if name in given), None)
        if first is None and entry:
            message = f"`from` does not say what `{spec.kind.name}` takes as `{parameters[0]}`"
            raise error("missing-key", message, spec.at("from"), f"add `{parameters[0]}: NAME`")
        operands = [keywords.pop(first)] if first else []
    else:
        operands = _operands(spec, parameters, given, entry is not None)
    if parameters[:1] == ("query",) and len(operands) == 1:
        keywords.setdefault("value", operands[0])  # self-attention
    return call_keeping_masks(layer, operands, keywords) if entry else layer(*operands, **keywords)


def _check_keywords(spec: LayerSpec, keywords: Mapping[str, Any], parameters: tuple[str, ...]) -> None:
    for name in keywords:
        if name not in (*parameters, "training", "inputs"):
            position = spec.at("call" if name in spec.call else "from")
            advice = suggest(name, parameters, "its call arguments")
            raise error("unknown-key", f"`{spec.kind.name}` has no call argument `{name}`", position, advice)


def _operands(spec: LayerSpec, parameters: tuple[str, ...], given: Any, is_stock: bool) -> list[Any]:
    kind = spec.kind.name
    takes_list = kind in _MERGING or kind.endswith("Attention") or kind == "HashedCrossing"
    if not isinstance(given, list):
        if kind in _MERGING:
            message = f"`{kind}` joins several layers, but is given one"
            raise error("shape", message, spec.at("from"), "list them, as in `from: [a, b]`")
        return [
            [given, given] if takes_list and parameters[0] == "inputs" and kind != "HashedCrossing" else given
        ]
    if is_stock and not takes_list and kind != "Identity":
        names = [source.path for source in spec.incoming]
        advice = (
            f"pick one, as in `from: {names[0]}.0`" if len(names) == 1 else "join them with `Concatenate`"
        )
        advice += "; states go in a mapping: `from: {sequences: x, initial_state: [h, c]}`" * (
            kind in _RECURRENT
        )
        raise error("shape", f"`{kind}` takes one tensor, but is given {len(given)}", spec.at("from"), advice)
    return given if parameters[:1] == ("query",) else [given]


def shape_error(spec: LayerSpec, sources: Mapping[str, Any], feeders: list[str], reason: str) -> SpeccError:
    """`sources` are the tensors by where they came from, and `feeders` the kinds that made them."""
    came = " and ".join(f"{tuple(tensor.shape)} from `{path}`" for path, tensor in sources.items())
    shapes = [tuple(tensor.shape) for tensor in sources.values()]
    position: Position = spec.position
    return error(
        "shape", f"`{spec.kind.name}` cannot take {came}: {reason}", position, _cure(spec, shapes, feeders)
    )


def _cure(spec: LayerSpec, shapes: list[tuple[int | None, ...]], feeders: list[str]) -> str:
    kind, rank = spec.kind.name, len(shapes[0]) if shapes else 0
    spatial = next((size for size in (1, 2, 3) if f"{size}D" in kind), None)
    spatial = (
        2 if lookup("application", kind) or kind.startswith(("Random", "Resizing", "CenterCrop")) else spatial
    )
    if feeders and feeders[0] in _RECURRENT and rank == 2:
        return f"set `return_sequences: true` on the {feeders[0]} before it"
    if kind in _MERGING:
        if len(set(map(len, shapes))) > 1:
            return "give them the same number of axes, with `Flatten`, `Reshape` or a global pooling layer"
        if len({shape[1:-1] for shape in shapes}) > 1:
            return "give them the same size, with `padding: same`, equal strides or a cropping layer"
        return "give them the same width, with a `Dense` layer or a convolution of `kernel_size: 1`"
    if spatial and rank == spatial + 1 and None not in shapes[0][1:]:
        return f"add a channel axis before it: `Reshape: {[*shapes[0][1:], 1]}`"
    if spatial and rank == spatial + 2:
        if lookup("application", kind):
            return "resize the images, or set `include_top: false`"
        return "if the input has become too small, set `padding: same`, or remove a stride or a pooling layer"
    if spatial:
        return f"it takes {spatial + 2} axes, counting the batch and the channels; `Reshape` what comes in"
    if kind in _RECURRENT:
        return "it takes (batch, steps, features); put an `Embedding` or a `Reshape` before it"
    if any(None in shape[1:] for shape in shapes):
        return "a size that it needs is free: fix it under `model.inputs`, or use a global pooling layer"
    return "change its arguments, or put `Flatten` or `Reshape` before it"
