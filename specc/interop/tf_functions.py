"""Keras 2's operation nodes (`TFOpLambda` and the older `TensorFlowOpLayer`) as terms over `keras.ops`."""

import base64
import re
from collections.abc import Callable
from typing import Any

from specc.interop.graphs import Term
from specc.interop.terms import op

TF_LAYERS = ("TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer")

# TensorFlow's name under `tf.`, and that of the function in `keras.ops` which does the same.
UNARY = {
    "math.abs": "absolute", "math.acos": "arccos", "math.acosh": "arccosh", "math.asin": "arcsin",
    "math.asinh": "arcsinh", "math.atan": "arctan", "math.atanh": "arctanh", "math.is_finite": "isfinite",
    "math.is_inf": "isinf", "math.is_nan": "isnan", "nn.elu": "elu", "nn.relu": "relu", "nn.relu6": "relu6",
    "nn.selu": "selu", "nn.silu": "silu", "nn.softsign": "softsign", "ones_like": "ones_like",
    "zeros_like": "zeros_like", "stop_gradient": "stop_gradient",
} | {
    f"math.{name}": name
    for name in (
        "ceil", "cos", "cosh", "erf", "erfinv", "exp", "expm1", "floor", "log", "log1p", "log_sigmoid",
        "logical_not", "negative", "reciprocal", "round", "rsqrt", "sigmoid", "sign", "sin", "sinh",
        "softplus", "sqrt", "square", "tan", "tanh",
    )
}  # fmt: skip
BINARY = {
    "math.truediv": "divide", "math.floordiv": "floor_divide", "math.floormod": "mod", "math.pow": "power",
} | {
    f"math.{name}": name
    for name in (
        "add", "divide_no_nan", "equal", "greater", "greater_equal", "less", "less_equal", "logical_and",
        "logical_or", "logical_xor", "maximum", "minimum", "multiply", "not_equal", "subtract",
    )
}  # fmt: skip
REDUCTIONS = {"math.reduce_variance": "var"} | {
    f"math.reduce_{name}": name
    for name in ("all", "any", "logsumexp", "max", "mean", "min", "prod", "std", "sum")
}


def tf_term(kind: str, config: dict[str, Any], positional: list[Any], named: dict[str, Any]) -> Term | None:
    """None where the function, or the way it is called, has no counterpart."""
    try:
        if kind == "TensorFlowOpLayer":
            return _from_node(config["node_def"], config.get("constants") or {}, positional[0])
        # None and False are the defaults of all that these functions may leave out.
        arguments = {k: v for k, v in named.items() if k != "name" and v is not None and v is not False}
        return _FUNCTIONS[_plain_name(config["function"])](*positional, **arguments)
    except KeyError, TypeError:
        return None


def _plain_name(function: str) -> str:
    """The same for `math.real_div`, `compat.v1.realdiv` and the graph operation `RealDiv`."""
    return re.sub(r"V\d$|_v\d$|_", "", function.rpartition(".")[2]).lower()


def _reduction(name: str) -> Callable[..., Term]:
    def reduce(x: Any, axis: Any = None, keepdims: bool = False) -> Term:
        return getattr(op, name)(x, axis=_only(axis), keepdims=keepdims)

    return reduce


def _only(axes: Any) -> Any:
    return axes[0] if isinstance(axes, list) and len(axes) == 1 else axes


def _matmul(a: Any, b: Any, transpose_a: bool = False, transpose_b: bool = False) -> Term:
    return op.matmul(
        op.swapaxes(a, -1, -2) if transpose_a else a, op.swapaxes(b, -1, -2) if transpose_b else b
    )


def _pad(x: Any, paddings: Any, mode: str = "constant", constant_values: Any = 0) -> Term:
    return op.pad(x, paddings, mode.lower(), constant_values or None)


def _l2_normalize(x: Any, axis: Any = None, epsilon: float = 1e-12) -> Term:
    return op.multiply(x, op.rsqrt(op.maximum(op.sum(op.square(x), axis, True), epsilon)))


