"""A `Graph` as the lists of layers of a spec: one for the model, and one for each shared model."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from specc.catalogue.advice import REFUSED
from specc.catalogue.schema import LAYER_KEYS
from specc.diagnostics import error
from specc.interop.building import describe_missing
from specc.interop.components import call_parameters, defaults
from specc.interop.graphs import (
    Call,
    Component,
    Graph,
    Input,
    Layer,
    Node,
    Tensor,
    Term,
    leaves,
    replaced,
    tensors,
    unused_name,
    walk,
)
from specc.interop.importing.arguments import short_arguments
from specc.interop.importing.expressions import Unspeakable, formula, inner_terms, outer_sources
from specc.interop.importing.items import Item, Part
from specc.interop.importing.marks import FILL_IN, Mark, code_mark
from specc.interop.importing.naming import chosen_name, spec_names
from specc.interop.importing.tidying import tidied
from specc.interop.masks import has_masks, is_of

_WRITE_IT = "write what it computed as an expression of `x`, or replace it with a `code.NAME` layer"


@dataclass
class Draft:
    """Made by `draft`. The model is under the name "", and comes after the shared models that it uses."""

    facts: Mapping[Layer, Mapping[str, Any]]
    keep_names: bool
    masking: bool  # whether any layer makes a mask
    shared: set[Layer]
    parts: dict[str, Part] = field(default_factory=dict)
    owners: dict[str, list[Layer]] = field(default_factory=dict)  # the layers that each part lists itself
    _defined: dict[Layer, tuple[str, Any]] = field(default_factory=dict)

    def add(self, title: str, graph: Graph, thawed: bool = False) -> None:
        """`thawed` leaves out `trainable: false`, where each use of the part says so."""
        graph = tidied(graph, masked_inputs=bool(title) and self.masking and not has_masks(graph))
        inner_names = inner_terms(graph.nodes, graph.outputs)
        inner: Any = {name: graph.nodes[name] for name in inner_names}
        listed = {name: node for name, node in graph.nodes.items() if name not in inner}
        names = spec_names(graph, listed, top=not title)
        picked = {
            tensor.node for tensor in tensors([list(graph.nodes.values()), graph.outputs]) if tensor.index
        }

        def path(tensor: Tensor) -> str:
            several = tensor.node in picked or _gives_several(graph.nodes[tensor.node])
            return f"{names[tensor.node]}.{tensor.index}" if several else names[tensor.node]

        items = []
        self.owners[title] = []
        for name, node in listed.items():
            if isinstance(node, Input):
                continue
            if isinstance(node, Term):
                item, held = self._lambda(title, name, node, inner, path)
            else:
                item, held = self._call(title, name, node, path), [node.layer]
            if held and not thawed and all(map(_is_frozen, held)):
                item = replace(item, beside={"trainable": False, **item.beside})
            label = name if self.keep_names else chosen_name(name, node)
            items.append(replace(item, name=names[name], label=label))
        inputs, outputs = (list(map(path, tensors(ends))) for ends in (graph.inputs, graph.outputs))
        self.parts[title] = Part(inputs, items, outputs)

    def _lambda(self, title: str, name: str, term: Term, inner: Any, path: Any) -> tuple[Item, list[Layer]]:
        try:
            found = formula(term, inner)
        except Unspeakable as lack:
            mark = Mark(FILL_IN, f"layer '{name}' needs `{lack}`, which an expression lacks", _WRITE_IT)
            sources = _one_or_list(map(path, outer_sources(term, inner)))
            return Item(name, "Lambda", sources, {"expr": mark}), []
        held = [weight.arguments["layer"] for weight in found.weights.values()]
        self.owners[title] += held
        weights = {key: _starting_value(weight) for key, weight in found.weights.items()}
        sources, arguments = _one_or_list(map(path, found.sources)), {"weights": weights} if held else {}
        return Item(name, "Lambda", sources, arguments, template=found.template), held

    def _call(self, title: str, name: str, call: Call, path: Any) -> Item:
        layer = call.layer
        wired = {key: value for key, value in call.arguments.items() if tensors(value)}
        plain = {key: value for key, value in call.arguments.items() if key not in wired}
        if any(not isinstance(leaf, Tensor | None) for leaf in leaves([call.inputs, wired])):
            raise error("model-import", f"layer '{name}' is called on a constant, which a spec cannot say")
        if isinstance(layer, Graph) or layer in self.shared:
            beside = {"call": {"training": plain["training"]}} if "training" in plain else {}
            return Item(name, self._define(call), _one_or_list(map(path, tensors(call))), {}, beside)
        given = {call_parameters(layer)[0]: call.inputs, **wired} if wired else call.inputs
        plain = {key: value for key, value in plain.items() if value is not False or key == "training"}
        kind: str | Mark
        if is_of(layer, "TimeDistributed") and isinstance(layer.arguments.get("layer"), Graph):
            kind, arguments = layer.kind, {"layer": self._define(Call(layer.arguments["layer"], None))}
        else:
            kind, arguments = self._kind(layer)
            self.owners[title].append(layer)
        return Item(name, kind, replaced(given, path), arguments, {"call": plain} if plain else {})

    def _kind(self, layer: Component) -> tuple[str | Mark, dict[str, Any]]:
        if layer.kind == "Lambda":
            extra = layer.arguments.get("arguments")
            problem = describe_missing(layer, layer) + (f" (its arguments were {extra})" if extra else "")
            return "Lambda", {"expr": Mark(FILL_IN, problem, _WRITE_IT)}
        arguments = short_arguments(
            replace(layer, arguments={**layer.arguments, **self.facts.get(layer, {})}), layer.name
        )
        return layer.kind if layer.stock else code_mark(layer.kind, describe_missing(layer, layer)), arguments

    def _define(self, call: Call) -> str:
        """The name of the shared model that stands for a nested model, or for a layer used twice."""
        layer = call.layer
        form = (
            repr(replaced([call.inputs, call.arguments], lambda _: ""))
            if isinstance(layer, Component)
            else ""
        )
        if layer not in self._defined:
            stem = re.sub(r"^(?![a-z])", "part_", re.sub(r"\W", "_", layer.name.lower()))
            title = unused_name(stem, {*LAYER_KEYS, *(title for title, _ in self._defined.values())})
            self._defined[layer] = title, form
            self.shared.discard(layer)
            self.add(title, layer if isinstance(layer, Graph) else _alone(call), _is_frozen(layer))
            self.shared.add(layer)
        title, first_form = self._defined[layer]
        if form != first_form:
            message = f"layer '{layer.name}' is called with different arguments, unlike a shared model"
            raise error("model-import", message, help="`specc.model_from_yaml` opens this model as it is")
        return title


def draft(graph: Graph, facts: Mapping[Layer, Mapping[str, Any]], keep_names: bool) -> Draft:
    """`facts` are arguments that only the built layers could tell."""
    layers = list(walk(graph))
    for layer in layers:
        if isinstance(layer, Component) and not layer.stock and layer.kind in REFUSED:
            raise error("model-class", describe_missing(layer, layer), help=REFUSED[layer.kind])
    nodes = (node for layer in layers if isinstance(layer, Graph) for node in layer.nodes.values())
    calls = Counter(node.layer for node in nodes if isinstance(node, Call))
    made = Draft(
        facts,
        keep_names,
        has_masks(graph),
        {layer for layer in calls if calls[layer] > 1 and _may_have_weights(layer)},
    )
    made.add("", graph)
    return made


def _one_or_list(paths: Iterable[str]) -> Any:
    listed = list(paths)
    return listed[0] if len(listed) == 1 else listed


def _starting_value(weight: Term) -> Any:
    layer, shape = weight.arguments["layer"], weight.arguments["shape"]
    start = short_arguments(layer, layer.name).get("kernel_initializer", "glorot_uniform")
    if not shape and isinstance(start, dict) and "Constant" in start:
        return start["Constant"]
    return {"shape": shape, "initializer": start}


def _alone(call: Call) -> Graph:
    """A model of this one call."""
    inputs: list[Tensor] = []

    def entrance(_: Tensor) -> Tensor:
        inputs.append(Tensor(f"input_{len(inputs) + 1}"))
        return inputs[-1]

    name = unused_name(call.layer.name, [f"input_{n + 1}" for n in range(len(tensors(call)))])
    own = Call(
        call.layer, replaced(call.inputs, entrance), replaced(dict(sorted(call.arguments.items())), entrance)
    )
    nodes: dict[str, Node] = {tensor.node: Input(None) for tensor in inputs}
    return Graph(
        name, nodes | {name: own}, inputs, [Tensor(name, i) for i in range(_results(call))], (call.layer,)
    )


def _results(node: Node) -> int:
    if not isinstance(node, Call):
        return 1
    layer = node.layer
    if isinstance(layer, Graph):
        return len(tensors(layer.outputs))
    both_ways = layer.kind == "Bidirectional"
    inner = layer.arguments["layer"] if both_ways and layer.stock else layer
    states = (2 if "LSTM" in inner.kind else 1) * bool(inner.arguments.get("return_state"))
    unmerged = both_ways and layer.arguments.get("merge_mode", "concat") is None
    return 1 + unmerged + states * (1 + both_ways) + bool(node.arguments.get("return_attention_scores"))


def _gives_several(node: Node) -> bool:
    return _results(node) > 1


def _holders(layer: Layer) -> Iterator[Component]:
    """The layers within `layer` that may have weights. Those of Keras's that do all take an initializer."""
    for part in walk(layer):
        if isinstance(part, Component) and part.kind != "Lambda":
            arguments = defaults(part) if part.stock else {"initializer": None}
            if any(name.endswith("initializer") or name == "use_scale" for name in arguments):
                yield part


def _may_have_weights(layer: Layer) -> bool:
    return any(True for _ in _holders(layer)) or getattr(layer, "kind", "") == "Normalization"


def _is_frozen(layer: Layer) -> bool:
    holders = list(_holders(layer))
    return bool(holders) and not (layer.trainable and any(part.trainable for part in holders))
