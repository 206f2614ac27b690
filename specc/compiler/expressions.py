"""The table that turns an expression into `keras.ops`, for symbolic tensors and real ones alike."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from specc.diagnostics import error
from specc.expr import Expression, Function, evaluate
from specc.expr.functions import ALONG_AXIS, ELEMENTWISE, REARRANGING

MAX_CONSTANT = 50_000_000  # values; a constant is computed while the spec is only being checked

_TAKE_CONSTANTS = ELEMENTWISE | {"matmul", "dot", "einsum", "take", "take_along_axis"}


class FreeSize:
    """What `shape(x)` gives for an axis whose size is known only when the model runs."""

    def __repr__(self) -> str:
        return "a free size"


def apply_expression(
    expression: Expression, names: Mapping[str, Any], functions: Mapping[str, Function] | None = None
) -> Any:
    """`functions` add to the table, or take the place of its entries."""
    return evaluate(expression, names, {**OPERATIONS, **(functions or {})})


def is_tensor(value: Any) -> bool:
    return isinstance(value, keras.KerasTensor | np.ndarray | np.generic) or tf.is_tensor(value)


def _apply(name: str, function: Function, *operands: Any, **keywords: Any) -> Any:
    if name != "reshape" and any(isinstance(leaf, FreeSize) for leaf in _leaves([operands, keywords])):
        advice = (
            "only `reshape` takes one; fix the size under `model.inputs`, or use `ones_like` and `cumsum`"
        )
        raise error("expression", f"`{name}` is given a size that is free until the model runs", None, advice)
    if name in _TAKE_CONSTANTS:
        operands = tuple(map(_as_constant, operands))
    tensors = [leaf for leaf in _leaves([operands, keywords]) if is_tensor(leaf)]
    if tf.executing_eagerly() and not any(isinstance(tensor, keras.KerasTensor) for tensor in tensors):
        _refuse_huge(function, operands, keywords)
    return function(*operands, **keywords)


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, slice):
        return [value.start, value.stop, value.step]
    if isinstance(value, dict | list | tuple):
        children = value.values() if isinstance(value, dict) else value
        return [leaf for child in children for leaf in _leaves(child)]
    return [value]


def _as_constant(value: Any) -> Any:
    if not isinstance(value, list) or not all(isinstance(leaf, int | float) for leaf in _leaves(value)):
        return value
    array = np.array(value)
    return array.astype("int32" if array.dtype.kind == "i" else "float32")


def _refuse_huge(function: Function, operands: tuple[Any, ...], keywords: dict[str, Any]) -> None:
    """In a graph, TensorFlow works out the shape of a result without making it."""

    def stand_in(value: Any) -> Any:
        big = is_tensor(value) and math.prod(value.shape) > 100  # a small one may be a shape or an index
        return tf.compat.v1.placeholder(value.dtype, value.shape) if big else _detached(value)

    with tf.Graph().as_default():
        arguments, named = tf.nest.map_structure(stand_in, (operands, keywords))
        results = tf.nest.flatten(function(*arguments, **named))
    size = sum(math.prod(size or 1 for size in result.shape) for result in results if is_tensor(result))
    if size > MAX_CONSTANT:
        message = f"this makes {size:,} values, past the limit of {MAX_CONSTANT:,}"
        raise error("limit", message, None, "make it smaller")


def _detached(value: Any) -> Any:
    return value.numpy() if tf.is_tensor(value) else value


def _get_item(x: Any, index: list[Any]) -> Any:
    if any(map(is_tensor, _leaves(index))):
        raise error("expression", "a tensor cannot be an index", None, "write `take` or `take_along_axis`")
    picks = [place for place, item in enumerate(index) if isinstance(item, list)]
    if len(picks) > 1:
        raise error("expression", "only one index may be a list", None, "index twice: `x[:, [0]][:, :, [1]]`")
    for place in picks:
        before, after = (
            [item for item in part if item is not None] for part in (index[:place], index[place:])
        )
        axis = len(x.shape) - len(after) if ... in before else len(before)
        size = x.shape[axis]
        if size is not None and not all(
            isinstance(item, int) and -size <= item < size for item in index[place]
        ):
            raise IndexError(f"{index[place]} is outside an axis of size {size}")
        x = keras.ops.take(x, np.array(index[place], "int32"), axis=axis)
        index = [*index[:place], slice(None), *index[place + 1 :]]
    return x[tuple(index)]


def _reshape(x: Any, newshape: Any) -> Any:
    sizes = list(newshape) if isinstance(newshape, list | tuple) else [newshape]
    if isinstance(sizes[0], FreeSize) and -1 in sizes and None not in tuple(x.shape[1:]):
        # The rows stay rows, so what `-1` stands for can be worked out from one of them.
        others = math.prod(size for size in sizes[1:] if size != -1)
        sizes[sizes.index(-1)] = math.prod(x.shape[1:]) // others
    sizes = [-1 if isinstance(size, FreeSize) else size for size in sizes]
    if sizes.count(-1) > 1:
        raise error("expression", "`reshape` can work out only one size", None, "use a `Reshape` layer")
    return keras.ops.reshape(x, tuple(sizes))


def _shape(x: Any) -> list[Any]:
    return [FreeSize() if size is None else size for size in x.shape]


_FUNCTIONS = {name: getattr(keras.ops, name) for name in ELEMENTWISE | ALONG_AXIS | REARRANGING}
_FUNCTIONS |= {"get_item": _get_item, "reshape": _reshape}
OPERATIONS: Mapping[str, Function] = {
    "shape": _shape,
    **{name: partial(_apply, name, function) for name, function in _FUNCTIONS.items()},
}
