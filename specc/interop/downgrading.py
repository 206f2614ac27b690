"""A `Graph` in the words of Keras 2, as TensorFlow 2.5 had it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import Any

import keras
import numpy as np

from specc.interop import tf_lowering as lowering
from specc.interop.components import RENAMED, call_parameters, defaults
from specc.interop.graphs import (
    Call,
    Component,
    Graph,
    Input,
    Layer,
    Node,
    Tensor,
    Term,
    tensors,
    unused_name,
)
from specc.interop.hard_sigmoid import ENDS_IN_ACTIVATION
from specc.interop.mask_lowering import with_masks_given
from specc.interop.masks import has_masks
from specc.interop.ordering import keras_order
from specc.interop.terms import op
from specc.interop.tf_lowering import Inexpressible, NeedsKeras3, lower, tf

# Keras 2 does without these: they say how to compute, or which random numbers to draw in training.
_DISPENSABLE = {"seed", "use_cudnn", "flash_attention", "zero_output_for_mask", "synchronized"}
_ATTENTION_SHAPES = ("query_shape", "value_shape", "key_shape")
_GATES = "recurrent_activation"


@cache
def keras2() -> dict[str, Any]:
    """TensorFlow 2.5's activations, and the arguments of each class and of its `call`."""
    return json.loads(files(__package__).joinpath("keras2.json").read_bytes())


def downgrade(graph: Graph) -> dict[Layer, Layer]:
    """Each model and layer, with what it becomes. Raises `NeedsKeras3`."""
    downgrader = _Downgrader(graph)
    downgrader.layer(graph, True)
    return downgrader.done


@dataclass
class _Downgrader:
    top: Graph
    done: dict[Layer, Layer] = field(default_factory=dict)

    def layer(self, layer: Layer, trainable: bool, written: Layer | None = None) -> Layer:
        """`written` is what to write for `layer`, where a part of its work has gone to other nodes."""
        if layer not in self.done:
            source = written or layer
            trainable &= layer.trainable  # Keras 2 reads this from each layer, not from its model
            convert: Any = self._graph if isinstance(source, Graph) else self._component
            self.done[layer] = replace(convert(source, trainable), trainable=trainable)
        return self.done[layer]

    def _graph(self, graph: Graph, trainable: bool) -> Graph:
        if has_masks(self.top):
            graph = with_masks_given(graph, nested=graph is not self.top)
        nodes: dict[str, Node] = {}
        taken = set(graph.nodes)
        for name, node in graph.nodes.items():
            try:
                tree = node if isinstance(node, Input) else self._tree(node, graph, trainable)
            except Inexpressible as lack:
                raise NeedsKeras3(_owner(graph, name), str(lack)) from None
            _spread(name, tree, nodes, taken)
        chain = (
            graph.sequential
            and len(nodes) == len(graph.nodes)
            and not any(map(_is_operation, nodes.values()))
        )
        if not chain and any(isinstance(node, Input) and node.shape is None for node in nodes.values()):
            raise NeedsKeras3(graph.name, "operations before its input's shape is known")
        return replace(graph, nodes=nodes, layers=keras_order(nodes, graph.outputs), sequential=chain)

    def _tree(self, node: Call | Term, graph: Graph, trainable: bool) -> Call:
        if isinstance(node, Term):
            return lower(node)
        layer = node.layer
        if isinstance(layer, Graph) or not layer.stock:
            return Call(self.layer(layer, trainable), node.inputs, node.arguments)
        if layer.kind == "UnitNormalization":
            return tf("math.l2_normalize", node.inputs, axis=layer.arguments["axis"])
        if layer.kind == "Normalization" and layer.arguments.get("mean") is not None:
            return _fixed_normalization(layer.arguments, node.inputs)
        plain, finish = _split_off(layer, node.inputs)
        if layer.kind == "MultiHeadAttention":
            plain = replace(layer, arguments={**layer.arguments, **_attention_shapes(node)})
        return finish(Call(self.layer(layer, trainable, plain), node.inputs, _call_arguments(node, plain)))

    def _component(self, part: Component, trainable: bool) -> Component:
        def argument(value: Any) -> Any:
            if isinstance(value, list):
                return [argument(item) for item in value]
            return self.layer(value, trainable) if isinstance(value, Layer) else value

        if part.kind == "Identity" and part.family == "layer":
            return replace(part, kind="Activation", arguments={"activation": "linear"})
        kept = _old_arguments(part) if part.stock else part.arguments
        if part.kind == "Lambda":
            function = part.arguments["function"]["config"]
            kept = {
                "function": function,
                "function_type": "function",
                "arguments": part.arguments["arguments"],
            }
            kept |= {"output_shape": None, "output_shape_type": "raw"}
        return replace(part, arguments={key: argument(value) for key, value in kept.items()})


def _old_arguments(part: Component) -> dict[str, Any]:
    known = keras2()[part.family].get(part.kind)
    if known is None:
        raise Inexpressible(f"the class `{part.kind}`")
    old_names = {new: old for old, new in RENAMED.get(part.kind, {}).items()}
    usual = defaults(part) | {"data_format": "channels_last"}
    kept = {}
    for key, value in part.arguments.items():
        old = old_names.get(key, key)
        if old in known["arguments"] or key in ("dtype", "activity_regularizer", *_ATTENTION_SHAPES):
            kept[old] = _old_activation(value, key) if key.endswith("activation") else value
        elif key not in _DISPENSABLE and value != usual.get(key):
            raise Inexpressible(f"`{key}` in `{part.kind}`")
    return kept


