"""Terms over `keras.ops`: making them, reading them from Keras 3's operation nodes, and running them."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import keras
import numpy as np

from specc.interop.graphs import Tensor, Term

# The rest of `keras.ops` is pure arithmetic; these take functions.
_CONTROL_FLOW = {
    "associative_scan", "cond", "custom_gradient", "fori_loop", "map", "scan", "switch", "vectorize",
    "vectorized_map", "while_loop",
}  # fmt: skip
_FUNCTIONS = {
    prefix + name: function
    for prefix, module in (("image.", keras.ops.image), ("", keras.ops))
    for name, function in vars(module).items()
    if inspect.isfunction(function) and name not in _CONTROL_FLOW
}
_OPERANDS = ("x", "x1", "x2", "x_min", "x_max", "condition", "indices")
_BY_CLASS_NAME = {name.rpartition(".")[2].replace("_", ""): name for name in _FUNCTIONS}


class _Maker:
    def __getattr__(self, function: str) -> Callable[..., Term]:
        def make(*positional: Any, **named: Any) -> Term:
            parameters = signature(function).parameters
            given = signature(function).bind(*positional, **named).arguments
            return Term(function, {k: v for k, v in given.items() if not _same(v, parameters[k].default)})

        return make


op = _Maker()  # `op.sum(x, axis=1)` is the term for `keras.ops.sum(x, axis=1)`


@cache
def signature(function: str) -> inspect.Signature:
    return inspect.signature(_FUNCTIONS[function])


def keras3_term(
    kind: str, config: dict[str, Any], positional: list[Any], named: dict[str, Any]
) -> Term | None:
    """An operation node, whose arguments are split between its config and its call; None if it is unknown."""
    function = _BY_CLASS_NAME.get(kind.lower())
    cls: Any = function and getattr(inspect.getmodule(_FUNCTIONS[function]), kind, None)
    if not function or not hasattr(cls, "call"):
        return None
    if function == "einsum":
        return op.einsum(config["subscripts"], *positional)
    own = list(inspect.signature(cls.call).parameters)[1:]
    wanted = signature(function).parameters
    settings = {key: value for key, value in config.items() if key in wanted}
    called = dict(zip(own, positional, strict=False)) | named
    if not set(called) <= set(wanted):  # the class has its own names for the function's first arguments
        return getattr(op, function)(*called.values(), **settings)
    return getattr(op, function)(**settings, **called)


def evaluate(value: Any, tensor: Callable[[Tensor], Any]) -> Any:
    """`value`, with each tensor looked up and each term run."""
    if isinstance(value, Tensor):
        return tensor(value)
    if isinstance(value, dict):
        return {key: evaluate(item, tensor) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [evaluate(item, tensor) for item in value]
    if not isinstance(value, Term):
        return value
    arguments = evaluate(value.arguments, tensor)
    if value.function == "get_item":
        key = arguments["key"]
        return arguments["x"][tuple(key) if isinstance(key, list) else key]
    if value.function == "einsum":
        return keras.ops.einsum(arguments["subscripts"], *arguments["operands"])
    if value.function == "reshape":  # a symbolic tensor's free size is None
        arguments["newshape"] = tuple(-1 if size is None else int(size) for size in arguments["newshape"])
    constants = {key: _array(arguments[key]) for key in _OPERANDS if isinstance(arguments.get(key), list)}
    return _FUNCTIONS[value.function](**arguments | constants)


def _array(values: list[Any]) -> Any:
    """Keras takes a constant as an array, and a list as several tensors."""
    if not all(isinstance(leaf, int | float) for leaf in keras.tree.flatten(values)):
        return values
    array = np.array(values)
    return array.astype({"i": "int32", "f": "float32"}.get(array.dtype.kind, array.dtype))


def _same(value: Any, default: Any) -> bool:
    return isinstance(value, bool | int | float | str | None) and value == default
