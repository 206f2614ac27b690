"""A Keras model as a document of plain data: in Keras 2's layout where that can say it, else in Keras 3's."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

import keras

from specc.diagnostics import error
from specc.interop.building import Twin, function_name, serialize, trace
from specc.interop.downgrading import downgrade
from specc.interop.graphs import Call, Component, Graph, Input, Layer, Tensor, inner_layers, replaced, walk
from specc.interop.tf_lowering import NeedsKeras3
from specc.interop.wiring import CONSTANT

KERAS2_VERSION = "2.5.0"


@dataclass(frozen=True)
class Description:
    document: dict[str, Any]
    twin: Twin  # the graph as the document has it, and the model's own layers
    reason: str | None = None  # why the layout is Keras 3's


def describe(model: keras.Model) -> Description:
    own = serialize(model)
    twin = trace(model, own)
    for layer in walk(twin.graph):
        if isinstance(layer, Component) and layer.kind == "Lambda" and not function_name(layer):
            held = layer.arguments.get("operation", "an anonymous function")
            message = f"layer '{layer.name}' holds {held}, which only bytecode could carry"
            raise error(
                "model-bytecode", message, help="call `keras.ops` on the tensors, or name the function"
            )
    try:
        old = downgrade(twin.graph)
    except NeedsKeras3 as reason:
        plain = json.loads(json.dumps(own))  # with lists for tuples
        return Description(plain | _stamp(keras.__version__), twin, str(reason))
    graph: Any = old[twin.graph]
    layers = {old[layer]: live for layer, live in twin.layers.items() if layer in old}
    return Description(_Writer(graph).entry(graph) | _stamp(KERAS2_VERSION), Twin(graph, layers))


def _stamp(version: str) -> dict[str, str]:
    return {"backend": "tensorflow", "keras_version": version}


class _Writer:
    def __init__(self, graph: Graph) -> None:
        holders = Counter(inner for layer in walk(graph) for inner in inner_layers(layer))
        self.shared_ids = {layer: n for n, (layer, count) in enumerate(holders.items(), 1) if count > 1}

    def entry(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.entry(item) for item in value]
        if not isinstance(value, Layer):
            return value
        shared = {"shared_object_id": self.shared_ids[value]} if value in self.shared_ids else {}
        if isinstance(value, Component):
            return {"class_name": value.kind, "config": self._config(value)} | shared
        if value.sequential:
            return {"class_name": "Sequential", "config": self._sequential(value)} | shared
        return {"class_name": "Functional", "config": self._functional(value)} | shared

    def _config(self, part: Component) -> dict[str, Any]:
        config = {key: self.entry(value) for key, value in part.arguments.items()}
        if part.family != "layer":
            return config
        if str(config.get("dtype")).startswith("mixed_"):
            config["dtype"] = {"class_name": "Policy", "config": {"name": config["dtype"]}}
        return {"name": part.name, "trainable": part.trainable} | config

    def _sequential(self, graph: Graph) -> dict[str, Any]:
        inputs = [
            _input(name, node) for name, node in graph.nodes.items() if isinstance(node, Input) and node.shape
        ]
        layers = [self.entry(node.layer) for node in graph.nodes.values() if isinstance(node, Call)]
        return {"name": graph.name, "layers": inputs + layers}

    def _functional(self, graph: Graph) -> dict[str, Any]:
        calls: dict[Layer, list[Call]] = {layer: [] for layer in graph.layers}
        origins: dict[str, list[Any]] = {}
        entries = []
        for name, node in graph.nodes.items():
            if isinstance(node, Call):
                origins[name] = [node.layer.name, _definitions(node.layer) + len(calls[node.layer])]
                calls[node.layer].append(node)
            elif isinstance(node, Input):
                origins[name] = [name, 0]
                entries.append(_input(name, node) | {"name": name, "inbound_nodes": []})

        def refer(value: Any) -> Any:
            return replaced(value, lambda tensor: [*origins[tensor.node], tensor.index])

        for layer, made in calls.items():
            inbound = [_inbound(call, refer) for call in made]
            entries.append(self.entry(layer) | {"name": layer.name, "inbound_nodes": inbound})
        inputs, outputs = (
            [ends] if isinstance(ends, Tensor) else ends for ends in (graph.inputs, graph.outputs)
        )
        return {
            "name": graph.name,
            "layers": entries,
            "input_layers": refer(inputs),
            "output_layers": refer(outputs),
        }


def _input(name: str, node: Input) -> dict[str, Any]:
    config = {"name": name, "batch_input_shape": list(node.shape or ()), "dtype": node.dtype, "sparse": False}
    return {"class_name": "InputLayer", "config": config}


def _definitions(layer: Layer) -> int:
    """Keras 2 counts the definition of a model with known inputs as its first call."""
    inputs = (
        [node for node in layer.nodes.values() if isinstance(node, Input)] if isinstance(layer, Graph) else []
    )
    return int(any(node.shape for node in inputs))


def _inbound(call: Call, refer: Any) -> Any:
    def source(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: source(item) for key, item in value.items()}
        if isinstance(value, list) and any(isinstance(item, Tensor) for item in value):
            return [source(item) for item in value]
        return [
            *(refer(value) if isinstance(value, Tensor) else [CONSTANT, -1, value]),
            refer(call.arguments),
        ]

    bare = getattr(call.layer, "kind", "").endswith("OpLambda") or not isinstance(call.inputs, Tensor)
    return source(call.inputs) if bare else [source(call.inputs)]