def _norm(x: Any, ord: Any = "euclidean", axis: Any = None, keepdims: bool = False) -> Term:
    if ord == 1:
        return op.sum(op.absolute(x), axis, keepdims)
    return {"euclidean": op.sqrt, 2: op.sqrt}[ord](op.sum(op.square(x), axis, keepdims))


def _sum_of(terms: list[Any]) -> Term:
    return op.add(terms[0] if len(terms) == 2 else _sum_of(terms[:-1]), terms[-1])


def _resize(x: Any, size: Any, method: str = "bilinear", antialias: bool = False) -> Term:
    return getattr(op, "image.resize")(x, size, method, antialias)


_WRITTEN_OUT: dict[str, Callable[..., Term]] = {
    "add_n": _sum_of,
    "argmax": lambda x, axis=0, output_type="int64": op.argmax(x, axis),
    "argmin": lambda x, axis=0, output_type="int64": op.argmin(x, axis),
    "argsort": lambda x, axis=-1, stable=False: op.argsort(x, axis),
    "atan2": lambda y, x: op.arctan2(y, x),
    "bias_add": lambda x, bias, data_format="NHWC": {"NHWC": op.add}[data_format](x, bias),
    "broadcast_to": lambda x, shape: op.broadcast_to(x, shape),
    "cast": lambda x, dtype: op.cast(x, dtype),
    "clip_by_value": lambda x, clip_value_min, clip_value_max: op.clip(x, clip_value_min, clip_value_max),
    "concat": lambda values, axis: op.concatenate(values, axis),
    "convert_to_tensor": lambda x, dtype=None: op.cast(x, dtype) if dtype else op.copy(x),
    "cumprod": lambda x, axis=0: op.cumprod(x, axis),
    "cumsum": lambda x, axis=0: op.cumsum(x, axis),
    "divide": lambda x, y: op.divide(x, y),
    "einsum": lambda equation, inputs: op.einsum(equation, *inputs),
    "eq": lambda x, other: op.equal(x, other),
    "expand_dims": lambda x, axis: op.expand_dims(x, axis),
    "gather": lambda x, indices, axis=0: op.take(x, indices, axis),
    "gelu": lambda x, approximate=False: op.gelu(x, approximate),
    "getitem": lambda x, slice_spec: op.get_item(x, slice_spec),
    "identity": lambda x: op.copy(x),
    "l2_normalize": _l2_normalize,
    "leaky_relu": lambda x, alpha=0.2: op.leaky_relu(x, alpha),
    "log_softmax": lambda x, axis=-1: op.log_softmax(x, axis),
    "matmul": _matmul,
    "ne": lambda x, other: op.not_equal(x, other),
    "norm": _norm,
    "one_hot": lambda x, depth, axis=-1, dtype=None: op.one_hot(x, depth, axis, dtype),
    "pad": _pad,
    "realdiv": lambda x, y: op.divide(x, y),
    "repeat": lambda x, repeats, axis=None: op.repeat(x, repeats, axis),
    "reshape": lambda x, shape: op.reshape(x, shape),
    "resize": _resize,
    "reverse": lambda x, axis: op.flip(x, _only(axis)),
    "roll": lambda x, shift, axis: op.roll(x, shift, axis),
    "shape": lambda x, out_type="int32": op.shape(x),
    "softmax": lambda x, axis=-1: op.softmax(x, axis),
    "sort": lambda x, axis=-1: op.sort(x, axis),
    "split": lambda x, num_or_size_splits, axis=0: op.split(x, _cuts(num_or_size_splits), axis),
    "squared_difference": lambda x, y: op.square(op.subtract(x, y)),
    "squeeze": lambda x, axis=None: op.squeeze(x, _only(axis) if axis != [] else None),
    "stack": lambda values, axis=0: op.stack(values, axis),
    "swish": lambda x: op.silu(x),
    "tensordot": lambda a, b, axes: op.tensordot(a, b, axes),
    "tile": lambda x, multiples: op.tile(x, multiples),
    "transpose": lambda x, perm=None: op.transpose(x, perm),
    "unstack": lambda x, axis=0, num=None: op.unstack(x, num, axis),
    "where": lambda condition, x, y: op.where(condition, x, y),
}


