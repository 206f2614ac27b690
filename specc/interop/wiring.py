"""Which layer feeds which, as Keras's files write it: a tensor is `[layer, call number, output number]`."""

import re
from dataclasses import replace
from typing import Any

from specc.interop.graphs import Node, Tensor, malformed, replaced, tensors, unused_name

CONSTANT = "_CONSTANT_VALUE"  # Keras 2's name for the layer of what is not a tensor
MODELS = ("Model", "Functional", "Sequential")


def layer_name(name: Any) -> str:
    """Keras 3 forbids the `/` that applications used to have in their names."""
    return re.sub(r"[^\w.-]", "_", str(name))


def unwrapped(value: Any) -> Any:
    """Without the wrappers in which JSON holds tuples, arrays, slices and tensors."""
    if isinstance(value, list | tuple):
        return [unwrapped(item) for item in value]
    if not isinstance(value, dict) or value.get("class_name") in MODELS:
        return value
    kind, config = value.get("class_name"), value.get("config", value)
    if kind == "__keras_tensor__":
        tensor = _tensor(*config["keras_history"])
        return replace(tensor, shape=tuple(config["shape"]), dtype=config["dtype"])
    if kind in ("__tuple__", "TensorShape", "__numpy__", "__tensor__", "__bytes__"):
        return unwrapped(value["items"] if "items" in value else config["value"])
    if kind == "__ellipsis__":
        return ...
    if kind == "__slice__" or set(value) == {"start", "stop", "step"}:
        return slice(*(unwrapped(config[part]) for part in ("start", "stop", "step")))
    return {key: unwrapped(item) for key, item in value.items()}


def call_arguments(node: Any) -> tuple[list[Any], dict[str, Any]]:
    """One of a layer's `inbound_nodes`, as positional and named arguments."""
    node = unwrapped(node)
    if isinstance(node, dict) and set(node) == {"args", "kwargs"}:
        return node["args"], node["kwargs"]
    first = node
    while not _is_reference(first):  # Keras 2 repeats the named arguments beside each input
        first = next(iter(first.values())) if isinstance(first, dict) else list.__getitem__(first, 0)
    return [_references(node)], _references(first[3] or {}) if len(first) == 4 else {}


def connect(
    calls: dict[str, list[Node]], config: dict[str, Any], entries: dict[str, Any]
) -> tuple[dict[str, Node], Any, Any]:
    """Give each call of each layer a name of its own. Returns the nodes, the inputs and the outputs."""
    inputs, outputs = (_references(unwrapped(config[key])) for key in ("input_layers", "output_layers"))
    outputs = replaced(outputs, lambda tensor: _without_definition(tensor, entries))
    names = _node_names(calls)
    # Whether a nested model's definition counts as its first call changed from version to version.
    skipped = dict.fromkeys(calls, 0)
    for layer, call in map(_origin, tensors([list(calls.values()), inputs, outputs])):
        if not calls.get(layer):
            raise malformed(f"layer '{layer}' is used, but is not there")
        skipped[layer] = max(skipped[layer], call + 1 - len(calls[layer]))

    def named(tensor: Tensor) -> Tensor:
        layer, call = _origin(tensor)
        return replace(tensor, node=names[layer, max(0, call - skipped[layer])])

    nodes = {
        names[layer, call]: replaced(node, named)
        for layer, made in calls.items()
        for call, node in enumerate(made)
    }
    return nodes, replaced(inputs, named), replaced(outputs, named)


def _tensor(layer: str, call: int, index: int) -> Tensor:
    return Tensor(f"{int(call)}:{layer}", int(index))


def _origin(tensor: Tensor) -> tuple[str, int]:
    call, _, layer = tensor.node.partition(":")
    return layer, int(call)


def _is_reference(value: Any) -> bool:
    shaped = isinstance(value, list) and len(value) in (3, 4)
    return shaped and isinstance(value[0], str) and isinstance(value[1], int)


def _references(value: Any) -> Any:
    if _is_reference(value):
        return value[2] if value[0] == CONSTANT else _tensor(*value[:3])
    if isinstance(value, dict):
        return {key: _references(item) for key, item in value.items()}
    return [_references(item) for item in value] if isinstance(value, list) else value


def _without_definition(tensor: Tensor, entries: dict[str, Any]) -> Tensor:
    """Keras 3 counts a nested model's definition as a call, but only in the list of outputs."""
    layer, call = _origin(tensor)
    entry = entries.get(layer, {})
    counted = "output_layers" in entry.get("config", {}) and all("args" in n for n in entry["inbound_nodes"])
    return _tensor(layer, max(0, call - counted), tensor.index)


def _node_names(calls: dict[str, list[Node]]) -> dict[tuple[str, int], str]:
    """A layer's first call has the layer's name."""
    names: dict[tuple[str, int], str] = {}
    taken: set[str] = set()
    every = [(layer, call) for layer, made in calls.items() for call in range(len(made))]
    for layer, call in sorted(every, key=lambda pair: pair[1]):
        names[layer, call] = unused_name(layer_name(layer) + (f"_{call + 1}" if call else ""), taken)
        taken.add(names[layer, call])
    return names
