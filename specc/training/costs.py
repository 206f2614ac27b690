"""What a traced step is made of, as far as that decides how best to run it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import tensorflow as tf

_FREE = {"Const", "Identity", "IdentityN", "NoOp", "Placeholder", "ReadVariableOp"}
_CONVOLUTIONS = {
    "Conv2D", "Conv3D", "DepthwiseConv2dNative", "Conv2DBackpropInput", "Conv3DBackpropInputV2",
}  # fmt: skip
_NOT_FUSED = re.compile("MatMul|Conv|Einsum|Reshape|Squeeze|ExpandDims|While|If$|Call")
_USUAL_TURNS = 32  # of a loop whose length the graph does not state


@dataclass(frozen=True)
class Census:
    operations: int  # in the graph: what XLA must compile
    dispatches: int  # with each turn of a loop counted: what TensorFlow must launch in one step
    values: int  # written in one step by operations that XLA would fuse
    has_loops: bool
    convolves: bool
    convolves_images: bool  # over more than one axis
    uses_cudnn_rnn: bool


def census_of(graph: tf.Graph, rows: int) -> Census:
    """A size that the graph leaves open is taken to be `rows`."""
    found = [(op, turns) for op, turns in _operations(graph, 1) if op.type not in _FREE]
    filters = [op.inputs[1].shape for op, _ in found if op.type in _CONVOLUTIONS]
    return Census(
        operations=len(found),
        dispatches=sum(turns for _, turns in found),
        values=sum(turns * _values(op, rows) for op, turns in found),
        has_loops=any(op.type.endswith("While") for op, _ in found),
        convolves=bool(filters),
        convolves_images=any(shape.rank is None or shape[0] != 1 for shape in filters),
        uses_cudnn_rnn=any(op.type.startswith("CudnnRNN") for op, _ in found),
    )


def _operations(graph: tf.Graph, turns: int) -> Iterator[tuple[tf.Operation, int]]:
    for op in graph.get_operations():
        yield op, turns
        if op.type.endswith("While"):
            yield from _operations(_inner(graph, op, "body"), turns * _turns_of(op))
        elif op.type.endswith("If"):
            yield from _operations(_inner(graph, op, "then_branch"), turns)
        elif op.type.endswith("PartitionedCall"):
            yield from _operations(_inner(graph, op, "f"), turns)


def _values(op: tf.Operation, rows: int) -> int:
    if _NOT_FUSED.search(op.type):
        return 0
    shapes = [output.shape for output in op.outputs if output.dtype.is_floating and output.shape.rank]
    return sum(math.prod(size or rows for size in shape) for shape in shapes)


def _inner(graph: tf.Graph, op: tf.Operation, attribute: str) -> tf.Graph:
    return graph._get_function(op.get_attr(attribute).name).graph


def _turns_of(loop: tf.Operation) -> int:
    """A loop's second input is its `maximum_iterations`, or -1."""
    limit = tf.get_static_value(loop.inputs[1])
    return _USUAL_TURNS if limit is None or limit < 0 else int(limit)