def _cuts(sizes: Any) -> Any:
    """TensorFlow takes the sizes of the pieces, and Keras the places between them."""
    if not isinstance(sizes, list):
        return sizes
    return [sum(sizes[:end]) if -1 not in sizes[:end] else -sum(sizes[end:]) for end in range(1, len(sizes))]


def _binary(name: str) -> Callable[..., Term]:
    return lambda x, y: getattr(op, name)(x, y)


_FUNCTIONS = {
    _plain_name(name): function
    for name, function in (
        {name: getattr(op, ours) for name, ours in UNARY.items()}
        | {name: _binary(ours) for name, ours in BINARY.items()}
        | {name: _reduction(ours) for name, ours in REDUCTIONS.items()}
        | _WRITTEN_OUT
    ).items()
}


def _strided_slice(x: Any, begin: Any, end: Any, strides: Any, **masks: int) -> Term:
    def part(axis: int) -> Any:
        on = {name.removesuffix("_mask") for name, bits in masks.items() if bits >> axis & 1}
        if on & {"ellipsis", "new_axis", "shrink_axis"}:
            return ... if "ellipsis" in on else None if "new_axis" in on else begin[axis]
        step = None if strides[axis] == 1 else strides[axis]
        return slice(None if "begin" in on else begin[axis], None if "end" in on else end[axis], step)

    return op.get_item(x, [part(axis) for axis in range(len(begin))])


# Graph operations whose names or arguments are not those of a function above.
_NODES: dict[str, Callable[..., Term]] = {
    "batchmatmul": lambda a, b, adj_x=False, adj_y=False: _matmul(a, b, adj_x, adj_y),
    "concat": lambda *parts: op.concatenate(list(parts[:-1]), parts[-1]),
    "addn": lambda *parts: _sum_of(list(parts)),
    "cast": lambda x, DstT: op.cast(x, DstT),
    "einsum": lambda *operands, equation: op.einsum(equation, *operands),
    "mirrorpad": _pad,
    "pack": lambda *parts, axis=0: op.stack(list(parts), axis),
    "resizebilinear": lambda x, size, half_pixel_centers: {True: _resize}[half_pixel_centers](x, size),
    "select": op.where,
    "split": lambda axis, x, num_split: op.split(x, num_split, axis),
    "splitv": lambda x, sizes, axis, num_split: op.split(x, _cuts(sizes), axis),
    "squeeze": lambda x, squeeze_dims=None: _FUNCTIONS["squeeze"](x, squeeze_dims),
    "stridedslice": _strided_slice,
    "unpack": _FUNCTIONS["unstack"],
    "mul": op.multiply,
    "neg": op.negative,
    "sub": op.subtract,
} | {name.partition("_")[2]: _reduction(ours) for name, ours in REDUCTIONS.items()}


def _from_node(node: dict[str, Any], constants: dict[Any, Any], inputs: Any) -> Term:
    arguments = list(inputs) if isinstance(inputs, list) else [inputs]
    for place in sorted(constants, key=int):
        arguments.insert(int(place), constants[place])
    settings = {
        {"keep_dims": "keepdims"}.get(key, key): _attribute(value)
        for key, value in node.get("attr", {}).items()
        if not re.fullmatch(r"N|T\w*|SrcT|Index|_\w+|incompatible_shape_error", key)
    }
    name = _plain_name(node["op"])
    function = _NODES.get(name) or _FUNCTIONS[name]
    return function(*arguments, **{key: value for key, value in settings.items() if value is not False})


def _attribute(value: dict[str, Any]) -> Any:
    """An attribute as protobuf's JSON has it: `{i: "2"}`, `{s: BASE64}`, `{type: DT_FLOAT}`."""
    ((form, content),) = value.items()
    if form == "list":
        return [int(item) for item in content.get("i", [])]
    if form == "type":
        name = content.removeprefix("DT_").lower()
        return {"float": "float32", "double": "float64", "half": "float16"}.get(name, name)
    return int(content) if form == "i" else base64.b64decode(content).decode() if form == "s" else content
