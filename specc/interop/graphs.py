"""A model as plain data in Keras 3's words. Every file is read into this, and every writer starts from it."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from specc.diagnostics import SpeccError, error


@dataclass(frozen=True)
class Tensor:
    """One result of a node. Only Keras 3 records shapes and types."""

    node: str
    index: int = 0
    shape: tuple[int | None, ...] = field(default=(), compare=False)
    dtype: str = field(default="float32", compare=False)


@dataclass(frozen=True)
class Input:
    shape: tuple[int | None, ...] | None  # with the batch axis; None where the file does not say
    dtype: str = "float32"


@dataclass(frozen=True)
class Term:
    """A function of tensors, constants and other terms. Its arguments are in the function's own order."""

    function: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Component:
    """A layer, an initializer, a regularizer or a constraint. One object stands for one set of weights."""

    family: str
    kind: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""
    trainable: bool = True
    stock: bool = True  # False where only the author's own code can say what it does


@dataclass(frozen=True)
class Call:
    layer: Layer
    inputs: Any  # the first argument
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Graph:
    name: str
    nodes: Mapping[str, Node]  # each after those that feed it
    inputs: Any  # a Tensor, or a list or dict of them
    outputs: Any
    layers: tuple[Layer, ...]  # in the order in which Keras stores their weights
    trainable: bool = True
    sequential: bool = False


Layer = Component | Graph
Node = Input | Call | Term


def leaves(value: Any) -> Iterator[Any]:
    """What a structure, a term or a call holds, in the order in which Keras visits it."""
    if isinstance(value, Call):
        yield from leaves([value.inputs, value.arguments])
    elif isinstance(value, Term):
        yield from leaves(list(value.arguments.values()))
    elif isinstance(value, Mapping):
        yield from leaves([value[key] for key in sorted(value, key=str)])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def tensors(value: Any) -> list[Tensor]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, Tensor)]


def replaced(value: Any, change: Callable[[Tensor], Any]) -> Any:
    """`value` with each tensor in it changed."""
    if isinstance(value, Tensor):
        return change(value)
    if isinstance(value, Call):
        return Call(value.layer, replaced(value.inputs, change), replaced(value.arguments, change))
    if isinstance(value, Term):
        return Term(value.function, replaced(value.arguments, change))
    if isinstance(value, Mapping):
        return {key: replaced(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [replaced(item, change) for item in value]
    return value


def in_order(nodes: Mapping[str, Node], ends: Any) -> dict[str, Node]:
    """The nodes that `ends` need, depth first, so that each branch stays in one piece."""
    ordered: dict[str, Node] = {}
    started: set[str] = set()
    stack = [(tensor.node, False) for tensor in reversed(tensors(ends))]
    while stack:
        name, fed = stack.pop()
        if fed:
            ordered[name] = nodes[name]
        elif name not in ordered:
            if name in started:
                raise malformed(f"layer '{name}' feeds itself")
            if name not in nodes:
                raise malformed(f"layer '{name}' is used, but is not there")
            started.add(name)
            stack += [(name, True), *((tensor.node, False) for tensor in reversed(tensors(nodes[name])))]
    return ordered


def uses(graph: Graph) -> Counter[str]:
    """How often each node's results are taken."""
    return Counter(tensor.node for tensor in tensors([list(graph.nodes.values()), graph.outputs]))


def inner_layers(layer: Layer) -> list[Layer]:
    """The layers of a model, or those that a wrapper holds."""
    if isinstance(layer, Graph):
        return list(layer.layers)
    held = (leaf for leaf in leaves(layer.arguments) if isinstance(leaf, Layer))
    return [part for part in held if isinstance(part, Graph) or part.family == "layer"]


def walk(layer: Layer, seen: set[Layer] | None = None) -> Iterator[Layer]:
    """`layer` and every layer within it, once each."""
    seen = set() if seen is None else seen
    if layer not in seen:
        seen.add(layer)
        yield layer
        for inner in inner_layers(layer):
            yield from walk(inner, seen)


def unused_name(name: str, taken: Any) -> str:
    number, found = 1, name
    while found in taken:
        number += 1
        found = f"{name}_{number}"
    return found


def malformed(reason: str) -> SpeccError:
    return error(
        "model-file",
        f"this is not a whole Keras model: {reason}",
        help="if the file was cut short or edited, copy or save it again",
    )
