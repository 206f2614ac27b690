"""Before Keras 3, `hard_sigmoid` was clip(x / 5 + 1/2). Today's gives the same for 1.2 times the input."""

import re
from dataclasses import replace
from typing import Any

from specc.interop.graphs import Call, Component, Layer, Node, Tensor, replaced, unused_name

RATIO = 6 / 5
ENDS_IN_ACTIVATION = re.compile(r"Activation|\w*Dense|\w*Conv\dD\w*")


def has_hard_sigmoid(layer: Layer) -> bool:
    """As its main activation. On the gates of a recurrent layer the weights make up for the change."""
    return (
        isinstance(layer, Component) and layer.stock and layer.arguments.get("activation") == "hard_sigmoid"
    )


def with_old_slope(layer: Layer, done: dict[Layer, Layer], rescaled: set[Layer]) -> Any:
    """A model in which a Rescaling comes before each such activation. Those are added to `rescaled`."""
    if isinstance(layer, Component) or layer in done:
        return done.get(layer, layer)
    nodes: dict[str, Node] = {}
    ends: dict[str, str] = {}

    def moved(tensor: Tensor) -> Tensor:
        return replace(tensor, node=ends.get(tensor.node, tensor.node))

    added: list[Layer] = []
    for name, old in layer.nodes.items():
        node = nodes[name] = replaced(old, moved)
        if not isinstance(node, Call):
            continue
        own: Any = node.layer
        if has_hard_sigmoid(own) and ENDS_IN_ACTIVATION.fullmatch(own.kind):
            done.setdefault(own, replace(own, arguments={**own.arguments, "activation": "linear"}))
            for kind, arguments in (
                ("Rescaling", {"scale": RATIO}),
                ("Activation", {"activation": "hard_sigmoid"}),
            ):
                key = unused_name(kind.lower(), {*layer.nodes, *nodes})
                added.append(Component("layer", kind, arguments, key))
                nodes[key], ends[name] = Call(added[-1], moved(Tensor(name))), key
        nodes[name] = replace(node, layer=with_old_slope(own, done, rescaled))
    rescaled.update(added)
    layers = (*(done.get(inner, inner) for inner in layer.layers), *added)
    if layer.sequential:
        layers = tuple(dict.fromkeys(node.layer for node in nodes.values() if isinstance(node, Call)))
    done[layer] = replace(layer, nodes=nodes, outputs=replaced(layer.outputs, moved), layers=layers)
    return done[layer]
