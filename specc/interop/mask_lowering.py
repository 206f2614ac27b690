"""Keras 2 hands masks on by other rules, so each layer is told which is its own, or that it has none."""

from dataclasses import replace
from typing import Any

from specc.interop.graphs import Call, Graph, Term, tensors
from specc.interop.masks import HIDDEN, Masks, is_of, skips_steps
from specc.interop.tf_lowering import ACTIVATIONS, NeedsKeras3, tf


def with_masks_given(graph: Graph, nested: bool) -> Graph:
    given = [HIDDEN if nested else None] * len(tensors(graph.inputs))
    old, today = Masks.over(graph, 2, given), Masks.over(graph, 3, given)
    # TensorFlow 2.5 loses a mask at these, though a later Keras 2 or the layer as it stands would not.
    unsure = any(
        is_of(layer, "MultiHeadAttention") or getattr(layer, "arguments", {}).get("activation") in ACTIVATIONS
        for layer in graph.layers
    )
    nodes = dict(graph.nodes)
    for name, call in graph.nodes.items():
        if isinstance(call, Call) and "mask" not in call.arguments:
            added = _attention_masks(name, call, today)
            mask = today.implied(call)
            if skips_steps(call) and mask != HIDDEN and (unsure or mask != old.implied(call)):
                added = {"mask": _lowered(mask)}
            nodes[name] = replace(call, arguments={**call.arguments, **added})
    return replace(graph, nodes=nodes, sequential=graph.sequential and nodes == graph.nodes)


def _attention_masks(name: str, call: Call, masks: Masks) -> dict[str, Any]:
    layer: Any = call.layer
    if not is_of(layer, r"\w*Attention|Softmax"):
        return {}
    found = [masks.of(tensor, call) for tensor in tensors(call)]
    if not any(found):
        return {} if layer.kind == "MultiHeadAttention" else {"mask": None}
    # With dropout, Keras 3 computes attention in a way that gives other values at the masked steps.
    plain = layer.kind == "MultiHeadAttention" and not layer.arguments.get("dropout")
    if not plain or HIDDEN in found or len(call.inputs.shape) != 3 or set(call.arguments) - {"value", "key"}:
        raise NeedsKeras3(name, f"Keras 3's masking in `{layer.kind}`")
    return {"attention_mask": _lowered(masks.of_attention(call))}


def _lowered(mask: Any) -> Any:
    if not isinstance(mask, Term):
        return mask
    first, second = map(_lowered, mask.arguments.values())
    if mask.function in ("any", "expand_dims"):
        return tf({"any": "math.reduce_any"}.get(mask.function, mask.function), first, axis=second)
    return tf(f"math.{mask.function}", first, y=second)
