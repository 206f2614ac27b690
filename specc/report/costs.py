"""What one example costs in a forward pass, from the shapes in a Keras graph.

FLOPs are those of matrix products and convolutions, at two for a multiply-add, as papers count them.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from specc.spec import Shape


@dataclass(frozen=True)
class Cost:
    """None where a size is free, or where custom code hides what it does."""

    flops: int | None = 0
    activations: int | None = 0  # bytes

    def __add__(self, other: Cost) -> Cost:
        return Cost(total([self.flops, other.flops]), total([self.activations, other.activations]))


class _Unknown(Exception):
    """The shapes do not tell."""


class Meter:
    """Walks one graph, and counts each of its operations once."""

    def __init__(self) -> None:
        self.so_far = Cost()
        self._seen: set[int] = set()

    def advance(self, tensors: Iterable[Any], known: Iterable[Any] = ()) -> Cost:
        """The cost of going from the tensors reached so far, and from those `known`, to `tensors`."""
        self._seen.update(id(_node_of(tensor)) for tensor in known)
        cost, waiting = Cost(), list(tensors)
        while waiting:
            node = _node_of(waiting.pop())
            if node and id(node) not in self._seen:
                self._seen.add(id(node))
                waiting += node.input_tensors
                cost += _node_cost(node)
        self.so_far += cost
        return cost


def total(counts: Iterable[int | None]) -> int | None:
    known = 0
    for count in counts:
        if count is None:
            return None
        known += count
    return known


def bytes_of(shape: Sequence[int], dtype: str) -> int:
    bits = "".join(filter(str.isdigit, dtype)) or "8"
    return math.prod(shape) * int(bits) // 8


def _node_of(tensor: Any) -> Any:
    if not hasattr(tensor, "_keras_history"):
        return None
    operation, index, _ = tensor._keras_history
    return operation._inbound_nodes[index]


def _node_cost(node: Any) -> Cost:
    operation = node.operation
    if _is_graph(operation):
        return Meter().advance(operation.outputs, operation.inputs)
    outputs = [tensor for tensor in node.output_tensors if tensor is not None]
    free = any(None in tensor.shape[1:] for tensor in outputs)
    activations = None if free else sum(bytes_of(tensor.shape[1:], tensor.dtype) for tensor in outputs)
    try:
        return Cost(2 * _products(operation, _arguments(node), outputs[0].shape), activations)
    except _Unknown:
        return Cost(None, activations)


def _is_graph(operation: Any) -> bool:
    return hasattr(operation, "_nodes_by_depth")


def _arguments(node: Any) -> list[Shape]:
    """The shapes that come in; for attention, the query's first and the value's second."""
    named = node.arguments.kwargs
    first = [*node.arguments.args, *(named[key] for key in ("query", "value", "sequences") if key in named)]
    tensors = first if first and all(hasattr(tensor, "shape") for tensor in first) else node.input_tensors
    return [tuple(tensor.shape) for tensor in tensors]


def _products(operation: Any, given: Sequence[Shape], result: Shape) -> int:
    """Multiply-adds."""
    kinds = {kind.__name__ for kind in type(operation).__mro__}
    if not type(operation).__module__.startswith("keras."):
        raise _Unknown
    if _is_graph(operation):  # inside a wrapper, where it has no node of its own
        return _size([Meter().advance(operation.outputs, operation.inputs).flops]) // 2
    if "TimeDistributed" in kinds:
        inner = _products(operation.layer, [(None, *given[0][2:])], (None, *result[2:]))
        return inner and inner * _size(given[0][1:2])
    if "SpectralNormalization" in kinds:
        return _products(operation.layer, given, result)
    if "Bidirectional" in kinds:
        return 2 * _products(operation.forward_layer, given, result)
    if "ConvLSTM" in kinds:
        rank = len(operation.kernel_size)
        space = result[-1 - rank : -1] if _channels_last(operation) else result[-rank:]
        return _kernels(operation) * _size([given[0][1], *space])
    if "Dense" in kinds and given[0][-1] == 1 and not operation.use_bias:
        return 0  # nothing is summed: this is how a Lambda holds its weights
    if kinds & {"RNN", "Dense", "TernaryDense"}:
        return _kernels(operation) * _size(given[0][1:-1])
    if kinds & {"BaseConv", "BaseDepthwiseConv", "BaseSeparableConv", "BaseConvTranspose"}:
        shape = given[0] if "BaseConvTranspose" in kinds else result
        return _kernels(operation) * _size(shape[1:-1] if _channels_last(operation) else shape[2:])
    if kinds & {"MultiHeadAttention", "GroupedQueryAttention"}:
        return _attention(operation, given[0], given[min(1, len(given) - 1)])
    if kinds & {"Attention", "AdditiveAttention"}:
        return _size([*result[1:-1], given[1][-2]]) * (_size(given[0][-1:]) + _size(result[-1:]))
    if "EinsumDense" in kinds:
        return _einsum(operation.equation, [given[0], tuple(operation.kernel.shape)])
    if "Einsum" in kinds:
        return _einsum(operation.subscripts, given)
    if kinds & {"Matmul", "Dot"}:
        axes = getattr(operation, "axes", -1)
        return _size([*result[1:], given[0][axes if isinstance(axes, int) else axes[0]]])
    return 0


def _channels_last(layer: Any) -> bool:
    return layer.data_format == "channels_last"


def _kernels(layer: Any) -> int:
    return sum(math.prod(weight.shape) for weight in layer.weights if weight.name.endswith("kernel"))


def _attention(layer: Any, query: Shape, value: Shape) -> int:
    queries, values = _size(query[1:-1]), _size(value[1:-1])
    on_queries = _kernels(layer._query_dense) + _kernels(layer._output_dense)
    on_values = _kernels(layer._key_dense) + _kernels(layer._value_dense)
    heads, key_size = layer._query_dense.kernel.shape[-2:]
    scores = queries * values * heads * (key_size + layer._value_dense.kernel.shape[-1])
    return queries * on_queries + values * on_values + scores


def _einsum(equation: str, shapes: Sequence[Shape]) -> int:
    """One product for each combination of the indexes, the batch's aside."""
    terms = equation.replace(" ", "").partition("->")[0].split(",")
    if len(terms) != len(shapes):
        raise _Unknown
    sizes: dict[str, int | None] = {}
    for term, shape in zip(terms, shapes, strict=True):
        elided = "0123456789"[: len(shape) - len(term) + 3]
        sizes = dict(zip(term.replace("...", elided), shape, strict=False)) | sizes
    del sizes["0" if terms[0].startswith("...") else terms[0][0]]
    return _size(sizes.values()) if len(terms) > 1 else 0


def _size(sizes: Iterable[int | None]) -> int:
    product = 1
    for size in sizes:
        if size is None:
            raise _Unknown
        product *= size
    return product
