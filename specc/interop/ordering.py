"""The order of a Keras 2 model's layers, which is the order in which it loads their weights."""

from collections.abc import Mapping
from typing import Any

from specc.interop.graphs import Call, Layer, Node, in_order, tensors


def keras_order(nodes: Mapping[str, Node], outputs: Any) -> tuple[Layer, ...]:
    """Furthest from the outputs first; of equals, the first that a walk from the outputs meets."""
    calls = {name: node for name, node in in_order(nodes, outputs).items() if isinstance(node, Call)}
    layer_depths: dict[Layer, int] = {}
    node_depths: dict[str, int] = {}
    for name, call in reversed(calls.items()):
        depth = layer_depths[call.layer] = max(node_depths.get(name, 0), layer_depths.get(call.layer, 0))
        for tensor in tensors(call):
            node_depths[tensor.node] = max(depth + 1, node_depths.get(tensor.node, 0))

    met: dict[Layer, None] = {}
    seen: set[str] = set()
    stack = tensors(outputs)[::-1]
    while stack:
        name = stack.pop().node
        if name in calls and name not in seen:
            seen.add(name)
            met.setdefault(calls[name].layer)
            stack += tensors(calls[name])[::-1]
    return tuple(sorted(met, key=lambda layer: -layer_depths[layer]))
