"""A model's document, as any Keras from 1.0 wrote it, as a `Graph`."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from specc.diagnostics import Diagnostic, error
from specc.interop import keras1
from specc.interop.components import call_parameters, component, dtype_name
from specc.interop.graphs import (
    Call,
    Component,
    Graph,
    Input,
    Layer,
    Node,
    Tensor,
    in_order,
    leaves,
    malformed,
    tensors,
    unused_name,
    walk,
)
from specc.interop.hard_sigmoid import has_hard_sigmoid, with_old_slope
from specc.interop.masks import with_keras2_masks
from specc.interop.terms import keras3_term
from specc.interop.tf_functions import TF_LAYERS, tf_term
from specc.interop.wiring import MODELS, call_arguments, connect, layer_name, unwrapped

MOST_LAYERS = 20_000
_KERAS1_WORDS = {"W_regularizer", "input_dtype", "dim_ordering", "border_mode", "init"}


@dataclass(frozen=True)
class Reading:
    graph: Graph
    version: int  # Keras's major version
    notes: tuple[Diagnostic, ...]


def read(document: Any) -> Reading:
    try:
        document = _model_in(document)
        reader = _reader_for(document)
        graph = reader.layer(document)
    except (KeyError, IndexError, TypeError, AttributeError, ValueError, RecursionError) as failure:
        lack = f"`{failure.args[0]}` is missing" if isinstance(failure, KeyError) else str(failure)
        raise malformed(lack) from None
    if not isinstance(graph, Graph):
        raise error(
            "model-class",
            f"the model is a `{document['class_name']}`, whose graph is in its code and not in this file",
            help="only Sequential and Functional models describe themselves",
        )
    if reader.version < 3 and any(map(has_hard_sigmoid, walk(graph))):
        rescaled: set[Layer] = set()
        graph = with_old_slope(graph, {}, rescaled)
        for layer in filter(has_hard_sigmoid, set(walk(graph)) - rescaled):
            message = f"layer '{layer.name}' has a `hard_sigmoid`, which is less steep in Keras 3 than it was"
            reader.notes.append(Diagnostic("model-differs", message, None, "train it further", "warning"))
    return Reading(graph, reader.version, tuple(reader.notes))


def _model_in(document: Any) -> dict[str, Any]:
    if not isinstance(document, dict):
        raise malformed("it is empty" if document is None else "it is not a mapping")
    if "class_name" not in document and {"layers", "nodes"} & set(document):
        raise error(
            "model-version",
            "Keras 0.x wrote this file, and specc reads Keras 1.0 and later",
            help="write its layers as a spec: `specc init` gives a start",
        )
    if "class_name" not in document:
        raise malformed("it has no `class_name`")
    if "backend" in document and "keras_version" not in document:
        raise malformed("it ends before `keras_version`")  # the rest may well parse as a shorter model
    return document


def _reader_for(document: dict[str, Any]) -> _Reader:
    """Early files do not state their version, and only some of Keras 1's layers their order of axes."""
    found: dict[Any, Any] = {}
    stack: list[Any] = [document]
    while stack:
        item = stack.pop()
        if isinstance(item, dict):
            found.update(item)
        stack += item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
    guess = 3 if "batch_shape" in found else 1 if _KERAS1_WORDS & set(found) else 2
    stated = str(document.get("keras_version", guess))
    return _Reader(int(stated[0]), found.get("dim_ordering"), re.match(r"2\.\d\d", stated) is not None)


