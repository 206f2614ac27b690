"""What a traced step is made of, and what XLA would gain on it.

Times are rough, in seconds. Only their ratios matter, and those change little from one CPU to the next.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import tensorflow as tf

_COMPILING_AT_LEAST = 0.1
_COMPILING_PER_OPERATION = 4e-3
_SAVED_PER_LAUNCH = 1.2e-6
_SAVED_PER_FUSED_VALUE = 0.17e-9
# For each value that such an operation writes, XLA's code for a CPU takes this much longer than TensorFlow's.
_LOST_PER_VALUE = {
    "(Random|Standard|Truncated)Normal": 50e-9,
    "Depthwise": 20e-9,
    "^Softplus$": 14e-9,
    "^Resize": 8e-9,
    "^MaxPool.*Grad": 3e-9,
    "^(Sin|Cos)$": 2e-9,
    "^Conv": 1e-9,
}

_FREE = {"Const", "Identity", "IdentityN", "NoOp", "Placeholder", "ReadVariableOp"}
_NOT_FUSED = "MatMul|Einsum|Reshape|Squeeze|ExpandDims|While$|If$|Call$"
_CONVOLUTION = r"^(Conv[23]D|Conv2DBackpropInput|Conv3DBackpropInputV2|DepthwiseConv2dNative)$"
_USUAL_TURNS = 32  # of a loop whose length the graph does not state


@dataclass(frozen=True)
class Census:
    compiling: float
    saved_per_step: float  # negative where XLA is slower
    has_loops: bool
    convolves: bool
    suits_xla: bool


def census_of(graph: tf.Graph, rows: int) -> Census:
    """A size that the graph leaves open is taken to be `rows`."""
    found = [(op, turns) for op, turns in _operations(graph, 1) if op.type not in _FREE]
    filters = [op.inputs[1].shape for op, _ in found if re.search(_CONVOLUTION, op.type)]
    on_cpu = not tf.config.list_logical_devices("GPU")
    if on_cpu:  # oneDNN is up to four times faster at convolutions over more than one axis
        suits_xla = all(shape.rank and shape[0] == 1 for shape in filters)
    else:
        suits_xla = not any(op.type.startswith("CudnnRNN") for op, _ in found)
    return Census(
        compiling=_COMPILING_AT_LEAST + len(found) * _COMPILING_PER_OPERATION,
        saved_per_step=sum(turns * _saved(op, rows, on_cpu) for op, turns in found),
        has_loops=any(op.type.endswith("While") for op, _ in found),
        convolves=bool(filters),
        suits_xla=suits_xla,
    )


def _saved(op: tf.Operation, rows: int, on_cpu: bool) -> float:
    shapes = [output.shape for output in op.outputs if output.dtype.is_floating and output.shape.rank]
    values = sum(math.prod(size or rows for size in shape) for shape in shapes)
    for kind, lost in _LOST_PER_VALUE.items():
        if on_cpu and re.search(kind, op.type):
            return _SAVED_PER_LAUNCH - values * lost
    return _SAVED_PER_LAUNCH + (0 if re.search(_NOT_FUSED, op.type) else values * _SAVED_PER_FUSED_VALUE)


def _operations(graph: tf.Graph, turns: int) -> Iterator[tuple[tf.Operation, int]]:
    """Each operation, with how often it runs in one step."""
    for op in graph.get_operations():
        yield op, turns
        if op.type.endswith("While"):
            yield from _operations(_inner(graph, op, "body"), turns * _turns_of(op))
        elif op.type.endswith("If"):
            yield from _operations(_inner(graph, op, "then_branch"), turns)
        elif op.type.endswith("PartitionedCall"):
            yield from _operations(_inner(graph, op, "f"), turns)


def _inner(graph: tf.Graph, op: tf.Operation, attribute: str) -> tf.Graph:
    return graph._get_function(op.get_attr(attribute).name).graph


def _turns_of(loop: tf.Operation) -> int:
    """A loop's second input is its `maximum_iterations`, or -1."""
    limit = tf.get_static_value(loop.inputs[1])
    return _USUAL_TURNS if limit is None or limit < 0 else int(limit)
