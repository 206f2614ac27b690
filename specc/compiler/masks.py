"""Masks across what Keras drops them at: bare operations, some layers, and the edges of a nested model."""

import inspect
from typing import Any

import keras
from keras.src.layers.merging.base_merge import Merge

from specc.compiler.tracing import upstream
from specc.diagnostics import error
from specc.expr.functions import ALONG_AXIS, ELEMENTWISE

_KEEP_SHAPE = ELEMENTWISE | {"zeros_like", "ones_like", "full_like", "normal", "uniform"}
_NEW_AXIS = ("expand_dims", "stack")
_OVER_STEPS = (keras.layers.RNN, keras.layers.Bidirectional, keras.layers.TimeDistributed)
_HIDDEN = "hidden_mask"


def mask_of(tensor: Any) -> Any:
    return getattr(tensor, "_keras_mask", None) if isinstance(tensor, keras.KerasTensor) else None


def hide_mask(tensor: Any, shape: tuple[int | None, ...]) -> None:
    """Note that `tensor` will have a mask when the model runs, though this graph cannot name it."""
    tensor._keras_mask = keras.Input(batch_shape=shape, dtype="bool", name=_HIDDEN)


def is_visible(mask: Any) -> bool:
    return mask is not None and all(source.name != _HIDDEN for source in upstream(mask))


def require_visible(mask: Any) -> Any:
    if not is_visible(mask):
        advice = "a mask cannot cross the edge of a shared model into a Lambda: keep the Lambda and the layer"
        advice += " that makes the mask on one side, or write `unmasked(x)`"
        raise error("mask-lost", "this would drop the mask of what comes in", None, advice)
    return mask


def with_mask(tensor: Any, mask: Any, name: str) -> Any:
    """`tensor`, carrying `mask`. A nested model is the one stock identity that takes a mask."""
    inner = keras.Input(batch_shape=tensor.shape, dtype=tensor.dtype, name=f"{name}.input")
    identity = keras.layers.Identity(name=f"{name}.output", dtype="float32")
    result = keras.Model(inner, identity(inner), name=name, dtype="float32")(tensor, mask=mask)
    result._keras_mask = mask
    return result


def name_mask_operations(outputs: Any) -> None:
    """Keras calls the operations behind a mask `concatenate` or `any`, which may be the names of layers."""
    for tensor in upstream(outputs):
        operation = tensor._keras_history.operation
        if not isinstance(operation, keras.Layer) and "." not in operation.name:
            operation.name = f"op.{operation.name}"


def call_keeping_masks(layer: keras.Layer, operands: list[Any], keywords: dict[str, Any]) -> Any:
    """Call a layer, and mend the places where Keras loses a mask that the layer is meant to heed."""
    if isinstance(layer, keras.layers.MultiHeadAttention):
        # It wipes the masks off its inputs, which a residual connection reads afterwards. So it gets copies.
        masked = {
            id(each): each for each in keras.tree.flatten([operands, keywords]) if mask_of(each) is not None
        }
        copies = {
            key: keras.layers.Rescaling(1.0, name=f"{layer.name}.copy{index}")(tensor)
            for index, (key, tensor) in enumerate(masked.items())
        }
        operands, keywords = keras.tree.map_structure(
            lambda each: copies.get(id(each), each), (operands, keywords)
        )
    if isinstance(layer, Merge) and not isinstance(layer, keras.layers.Dot):
        return _merged(layer, operands[0], keywords)
    if (
        not isinstance(layer, _OVER_STEPS)
        or "mask" in keywords
        or not is_visible(mask := mask_of(operands[0]))
    ):
        return layer(*operands, **keywords)
    # With an initial state it would get no mask, and it never hands one on.
    outputs = keras.tree.flatten(layer(*operands, **keywords, mask=mask))
    if getattr(layer, "return_sequences", True):
        for index in range(2 if getattr(layer, "merge_mode", "") is None else 1):
            outputs[index] = with_mask(outputs[index], mask, f"{layer.name}.masked{index or ''}")
    return outputs


def _merged(layer: keras.Layer, tensors: list[Any], keywords: dict[str, Any]) -> Any:
    """One input without a mask, such as a position embedding, would undo the masks of the others."""
    output, masks = layer(tensors, **keywords), [mask_of(tensor) for tensor in tensors]
    mask: Any = next((each for each in masks if each is not None), None)
    along_steps = mask is not None and getattr(layer, "axis", -1) % len(output.shape) < len(mask.shape)
    if all(each is not None for each in masks) or not is_visible(mask) or along_steps:
        return output
    return with_mask(output, mask, f"{layer.name}.masked")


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