def _old_activation(name: Any, key: str) -> Any:
    old = "swish" if name == "silu" else name
    # Keras 2's hard_sigmoid is steeper. On gates the weights make up for it; see `weight_layouts`.
    missing = old not in keras2()["activations"] or (old == "hard_sigmoid" and key != _GATES)
    if missing and isinstance(old, str) and hasattr(keras.activations, old):
        raise Inexpressible(f"the activation `{name}`")
    return old


def _split_off(layer: Component, inputs: Any) -> tuple[Component, Any]:
    """The layer without what Keras 2's lacks, and a function that adds operations to make up for it."""
    arguments = dict(layer.arguments)
    if layer.kind.startswith("Global") and arguments.pop("keepdims", False):
        new_axes = [None] * (len(inputs.shape) - 2)
        first = arguments.get("data_format") == "channels_first"
        key = [slice(None), slice(None), *new_axes] if first else [slice(None), *new_axes]
        return replace(layer, arguments=arguments), lambda call: lower(op.get_item(call, key))
    activation = arguments.get("activation")
    if activation in lowering.ACTIVATIONS and ENDS_IN_ACTIVATION.fullmatch(layer.kind):
        plain = replace(layer, arguments=arguments | {"activation": "linear"})
        return plain, lowering.ACTIVATIONS[activation]
    return layer, lambda call: call


def _attention_shapes(call: Call) -> dict[str, Any]:
    """Keras 2 builds MultiHeadAttention from its config."""
    value = call.arguments["value"]
    given = (call.inputs, value, call.arguments.get("key", value))
    return {key: list(tensor.shape) for key, tensor in zip(_ATTENTION_SHAPES, given, strict=True)}


def _fixed_normalization(arguments: Mapping[str, Any], x: Tensor) -> Call:
    """TensorFlow 2.5 does not keep a given mean and variance in its config."""
    axes = [axis % len(x.shape) for axis in np.ravel(arguments.get("axis") or []).astype(int)]
    shape = [-1 if axis in axes else 1 for axis in range(1, len(x.shape))]
    mean, variance = (np.asarray(arguments[key], "float32") for key in ("mean", "variance"))
    if len(axes) == 1:
        mean, variance = mean.reshape(shape), variance.reshape(shape)
    deviation = np.maximum(np.sqrt(variance), keras.backend.epsilon()).tolist()
    real = x if x.dtype == "float32" else tf("cast", x, dtype="float32")
    if arguments.get("invert"):
        return lowering.add(lowering.multiply(real, deviation), mean.tolist())
    return lowering.divide(lowering.subtract(real, mean.tolist()), deviation)


def _call_arguments(node: Call, layer: Component) -> dict[str, Any]:
    known = keras2()["layer"].get(layer.kind, {}).get("call", call_parameters(layer))
    kept = {key: value for key, value in node.arguments.items() if key in known}
    for key, value in node.arguments.items():
        only_in_training = key == "mask" and layer.kind == "BatchNormalization"
        if key not in known and value is not False and key != "training" and not only_in_training:
            raise Inexpressible(f"`{key}` in a call of `{layer.kind}`")
    return kept


def _is_operation(node: Node) -> bool:
    return isinstance(node, Call) and getattr(node.layer, "kind", "").endswith("OpLambda")


def _spread(name: str, tree: Input | Call, nodes: dict[str, Node], taken: set[str]) -> None:
    """Give each call within `tree` a node; the outermost keeps `name`, by which later nodes know it."""
    placed: dict[int, Tensor] = {}

    def place(value: Any, own_name: str | None = None) -> Any:
        if isinstance(value, list):
            return [place(item) for item in value]
        if not isinstance(value, Call):
            return value
        if id(value) not in placed:
            inputs, arguments = place(value.inputs), {k: place(v) for k, v in value.arguments.items()}
            key = own_name or unused_name(f"{name}_part", taken)
            taken.add(key)
            layer = value.layer
            if _is_operation(value):  # where `name` is a layer's, that layer has become an inner call
                layer = replace(
                    layer, name=key if _only_operations(tree) else unused_name(f"{key}_op", taken)
                )
            nodes[key], placed[id(value)] = Call(layer, inputs, arguments), Tensor(key)
        return placed[id(value)]

    if isinstance(tree, Input):
        nodes[name] = tree
    else:
        place(tree, name)


def _only_operations(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_only_operations, value))
    if not isinstance(value, Call):
        return True
    return _is_operation(value) and _only_operations([value.inputs, *value.arguments.values()])


def _owner(graph: Graph, name: str) -> str:
    """An operation has no name that its author knows, so say which layer it leads to as well."""
    node = graph.nodes[name]
    if isinstance(node, Call):
        return node.layer.name
    reached = {name}
    for later, candidate in graph.nodes.items():
        if any(tensor.node in reached for tensor in tensors(candidate)):
            if isinstance(candidate, Call):
                return f"{name}', which feeds '{candidate.layer.name}"
            reached.add(later)
    return name
