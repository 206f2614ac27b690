"""A Lambda layer, lowered to stock Keras operations and layers."""

import math
from collections.abc import Mapping
from functools import partial
from itertools import count
from typing import Any

import keras

from specc.compiler.code import Code
from specc.compiler.expressions import OPERATIONS, apply_expression
from specc.compiler.kinds import instantiate
from specc.compiler.masks import mask_after, mask_of, require_visible, with_mask
from specc.diagnostics import SpeccError, error
from specc.expr import Expression, Function
from specc.spec import Kind

_HALF = ("float16", "bfloat16")


class Lowering:
    def __init__(self, kind: Kind, name: str, code: Code, allocate: bool) -> None:
        self.layers: list[keras.Layer] = []  # those that hold its weights
        self._kind, self._name, self._code, self._allocate = kind, name, code, allocate
        self._expression: Expression = kind.arguments["expr"]
        self._numbers = count()

    def __call__(self, names: Mapping[str, Any]) -> Any:
        """`names` are the tensors that the expression reads. Gives one tensor or a list."""
        scope = keras.tree.map_structure(self._in_float32, dict(names))
        tensors = keras.tree.flatten(scope)
        if not tensors:
            advice = "write `x` for what comes in, or name an earlier layer"
            raise error("expression", "this expression reads no layer", self._kind.at("expr"), advice)
        for name, weight in self._kind.arguments.get("weights", {}).items():
            scope[name] = self._weight(name, weight, tensors[0])
        table = {**OPERATIONS, "normal": self._normal, "uniform": self._uniform}
        functions: dict[str, Function] = {
            name: partial(self._call, name, function) for name, function in table.items()
        }
        functions |= {"mask": self._mask, "unmasked": self._unmasked, "shape": OPERATIONS["shape"]}
        result = apply_expression(self._expression, scope, functions)
        batch = tensors[0].shape[0]
        if isinstance(result, list | tuple) and result:
            return [self._finish(each, f"{self._name}.{index}", batch) for index, each in enumerate(result)]
        return self._finish(result, self._name, batch)

    def _call(self, name: str, function: Function, *operands: Any, **keywords: Any) -> Any:
        result = function(*operands, **keywords)
        given = {id(leaf) for leaf in keras.tree.flatten([operands, keywords])}
        for tensor in keras.tree.flatten(result):
            if isinstance(tensor, keras.KerasTensor) and id(tensor) not in given:
                self._named(tensor)._keras_mask = self._mask_after(name, operands, keywords, tensor)
        return result

    def _mask_after(self, name: str, operands: tuple[Any, ...], keywords: dict[str, Any], result: Any) -> Any:
        try:
            return mask_after(name, operands, keywords, result)
        except SpeccError:
            if self._expression.calls("mask"):  # the author is dealing with it
                return None
            raise

    def _named(self, tensor: Any) -> Any:
        """Keras would call a sum `add`, which may be the name of a layer."""
        operation = tensor._keras_history.operation
        operation.name = f"{self._name}.op{next(self._numbers)}"
        return tensor

    def _in_float32(self, tensor: Any) -> Any:
        """Under mixed precision, the `1e-7` of an expression would be lost."""
        if tensor.dtype not in _HALF:
            return tensor
        cast = self._named(keras.ops.cast(tensor, "float32"))
        cast._keras_mask = mask_of(tensor)
        return cast

    def _finish(self, result: Any, name: str, batch: int | None) -> Any:
        position = self._kind.at("expr")
        if not isinstance(result, keras.KerasTensor):
            advice = "make it depend on `x` or an earlier layer, as in `ones_like(x) * 2`"
            raise error("expression", "this expression gives a constant", position, advice)
        if not result.shape or result.shape[0] != batch:
            message = f"this expression gives the shape {tuple(result.shape)}, which has lost the batch axis"
            raise error(
                "shape", message, position, "axis 0 counts the rows: reduce with `axis=-1`, index `x[:, 0]`"
            )
        mask = mask_of(result)
        if result.dtype == "bool":
            result = self._named(keras.ops.cast(result, "float32"))
        if mask is None:
            return keras.layers.Identity(name=name, dtype="float32")(result)
        try:
            return with_mask(result, require_visible(mask), name)
        except SpeccError as failure:
            found = failure.diagnostics[0]
            raise error(found.code, found.message, position, found.help) from None

    def _weight(self, name: str, weight: Any, anchor: Any) -> Any:
        """A model has weights only inside layers, so this is a Dense layer's kernel times one."""
        shape, initializer = (), keras.initializers.Constant(weight) if not isinstance(weight, dict) else None
        if initializer is None:
            shape = tuple(weight.get("shape", ()))
            default = Kind("GlorotUniform" if len(shape) > 1 else "Zeros")
            initializer = instantiate("initializer", weight.get("initializer") or default, self._code)
        one = self._named(keras.ops.sum(self._named(anchor[:1, ...])))
        one = self._named(keras.ops.reshape(self._named(keras.ops.ones_like(one, dtype="float32")), (1, 1)))
        layer = keras.layers.Dense(
            math.prod(shape),
            use_bias=False,
            kernel_initializer="zeros" if shape else initializer,  # an export shows a number's first value
            name=f"{self._name}.{name}",
            dtype="float32",
        )
        flat = layer(one)
        if self._allocate:  # an initializer must see the weight's own shape
            layer.kernel.assign(keras.ops.reshape(initializer(shape, "float32"), (1, -1)))
        self.layers.append(layer)
        return self._named(keras.ops.reshape(flat, shape))

    def _normal(self, mean: Any = 0.0, stddev: Any = 1.0, like: Any = None) -> Any:
        like = next((each for each in (like, mean, stddev) if isinstance(each, keras.KerasTensor)), None)
        if like is None:
            raise error(
                "expression", "a sample needs a shape", None, "give it `like=`, as in `normal(like=x)`"
            )
        # `keras.random` would give the same numbers at every step, or fail.
        zeros = self._named(keras.ops.zeros_like(like, dtype="float32"))
        sample = self._named(keras.layers.GaussianNoise(1.0, dtype="float32")(zeros, training=True))
        return self._scaled(sample, mean, stddev)

    def _uniform(self, low: Any = 0.0, high: Any = 1.0, like: Any = None) -> Any:
        like = next((each for each in (like, low, high) if isinstance(each, keras.KerasTensor)), None)
        # The normal distribution's own CDF makes its samples uniform.
        signed = self._named(keras.ops.erf(self._normal(stddev=math.sqrt(0.5), like=like)))
        width = high - low
        width = self._named(width) if isinstance(width, keras.KerasTensor) else width
        return self._scaled(self._scaled(signed, 0.5, 0.5), low, width)

    def _scaled(self, tensor: Any, offset: Any, factor: Any) -> Any:
        if not isinstance(factor, int | float) or factor != 1:
            tensor = self._named(keras.ops.multiply(tensor, factor))
        if not isinstance(offset, int | float) or offset != 0:
            tensor = self._named(keras.ops.add(tensor, offset))
        return tensor

    def _mask(self, x: Any) -> Any:
        if (mask := mask_of(x)) is None:
            advice = "set `mask_zero: true` on the Embedding, or add a `Masking` layer"
            raise error("expression", "this tensor has no mask", None, advice)
        return self._named(keras.ops.cast(require_visible(mask), "float32"))

    def _unmasked(self, x: Any) -> Any:
        return self._named(keras.ops.multiply(x, 1))  # a mask belongs to a tensor, so it takes a new one
