"""The parts of an import, put together as the settings of one spec."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from specc.diagnostics import Diagnostic
from specc.interop.building import Twin
from specc.interop.graphs import Component, Graph, Input, Layer, tensors, walk
from specc.interop.importing.drafting import Draft
from specc.interop.importing.folding import fold
from specc.interop.importing.items import Part, written_layers
from specc.interop.importing.marks import FILL_IN, Mark
from specc.interop.importing.objectives import training_settings


def facts_of(twin: Twin) -> dict[Layer, dict[str, Any]]:
    """Arguments that the built layers know better than the file does."""
    facts: dict[Layer, dict[str, Any]] = {}
    for layer, live in twin.layers.items():
        if not isinstance(layer, Component) or not getattr(live, "_inbound_nodes", None):
            continue
        rank = len(live._inbound_nodes[0].input_tensors[0].shape)
        own = facts[layer] = {}
        if layer.arguments.get("axis") in (rank - 1, [rank - 1], [-1]):
            own["axis"] = -1
        if layer.arguments.get("attention_axes") == list(range(1, rank - 1)):
            own["attention_axes"] = None
        if hasattr(live, "get_vocabulary") and (words := live.get_vocabulary(include_special_tokens=False)):
            own["vocabulary"] = [np.asarray(word).item() for word in words]
    return facts


def spec_settings(graph: Graph, draft: Draft, training: Any) -> tuple[dict[str, Any], list[Diagnostic]]:
    blocks: dict[str, Part] = {}
    parts = {
        title: part if draft.keep_names else fold(part, blocks, draft.parts)
        for title, part in draft.parts.items()
    }
    model = parts.pop("")
    inputs: list[Any] = [graph.nodes[tensor.node] for tensor in tensors(graph.inputs)]
    settings = {
        "blocks": {name: _definition(block) for name, block in blocks.items()},
        "shared": {name: _definition(part) for name, part in parts.items()},
        "model": {"inputs": dict(map(_input, model.inputs, inputs, strict=True)), **written_layers(model)},
    }
    if any(getattr(layer, "arguments", {}).get("stateful") for layer in walk(graph)) and inputs[0].shape:
        settings["train"] = {"batch_size": inputs[0].shape[0], "shuffle": False}
    objectives, notes = _objectives(training, dict(zip(_output_keys(graph), model.outputs, strict=False)))
    return {key: value for key, value in (settings | objectives).items() if value}, notes


def _definition(part: Part) -> dict[str, Any]:
    params = {"params": dict(part.params)} if part.params else {}
    inputs = {} if list(part.inputs) == ["input"] else {"inputs": list(part.inputs)}
    return params | inputs | written_layers(part)


def _input(name: str, node: Input) -> tuple[str, Any]:
    shape: Any = Mark(
        FILL_IN, "the file does not say what the model takes", "write a shape, such as [28, 28, 1]"
    )
    if node.shape is not None:
        shape = list(node.shape[1:])
    return name, shape if node.dtype == "float32" else {"shape": shape, "dtype": node.dtype}


def _output_keys(graph: Graph) -> list[str]:
    """What `compile` knew the outputs by."""
    if isinstance(graph.outputs, dict):
        return sorted(graph.outputs, key=str)
    return [f"{end.node}_{end.index}" if end.index else end.node for end in tensors(graph.outputs)]


def _objectives(training: Any, outputs: Mapping[str, str]) -> tuple[dict[str, Any], list[Diagnostic]]:
    try:
        return training_settings(training, outputs), []
    except KeyError, TypeError, AttributeError, ValueError:
        message = "the file's loss and optimizer are not in a form that Keras writes, and are left out"
        return {}, [Diagnostic("model-left-out", message, None, "add `loss` and `optimizer`", "warning")]
