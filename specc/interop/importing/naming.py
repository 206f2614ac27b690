"""Which of a model's names a person chose, and how a spec spells them."""

import re
from collections.abc import Mapping
from typing import Any

from specc.interop.graphs import Graph, Input, Node, Term, tensors, unused_name

_AUTOMATIC_INPUT = re.compile(r"input(_layer)?(_\d+)*|.*_input(_\d+)?")
# The names that Keras gave to operations, and to classes that have since been renamed.
_AUTOMATIC = re.compile(
    r"(tf|lambda|merge|model|functional|sequential|cudnn|timedistributeddense)(.*op.*|lstm|gru)?"
)


def chosen_name(name: str, node: Node) -> str:
    """`name`, or nothing if Keras or specc made it up: `dense_3`, `maxpooling2d_1`, `tf.math.add`."""
    stem = _letters(re.sub(r"(_\d+|_part|_op)*$", "", name.rpartition(".")[2]))
    stem = re.sub(r"^op\d+$", "lambda", stem)  # a part of one of specc's
    made_by: Any = getattr(node, "layer", node)
    kind = made_by.function if isinstance(made_by, Term) else getattr(made_by, "kind", made_by.name)
    automatic = stem.replace("convolution", "conv") == _letters(kind) or _AUTOMATIC.fullmatch(stem)
    return "" if automatic or re.match(r"tf[._]", name) else name


def spec_names(graph: Graph, nodes: Mapping[str, Node], top: bool) -> dict[str, str]:
    """A name for each node, without the dot that means "inside" in a spec."""
    wanted = {name: name for name in nodes}
    made_up = {n for n, node in nodes.items() if not isinstance(node, Input) and not chosen_name(n, node)}
    for name in made_up:
        wanted[name] = "expression" if isinstance(nodes[name], Term) else name.rpartition(".")[2]
    inputs = tensors(graph.inputs)
    if len(inputs) == 1 and (not top or _AUTOMATIC_INPUT.fullmatch(inputs[0].node)):
        wanted[inputs[0].node] = "x" if top else "input"
    for ends in (graph.inputs, graph.outputs):
        if top and isinstance(ends, dict):  # callers know these tensors by their keys
            wanted |= {end.node: str(key) for key, value in ends.items() for end in tensors(value)[:1]}
    names: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(nodes, key=lambda name: (name in made_up, wanted[name] != name)):
        names[name] = unused_name(re.sub(r"^(?=\d*$)", "layer_", re.sub(r"[^\w-]", "_", wanted[name])), taken)
        taken.add(names[name])
    return names


def _letters(name: str) -> str:
    return name.replace("_", "").lower()
