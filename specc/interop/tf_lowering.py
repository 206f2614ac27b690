"""Terms over `keras.ops` as Keras 2's `TFOpLambda` nodes, which name a function and hold no code."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import keras
import numpy as np

from specc.interop.graphs import Call, Component, Tensor, Term, leaves
from specc.interop.tf_functions import BINARY, REDUCTIONS, UNARY

_KEEP_INTEGERS = {
    "absolute", "add", "clip", "concatenate", "equal", "floor_divide", "greater", "greater_equal", "less",
    "less_equal", "matmul", "maximum", "minimum", "mod", "multiply", "negative", "not_equal", "power", "relu",
    "sign", "square", "stack", "subtract", "where", "max", "min", "sum", "prod", "cumsum", "cumprod",
    "argmax", "argmin", "diff", "dot", "einsum", "tensordot",
}  # fmt: skip
_OF_TRUTHS = {"logical_and", "logical_or", "logical_not", "logical_xor", "any", "all"}
_OF_ANY_TYPE = {
    "argsort", "broadcast_to", "cast", "copy", "expand_dims", "flip", "full_like", "get_item", "moveaxis",
    "one_hot", "ones_like", "pad", "repeat", "reshape", "roll", "sort", "split", "squeeze", "stop_gradient",
    "swapaxes", "take", "tile", "transpose", "unstack", "zeros_like",
}  # fmt: skip
_OPERANDS = {"x", "x1", "x2", "xs", "x_min", "x_max", "operands", "a", "target", "output"}


class Inexpressible(Exception):
    """Keras 2 has no way to say this. The message is what it lacks."""


class NeedsKeras3(Exception):
    def __init__(self, layer: str, lack: str) -> None:
        super().__init__(f"layer '{layer}' needs {lack}, which Keras 2 lacks")


def tf(function: str, first: Any, /, **named: Any) -> Call:
    kind = "SlicingOpLambda" if function == "__operators__.getitem" else "TFOpLambda"
    return Call(Component("layer", kind, {"function": function}), first, named)


def lower(term: Term) -> Call:
    """A tree of calls, which the caller spreads over nodes."""
    try:
        return _LOWERINGS[term.function](**_of_one_type(term))
    except KeyError, TypeError:
        raise Inexpressible(f"the operation `{term.function}`, as it is called here") from None


def _of_one_type(term: Term) -> dict[str, Any]:
    """The arguments, with the casts that Keras makes silently and TensorFlow does not."""
    arguments = dict(term.arguments)
    if term.function in _OF_ANY_TYPE:
        return arguments
    operands = {key: value for key, value in arguments.items() if key in _OPERANDS and value is not None}
    types = [item.dtype if isinstance(item, Tensor) else type(item) for item in leaves(operands)]
    dtype = keras.backend.result_type(*types, int if term.function in _KEEP_INTEGERS else float)
    keeps_truths = term.function in ("where", "concatenate", "stack") and set(types) <= {"bool", bool}
    dtype = "bool" if term.function in _OF_TRUTHS or keeps_truths else dtype
    return arguments | {key: _cast(value, dtype) for key, value in operands.items()}


def _cast(value: Any, dtype: str) -> Any:
    if isinstance(value, list):
        return [_cast(item, dtype) for item in value]
    if isinstance(value, Tensor):
        return value if value.dtype == dtype else tf("cast", value, dtype=dtype)
    return bool(value) if dtype == "bool" else float(value) if "float" in dtype else int(value)


def _rank(x: Any) -> int:
    """Of a tensor, of a cast of one, or of a constant."""
    return _rank(x.inputs) if isinstance(x, Call) else len(x.shape) if isinstance(x, Tensor) else np.ndim(x)


def _math(name: str) -> Callable[..., Call]:
    return lambda x, y=None: tf(f"math.{name}", x) if y is None else tf(f"math.{name}", x, y=y)


add, subtract, multiply, divide, maximum, log = map(
    _math, ("add", "subtract", "multiply", "truediv", "maximum", "log")
)


def _sum(x: Any, axis: Any = None, keepdims: bool = False) -> Call:
    return tf("math.reduce_sum", x, axis=axis, keepdims=keepdims)


def _clip(x: Any, x_min: Any, x_max: Any) -> Call:
    return tf("clip_by_value", x, clip_value_min=x_min, clip_value_max=x_max)


def _get_item(x: Any, key: Any) -> Call:
    parts = key if isinstance(key, list) else [key]
    if any(isinstance(part, Tensor | list) for part in parts):
        raise TypeError
    if ... in parts:  # plain YAML has no ellipsis
        at, named = parts.index(...), sum(part is not None for part in parts) - 1
        parts = [*parts[:at], *[slice(None)] * (_rank(x) - named), *parts[at + 1 :]]
    spelt = [{"start": p.start, "stop": p.stop, "step": p.step} if isinstance(p, slice) else p for p in parts]
    return tf("__operators__.getitem", x, slice_spec=spelt)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _moveaxis(x: Any, source: Any, destination: Any) -> Call:
    rank = _rank(x)
    moved = {to % rank: old % rank for old, to in zip(_listed(source), _listed(destination), strict=True)}
    rest = iter(axis for axis in range(rank) if axis not in moved.values())
    return tf("transpose", x, perm=[moved[axis] if axis in moved else next(rest) for axis in range(rank)])


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Call:
    if ord not in (None, 1, 2) or (ord and len(_listed(axis or 0)) > 1) or (ord and axis is None):
        raise TypeError
    total = _sum(tf("math.abs" if ord == 1 else "math.square", x), axis, keepdims)
    return total if ord == 1 else tf("math.sqrt", total)


def _normalize(x: Any, axis: Any = -1, order: int = 2, epsilon: float | None = None) -> Call:
    return divide(x, maximum(_norm(x, order, axis, True), epsilon or keras.backend.epsilon()))


def _split(x: Any, indices_or_sections: Any, axis: int = 0) -> Call:
    sizes = indices_or_sections
    if isinstance(sizes, list):
        sizes = [end - start for start, end in zip([0, *sizes], sizes, strict=False)] + [-1]
    return tf("split", x, num_or_size_splits=sizes, axis=axis)


def _tile(x: Any, repeats: Any) -> Call:
    return tf("tile", x, multiples=[1] * (_rank(x) - len(_listed(repeats))) + _listed(repeats))


def _take(x: Any, indices: Any, axis: int) -> Call:
    if not isinstance(x, Tensor):
        raise TypeError
    size = x.shape[axis]
    if isinstance(indices, Tensor):  # Keras counts a negative index from the end
        return tf(
            "gather", x, indices=tf("math.floormod", _cast(indices, "int32"), y=size or 2**31 - 1), axis=axis
        )
    return tf(
        "gather", x, indices=keras.tree.map_structure(lambda i: i if i >= 0 else i + size, indices), axis=axis
    )


def _einsum(subscripts: str, operands: list[Any]) -> Call:
    """As a broadcast product and a sum: `tf.einsum` takes its operands in a way that no node can."""
    given, arrow, result = subscripts.replace(" ", "").partition("->")
    groups = given.split(",")
    if not arrow or "." in subscripts or any(len(set(group)) < len(group) for group in groups):
        raise TypeError
    letters = list(dict.fromkeys(result + "".join(groups)))
    aligned = [
        _get_item(
            tf("transpose", operand, perm=[group.index(letter) for letter in letters if letter in group]),
            [slice(None) if letter in group else None for letter in letters],
        )
        for group, operand in zip(groups, operands, strict=True)
    ]
    return _sum(reduce(multiply, aligned), list(range(len(result), len(letters))))


def _matmul(x1: Any, x2: Any) -> Call:
    if _rank(x2) == 1:
        return _sum(multiply(x1, x2), -1)
    return tf("linalg.matmul", x1, b=x2)


def _hard_sigmoid(x: Any) -> Call:
    return divide(tf("nn.relu6", add(x, 3.0)), 6.0)


def _binary_crossentropy(target: Any, output: Any, from_logits: bool = False) -> Call:
    if from_logits:
        return subtract(tf("math.softplus", output), multiply(output, target))
    safe = _clip(output, keras.backend.epsilon(), 1 - keras.backend.epsilon())
    wrong = multiply(subtract(1.0, target), log(subtract(1.0, safe)))
    return tf("math.negative", add(multiply(target, log(safe)), wrong))


def _extreme(name: str) -> Callable[..., Call]:
    def lowered(x: Any, axis: int, keepdims: bool = False) -> Call:
        found = tf(f"math.{name}", x, axis=axis, output_type="int32")
        return tf("expand_dims", found, axis=axis) if keepdims else found

    return lowered


def _reduction(name: str) -> Callable[..., Call]:
    return lambda x, axis=None, keepdims=False: tf(name, x, axis=axis, keepdims=keepdims)


def _unary(name: str) -> Callable[..., Call]:
    return lambda x: tf(name, x)


def _binary(name: str) -> Callable[..., Call]:
    return lambda x1, x2: tf(name, x1, y=x2)


_LOWERINGS: dict[str, Callable[..., Call]] = {
    **{ours: _unary(name) for name, ours in UNARY.items()},
    **{ours: _binary(name) for name, ours in BINARY.items()},
    **{ours: _reduction(name) for name, ours in REDUCTIONS.items()},
    "arctan2": lambda x1, x2: tf("math.atan2", x1, x=x2),
    "argmax": _extreme("argmax"),
    "argmin": _extreme("argmin"),
    "argsort": lambda x, axis=-1: tf("argsort", x, axis=axis, stable=True),
    "binary_crossentropy": _binary_crossentropy,
    "broadcast_to": lambda x, shape: tf("broadcast_to", x, shape=[int(size) for size in shape]),
    "cast": lambda x, dtype: tf("cast", x, dtype=dtype),
    "clip": _clip,
    "concatenate": lambda xs, axis=0: tf("concat", xs, axis=axis),
    "copy": _unary("identity"),
    "cumprod": lambda x, axis: tf("math.cumprod", x, axis=axis),
    "cumsum": lambda x, axis: tf("math.cumsum", x, axis=axis),
    "diff": lambda a, axis=-1: subtract(
        *(_get_item(a, _along(a, axis, s)) for s in (slice(1, None), slice(-1)))
    ),
    "dot": lambda x1, x2: tf("tensordot", x1, b=x2, axes=[[-1], [max(0, _rank(x2) - 2)]]),
    "einsum": _einsum,
    "expand_dims": lambda x, axis: tf("expand_dims", x, axis=int(axis)),
    "flip": lambda x, axis: tf("reverse", x, axis=_listed(axis)),
    "full_like": lambda x, fill_value: add(tf("zeros_like", x), fill_value),
    "gelu": lambda x, approximate=True: tf("nn.gelu", x, approximate=approximate),
    "get_item": _get_item,
    "hard_sigmoid": _hard_sigmoid,
    "hard_silu": lambda x: multiply(x, _hard_sigmoid(x)),
    "leaky_relu": lambda x, negative_slope=0.2: tf("nn.leaky_relu", x, alpha=negative_slope),
    "log10": lambda x: divide(log(x), math.log(10)),
    "log2": lambda x: divide(log(x), math.log(2)),
    "log_softmax": lambda x, axis=-1: tf("nn.log_softmax", x, axis=int(axis)),
    "logaddexp": lambda x1, x2: add(x1, tf("math.softplus", subtract(x2, x1))),
    "matmul": _matmul,
    "mish": lambda x: multiply(x, tf("math.tanh", tf("math.softplus", x))),
    "moveaxis": _moveaxis,
    "norm": _norm,
    "normalize": _normalize,
    "one_hot": lambda x, num_classes, axis=-1, dtype="float32": tf(
        "one_hot", _cast(x, "int32"), depth=num_classes, axis=axis, dtype=dtype
    ),
    "ones_like": lambda x, dtype=None: tf("ones_like", x, dtype=dtype),
    "pad": lambda x, pad_width, mode="constant", constant_values=0: tf(
        "pad", x, paddings=list(pad_width), mode=mode.upper(), constant_values=constant_values
    ),
    "repeat": lambda x, repeats, axis: tf("repeat", x, repeats=repeats, axis=axis),
    "reshape": lambda x, newshape: tf("reshape", x, shape=_listed(newshape)),
    "roll": lambda x, shift, axis: tf("roll", x, shift=shift, axis=axis),
    "softmax": lambda x, axis=-1: tf("nn.softmax", x, axis=int(axis)),
    "sort": lambda x, axis=-1: tf("sort", x, axis=int(axis)),
    "split": _split,
    "squeeze": lambda x, axis=None: tf("squeeze", x, axis=axis),
    "stack": lambda x, axis=0: tf("stack", x, axis=axis),
    "swapaxes": lambda x, axis1, axis2: _moveaxis(x, [axis1, axis2], [axis2, axis1]),
    "stop_gradient": lambda variable: tf("stop_gradient", variable),
    "take": _take,
    "tensordot": lambda x1, x2, axes=2: tf("tensordot", x1, b=x2, axes=axes),
    "tile": _tile,
    "transpose": lambda x, axes=None: tf("transpose", x, perm=axes and [a % len(axes) for a in axes]),
    "true_divide": _binary("math.truediv"),
    "unstack": lambda x, num=None, axis=0: tf("unstack", x, num=num, axis=axis),
    "where": lambda condition, x1, x2: tf("where", _cast(condition, "bool"), x=x1, y=x2),
    "zeros_like": lambda x, dtype=None: tf("zeros_like", x, dtype=dtype),
}


def _along(x: Any, axis: int, part: slice) -> list[slice]:
    return [slice(None)] * (axis % _rank(x)) + [part]


# Activations that Keras 2 has only as operations.
ACTIVATIONS = {
    name: _LOWERINGS[name]
    for name in ("hard_sigmoid", "hard_silu", "leaky_relu", "log_softmax", "mish", "relu6")
}
