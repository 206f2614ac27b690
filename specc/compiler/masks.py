"""Masks across what Keras drops them at: bare operations, and the edges of a nested model."""

import inspect
from typing import Any

import keras

from specc.diagnostics import error
from specc.expr.functions import ALONG_AXIS, ELEMENTWISE

_KEEP_SHAPE = ELEMENTWISE | {"zeros_like", "ones_like", "full_like", "normal", "uniform"}
_NEW_AXIS = ("expand_dims", "stack")
_HIDDEN = "hidden_mask"


def mask_of(tensor: Any) -> Any:
    return getattr(tensor, "_keras_mask", None) if isinstance(tensor, keras.KerasTensor) else None


def hide_mask(tensor: Any, shape: tuple[int | None, ...]) -> None:
    """Note that `tensor` will have a mask when the model runs, though this graph cannot name it."""
    tensor._keras_mask = keras.Input(batch_shape=shape, dtype="bool", name=_HIDDEN)


def require_visible(mask: Any) -> Any:
    if any(source.name == _HIDDEN for source in keras.utils.get_source_inputs(mask)):
        advice = "a mask cannot cross the edge of a shared model into a Lambda: keep the Lambda and the layer"
        advice += " that makes the mask on one side, or write `unmasked(x)`"
        raise error("mask-lost", "this would drop the mask of what comes in", None, advice)
    return mask


def with_mask(tensor: Any, mask: Any, name: str) -> Any:
    """`tensor`, carrying `mask`. A nested model is the one stock identity that takes a mask as an argument."""
    inner = keras.Input(batch_shape=tensor.shape, dtype=tensor.dtype, name=f"{name}.input")
    identity = keras.layers.Identity(name=f"{name}.output", dtype="float32")
    result = keras.Model(inner, identity(inner), name=name, dtype="float32")(tensor, mask=mask)
    result._keras_mask = mask
    return result


def mask_after(name: str, operands: tuple[Any, ...], keywords: dict[str, Any], result: Any) -> Any:
    """The mask that the result of a function has. Raises where padding would be taken for data."""
    masked = [leaf for leaf in keras.tree.flatten([operands, keywords]) if mask_of(leaf) is not None]
    if not masked:
        return None
    masks = list({id(mask_of(leaf)): mask_of(leaf) for leaf in masked}.values())
    steps = len(masks[0].shape)
    if name == "get_item" and isinstance(operands[1], list) and len(masked[0].shape) > steps:
        return _mask_of_item(masks[0], operands[1], len(masked[0].shape))
    same_steps = tuple(result.shape[:steps]) == tuple(masks[0].shape)
    if not same_steps or not _leaves_steps_alone(name, operands, keywords, masked[0], steps):
        raise _mixes_padding(name)
    for other in masks[1:]:
        masks[0] = keras.ops.logical_and(masks[0], other)
    return masks[0]


def _leaves_steps_alone(
    name: str, operands: tuple[Any, ...], keywords: dict[str, Any], tensor: Any, steps: int
) -> bool:
    if name in _KEEP_SHAPE or name == "reshape":
        return True
    if name in ("matmul", "dot"):
        return operands[0] is tensor and mask_of(operands[1]) is None and len(tensor.shape) > steps
    if name not in ALONG_AXIS:
        return False
    bound = inspect.signature(getattr(keras.ops, name)).bind(*operands, **keywords)
    bound.apply_defaults()
    rank = len(tensor.shape) + (name in _NEW_AXIS)
    return all(
        axis is not None and axis % rank >= steps for axis in keras.tree.flatten(bound.arguments["axis"])
    )


def _mask_of_item(mask: Any, index: list[Any], rank: int) -> Any:
    steps, whole = len(mask.shape), slice(None)
    if ... in index:
        place = index.index(...)
        filled = rank - sum(item is not None for item in index) + 1
        index = [*index[:place], *[whole] * filled, *index[place + 1 :]]
    leading = (*index, *[whole] * steps)[:steps]
    if all(item == whole for item in leading):
        return mask
    if all(isinstance(item, slice) for item in leading):
        return mask[leading]
    if leading[0] == whole and all(item == 0 for item in leading[1:]):
        return None  # padding comes last, so the first step is data
    raise _mixes_padding("[...]")


def _mixes_padding(name: str) -> Exception:
    advice = (
        "use a layer that heeds masks, such as `GlobalAveragePooling1D`; or weigh the steps by `mask(x)`;"
    )
    advice += " or write `unmasked(x)` if padding is meant to count"
    return error("mask-lost", f"`{name}` would take masked steps for data", None, advice)
