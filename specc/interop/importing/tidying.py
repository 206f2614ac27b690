"""Rewriting a graph, without changing what it computes, into the forms that a spec has."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from specc.interop.graphs import (
    Call,
    Graph,
    Input,
    Node,
    Tensor,
    Term,
    in_order,
    replaced,
    unused_name,
    uses,
)
from specc.interop.importing.expressions import not_tensors
from specc.interop.importing.masking import does_nothing, with_spec_masks
from specc.interop.masks import is_of
from specc.interop.terms import op


def tidied(graph: Graph, masked_inputs: bool) -> Graph:
    graph = with_spec_masks(graph, masked_inputs)
    graph = _with_nodes(graph, graph.nodes)
    for rewrite in (
        _with_samples_and_weights,
        _with_lambdas_named,
        _with_whole_results,
    ):
        graph = rewrite(graph)
    return graph


def _with_nodes(graph: Graph, nodes: Mapping[str, Node], outputs: Any = None) -> Graph:
    outputs = outputs or graph.outputs
    return replace(graph, nodes=in_order(nodes, [graph.inputs, outputs]), outputs=outputs)


def _with_samples_and_weights(graph: Graph) -> Graph:
    """Undo the layers that specc makes of `normal(like=x)` and of a Lambda's `weights`."""
    nodes: dict[str, Any] = dict(graph.nodes)
    counts = uses(graph)

    def behind(value: Any, function: str) -> Any:
        """The first argument of the operation that made `value`, if it is `function`."""
        node = graph.nodes[value.node] if isinstance(value, Tensor) else None
        return node.arguments["x"] if isinstance(node, Term) and node.function == function else None

    def calls(node: Any, kind: str) -> bool:
        return isinstance(node, Call) and is_of(node.layer, kind)

    for name, node in list(nodes.items()):
        if calls(node, "GaussianNoise") and node.arguments.get("training"):
            if like := behind(node.inputs, "zeros_like"):
                nodes[name] = Term("normal", {"like": like, "stddev": node.layer.arguments["stddev"]})
        elif (
            (flat := behind(Tensor(name), "reshape")) and isinstance(flat, Tensor) and counts[flat.node] == 1
        ):
            call: Any = graph.nodes[flat.node]
            is_kernel = calls(call, "Dense") and not call.layer.arguments.get("use_bias", True)
            if is_kernel and behind(behind(call.inputs, "reshape"), "ones_like") and "." in call.layer.name:
                nodes[name] = Term("weight", {"layer": call.layer, "shape": node.arguments["newshape"]})
    return _with_nodes(graph, nodes)


def _with_lambdas_named(graph: Graph) -> Graph:
    """An expression that ends in a layer which does nothing is a Lambda of that layer's name."""
    nodes, counts = dict(graph.nodes), uses(graph)
    for name, node in graph.nodes.items():
        if isinstance(node, Call) and does_nothing(node.layer) and isinstance(node.inputs, Tensor):
            source = node.inputs.node
            if isinstance(graph.nodes[source], Term) and counts[source] == 1:
                nodes[name] = op.copy(node.inputs)
    return replace(graph, nodes=nodes)


def _with_whole_results(graph: Graph) -> Graph:
    """Give a node of its own to each piece of a `split` that a layer takes, and to each output."""
    nodes, pieces = dict(graph.nodes), not_tensors(graph.nodes)
    ends: set[Tensor] = set()

    def copied(tensor: Tensor) -> Tensor:
        name = unused_name("copy", nodes)
        nodes[name] = op.copy(tensor)
        return Tensor(name)

    def whole(tensor: Tensor) -> Tensor:
        return copied(tensor) if tensor.node in pieces else tensor

    def output(tensor: Tensor) -> Tensor:
        taken = tensor in ends or isinstance(nodes[tensor.node], Input)
        ends.add(tensor)
        return copied(tensor) if taken else whole(tensor)

    for name, node in graph.nodes.items():
        if isinstance(node, Call):
            nodes[name] = replaced(node, whole)
    return _with_nodes(graph, nodes, replaced(graph.outputs, output))
