"""The masks that Keras hands from layer to layer unseen. Keras 2 and Keras 3 do so by different rules."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from specc.interop.graphs import Call, Component, Graph, Layer, Node, Tensor, Term, tensors, walk
from specc.interop.terms import op

# A mask is None, a term over the graph's tensors, or this: one that only another graph can name.
HIDDEN = "hidden"
SPEC = 4  # the rules of Keras 3, with the losses that the compiler mends

_RECURRENT = r"LSTM|GRU|\w*RNN|Bidirectional|ConvLSTM\dD"
_KERAS2_PASSES = (
    r"Activation|Identity|Activity\w+|\w*Dropout(\dD)?|GaussianNoise|Dense|(Batch|Layer|Group)Normalization"
    r"|\w*ReLU|ELU|Softmax|\w*Attention"
)
_KERAS3_PASSES = rf"{_KERAS2_PASSES}|Rescaling|(Unit)?Normalization|TernaryDense"
_MERGES = r"Add|Subtract|Multiply|Average|Maximum|Minimum|Concatenate"
_JOINS = ("not_equal", "any", "logical_and", "logical_or", "expand_dims")
_DEEPEST_JOIN = 6


def is_of(layer: Layer, kinds: str) -> bool:
    return isinstance(layer, Component) and layer.stock and re.fullmatch(kinds, layer.kind) is not None


def skips_steps(node: Node) -> bool:
    """Whether this layer takes one `mask`, and means the same by it in every Keras."""
    return isinstance(node, Call) and is_of(node.layer, rf"{_RECURRENT}|GlobalAveragePooling1D")


def has_masks(layer: Layer) -> bool:
    return any(
        is_of(part, "Masking") or getattr(part, "arguments", {}).get("mask_zero") for part in walk(layer)
    )


class Masks:
    """By the rules of a major version of Keras, or of `SPEC`. `given` are those of the graph's inputs."""

    def __init__(self, graph: Graph, rules: int, given: Sequence[Any] = ()) -> None:
        self.graph, self.rules = graph, rules
        self.found: dict[Tensor, Any] = dict(zip(tensors(graph.inputs), given, strict=False))
        self._seen: dict[int, dict[Tensor, Any]] = {}

    @classmethod
    def over(cls, graph: Graph, rules: int, given: Sequence[Any] = ()) -> Masks:
        masks = cls(graph, rules, given)
        for name, node in graph.nodes.items():
            masks.follow(name, node)
        return masks

    def follow(self, name: str, node: Node) -> None:
        """Take in a node, after those that feed it."""
        self._seen[id(node)] = {tensor: self.now(tensor) for tensor in tensors(node)}
        if isinstance(node, Call):
            self.found |= {Tensor(name, index): mask for index, mask in enumerate(self._results(node))}
            if self.rules == 3 and is_of(node.layer, "MultiHeadAttention"):
                self.found |= dict.fromkeys(tensors(node))  # it wipes the masks off what it is given

    def now(self, tensor: Tensor) -> Any:
        return self.found.get(tensor)

    def of(self, tensor: Any, node: Node) -> Any:
        """The mask that `tensor` has when it reaches `node`."""
        return self._seen[id(node)].get(tensor) if isinstance(tensor, Tensor) else None

    def implied(self, call: Call) -> Any:
        """The `mask` that a layer gets when it is given none."""
        mask = self.of(call.inputs, call)
        return None if call.arguments.get("initial_state") and self._as_keras3(mask) else mask

    def taken(self, call: Call) -> Any:
        if "mask" in call.arguments:
            return self.spelt_out(call.arguments["mask"])
        return self.implied(call)

    def of_attention(self, call: Call) -> Any:
        """The `attention_mask` that the masks of a query, a value and a key come to."""
        sides = [(call.inputs, 2), (call.arguments.get("value"), 1), (call.arguments.get("key"), 1)]
        spread = [
            op.expand_dims(self.of(tensor, call), axis) for tensor, axis in sides if self.of(tensor, call)
        ]
        if any(self.of(tensor, call) == HIDDEN for tensor, _ in sides):
            return HIDDEN
        return reduce(op.logical_and, spread) if spread else None

    def spelt_out(self, value: Any, depth: int = _DEEPEST_JOIN) -> Any:
        """A mask's operations as one term, which is equal to another that does the same."""
        node = self.graph.nodes[value.node] if isinstance(value, Tensor) else value
        if not isinstance(node, Term) or node.function not in _JOINS or not depth:
            return value
        return Term(
            node.function, {key: self.spelt_out(item, depth - 1) for key, item in node.arguments.items()}
        )

    def _results(self, call: Call) -> list[Any]:
        layer, sources = call.layer, tensors(call.inputs)
        masks = [self.of(source, call) for source in sources]
        if isinstance(layer, Graph):
            masks = [self.taken(call)] if len(masks) == 1 else masks
            inner = Masks.over(layer, min(self.rules, 3), masks)
            found = [inner.now(output) for output in tensors(layer.outputs)]
            named = [] if self.rules == SPEC else masks
            return [mask if mask is None or any(mask is own for own in named) else HIDDEN for mask in found]
        if is_of(layer, "Embedding") and layer.arguments.get("mask_zero"):
            return [op.not_equal(call.inputs, 0)]
        if is_of(layer, "Masking"):
            return [op.any(op.not_equal(call.inputs, layer.arguments.get("mask_value", 0.0)), axis=-1)]
        if is_of(layer, _MERGES):
            return [self._merged(masks, layer)]
        if is_of(layer, rf"{_RECURRENT}|TimeDistributed"):
            mask, own = self.taken(call), layer.arguments.get("layer", layer)
            gives_steps = layer.kind == "TimeDistributed" or own.arguments.get("return_sequences")
            dropped = self._as_keras3(mask) or (self.rules == SPEC and "mask" in call.arguments)
            return [mask if gives_steps and not dropped else None]
        return masks[:1] if is_of(layer, _KERAS2_PASSES if self.rules == 2 else _KERAS3_PASSES) else []

    def _as_keras3(self, mask: Any) -> bool:
        """The compiler can mend only a mask that it can name."""
        return self.rules == 3 or (self.rules == SPEC and mask == HIDDEN)

    def _merged(self, masks: list[Any], layer: Component) -> Any:
        """Keras 2 keeps the steps that all of them keep, and Keras 3 those that any does."""
        distinct = [mask for place, mask in enumerate(masks) if mask and mask not in masks[:place]]
        if not distinct:
            return None
        if self.rules != 2 and None in masks:
            return None if self._as_keras3(distinct[0]) or layer.arguments.get("axis") == 1 else distinct[0]
        if HIDDEN in distinct or len(repr(distinct)) > 2000:
            return HIDDEN
        return reduce(op.logical_and if self.rules == 2 else op.logical_or, distinct)


def with_keras2_masks(graph: Graph, in_attention: bool) -> Graph:
    """An older model, in which a layer is given its mask wherever Keras 3 would hand it another.

    `in_attention` says whether MultiHeadAttention heeded masks, as it has since Keras 2.10.
    """
    old, today = Masks.over(graph, 2), Masks.over(graph, 3)
    known = all(getattr(node, "shape", ()) is not None for node in graph.nodes.values())
    nodes, chain = dict(graph.nodes), graph.sequential
    for name, call in graph.nodes.items():
        if not isinstance(call, Call):
            continue
        key, wanted, found = "mask", old.implied(call), today.implied(call)
        attends = in_attention and is_of(call.layer, "MultiHeadAttention")
        if attends:
            key, wanted, found = "attention_mask", old.of_attention(call), today.of_attention(call)
        arguments = {key: value for key, value in call.arguments.items() if value is not None}
        if (
            known
            and (attends or skips_steps(call))
            and key not in call.arguments
            and wanted not in (None, HIDDEN, found)
        ):
            arguments[key], chain = wanted, False
        nodes[name] = replace(call, arguments=arguments)
    return replace(graph, nodes=nodes, sequential=chain)