@dataclass
class _Reader:
    version: int
    ordering: str | None
    masks_attention: bool
    notes: list[Diagnostic] = field(default_factory=list)
    shared: dict[Any, Layer] = field(default_factory=dict)
    count: int = 0

    def layer(self, entry: dict[str, Any]) -> Layer:
        identity = entry.get("shared_object_id")
        if identity in self.shared:
            return self.shared[identity]
        layer = self._new_layer(entry)
        if identity is not None:
            self.shared[identity] = layer
        return layer

    def _new_layer(self, entry: dict[str, Any]) -> Layer:
        self._count()
        kind, config = entry["class_name"], entry["config"]
        if kind in MODELS or {"layers", "input_layers", "output_layers"} <= set(config):
            graph = self._sequential(config) if kind == "Sequential" else self._functional(config)
            return with_keras2_masks(graph, self.masks_attention) if self.version < 3 else graph
        if self.version == 1:
            kind, config = keras1.upgrade_layer(kind, config, self.ordering)
            if kind == "Embedding" and config.pop("dropout", 0):
                self._left_out(
                    f"the dropout of layer '{config.get('name')}'", "add a SpatialDropout1D after it"
                )
        found = component("layer", entry | {"class_name": kind, "config": unwrapped(config)}, self.layer)
        return replace(found, name=layer_name(found.name))

    def _count(self) -> None:
        self.count += 1
        if self.count > MOST_LAYERS:
            raise error("model-limit", f"the model has more than {MOST_LAYERS:,} layers")

    def _left_out(self, what: str, advice: str) -> None:
        self.notes.append(Diagnostic("model-left-out", f"{what} is left out", None, advice, "warning"))

    def _sequential(self, config: Any) -> Graph:
        nodes: dict[str, Node] = {}
        end = self._chain(config, nodes)
        inputs = [Tensor(name) for name, node in nodes.items() if isinstance(node, Input)]
        layers = tuple(dict.fromkeys(node.layer for node in nodes.values() if isinstance(node, Call)))
        own = config if isinstance(config, dict) else {}
        name, plain = layer_name(own.get("name") or "sequential"), len(inputs) == 1
        first = inputs[0] if plain else inputs
        return Graph(name, nodes, first, end, layers, own.get("trainable", True), plain)

    def _chain(self, config: Any, nodes: dict[str, Node]) -> Tensor:
        """Add a Sequential model's layers to `nodes`, and give the last one's result."""
        own, entries = (config, config["layers"]) if isinstance(config, dict) else ({}, config)
        if not entries:
            raise malformed("it has no layers")
        first = entries[0]["config"]
        last: Any
        if entries[0]["class_name"] == "Merge":  # Keras 1 kept the branches inside the layer that joins them
            last = [self._chain(branch["config"], nodes) for branch in first["layers"]]
        else:
            declared = entries[0]["class_name"] == "InputLayer"
            last = Tensor(unused_name(layer_name(first["name"]) if declared else "input_layer", nodes))
            nodes[last.node] = _input(entries[0], own.get("build_input_shape"))
            entries = entries[declared:]
        for entry in entries:
            layer = self.layer(entry)
            name = unused_name(layer.name or entry["class_name"].lower(), nodes)
            if name != layer.name and layer not in self.shared.values():
                layer = replace(layer, name=name)
            nodes[name], last = Call(layer, last), Tensor(name)
        return last

    def _functional(self, config: dict[str, Any]) -> Graph:
        entries = {entry.get("name") or entry["config"]["name"]: entry for entry in config["layers"]}
        if len(entries) < len(config["layers"]):
            raise malformed("two of its layers have the same name")
        calls = {name: self._nodes(name, entry) for name, entry in entries.items()}
        named, inputs, outputs = connect(calls, config, entries)
        needed = in_order(named, [inputs, outputs])
        for name, entry in entries.items():
            if entry["class_name"] in ("AddLoss", "AddMetric"):
                self._left_out(f"the term that layer '{name}' adds", "write it as an output of its own")
        kept = (node for name, node in named.items() if name in needed and isinstance(node, Call))
        layers = tuple(dict.fromkeys(call.layer for call in kept))
        name = layer_name(config.get("name") or "model")
        return Graph(name, needed, _alone(inputs), _alone(outputs), layers, config.get("trainable", True))

    def _nodes(self, name: str, entry: dict[str, Any]) -> list[Node]:
        kind, config = entry["class_name"], entry["config"]
        if kind == "InputLayer":
            return [_input(entry)]
        calls = [call_arguments(node) for node in entry["inbound_nodes"]]
        if kind in TF_LAYERS or re.match(r"keras\.(src\.)?ops\b", str(entry.get("module"))):
            self._count()
            term = tf_term if kind in TF_LAYERS else keras3_term
            return [
                term(kind, unwrapped(config), *call) or _unknown_operation(name, entry, *call)
                for call in calls
            ]
        layer = self.layer(entry)
        if layer.name != layer_name(name):
            layer = replace(layer, name=layer_name(name))
        return [_call(layer, *call, self.version) for call in calls]


def _input(entry: dict[str, Any], built_for: Any = None) -> Input:
    """The input that an InputLayer declares, or that the first layer of a Sequential model implies."""
    kind, config = entry["class_name"], entry["config"]
    if kind in MODELS:
        return _input((config["layers"] if isinstance(config, dict) else config)[0], built_for)
    shape = unwrapped(config.get("batch_shape") or config.get("batch_input_shape") or built_for)
    if shape is None and "layer" in config:  # people gave `input_shape` to the layer inside a wrapper
        shape = _input(config["layer"]).shape if kind == "Bidirectional" else None
    dtype = dtype_name(config.get("input_dtype") or config.get("dtype")).removeprefix("mixed_")
    if kind != "InputLayer" and "float" in dtype:
        dtype = "int32" if kind == "Embedding" else "float64" if dtype == "float64" else "float32"
    return Input(None if shape is None else tuple(size and int(size) for size in shape), dtype)


def _call(layer: Layer, positional: list[Any], named: dict[str, Any], version: int) -> Call:
    names = call_parameters(layer)
    if len(positional) > len(names):
        return Call(layer, positional, named)
    arguments = dict(zip(names, positional, strict=False)) | named
    inputs = _alone(arguments.pop(names[0] if names[0] in arguments else next(iter(arguments))))
    if "initial_state" in names and isinstance(inputs, list):  # Keras 2 lists the states after the sequence
        inputs, arguments["initial_state"] = inputs[0], inputs[1:]
    if arguments.get("training") is False and isinstance(layer, Component) and version == 3:
        del arguments["training"]  # early versions of it recorded the default
    given = {key: value for key, value in arguments.items() if any(x is not None for x in leaves(value))}
    refuses_mask = version < 3 and arguments.get("mask", ...) is None  # in Keras 3, None asks for the mask
    return Call(layer, inputs, given | ({"mask": None} if refuses_mask else {}))


def _unknown_operation(name: str, entry: dict[str, Any], positional: Any, named: Any) -> Call:
    config = entry["config"]
    function = config.get("function") or config.get("node_def", {}).get("op") or entry["class_name"]
    layer = Component("layer", "Lambda", {"operation": str(function)}, layer_name(name), stock=False)
    return Call(layer, _alone(tensors([positional, named])))


def _alone(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value
