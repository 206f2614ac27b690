"""Which of a model's names a person chose, and how a spec spells them."""

import re
from collections.abc import Mapping

from specc.interop.graphs import Graph, Input, Layer, Node, Term, tensors, unused_name

_AUTOMATIC_INPUT = re.compile(r"input(_layer)?(_\d+)*|.*_input(_\d+)?")
# The names that Keras gave to operations, and to classes that have since been renamed.
_AUTOMATIC = re.compile(
    r"(tf|lambda|merge|model|functional|sequential|cudnn|timedistributeddense)(.*op.*|lstm|gru)?"
)


def chosen_name(name: str, made_by: Layer | Term) -> str:
    """`name`, or nothing if Keras or specc made it up: `dense_3`, `maxpooling2d_1`, `tf.math.add`."""
    stem = _letters(re.sub(r"(_\d+|_part|_op)*$", "", name.rpartition(".")[2]))
    kind = made_by.function if isinstance(made_by, Term) else getattr(made_by, "kind", made_by.name)
    automatic = stem.replace("convolution", "conv") == _letters(kind) or _AUTOMATIC.fullmatch(stem)
    return "" if automatic or re.match(r"tf[._]", name) else name


def spec_names(graph: Graph, nodes: Mapping[str, Node], top: bool) -> dict[str, str]:
    """A name for each node, without the dot that means "inside" in a spec."""
    wanted = {name: name for name in nodes}
    wanted |= {n: node.function for n, node in nodes.items() if isinstance(node, Term) and n.startswith("tf")}
    inputs = tensors(graph.inputs)
    if len(inputs) == 1 and (not top or _AUTOMATIC_INPUT.fullmatch(inputs[0].node)):
        wanted[inputs[0].node] = "x" if top else "input"
    for ends in (graph.inputs, graph.outputs):
        if top and isinstance(ends, dict):  # callers know these tensors by their keys
            wanted |= {end.node: str(key) for key, value in ends.items() for end in tensors(value)[:1]}
    names: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(nodes, key=lambda name: not isinstance(nodes[name], Input)):
        names[name] = unused_name(re.sub(r"^(?=\d*$)", "layer_", re.sub(r"[^\w-]", "_", wanted[name])), taken)
        taken.add(names[name])
    return names


def _letters(name: str) -> str:
    return name.replace("_", "").lower()
