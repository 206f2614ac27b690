"""Giving every layer of a graph its name and its sources, and checking that each source exists."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from specc.diagnostics import Collector, Diagnostic, listing, suggest
from specc.spec.kinds import UNKNOWN
from specc.spec.records import Graph, InputSpec, LayerSpec, Reference, Sources

Chain = Sequence[LayerSpec]  # the copies that one item of `layers` stands for


def wire(
    inputs: tuple[InputSpec, ...],
    chains: Sequence[Chain],
    outputs: tuple[Reference, ...],
    last_name: str | None,
    problems: Collector,
) -> Graph:
    """`last_name` is for a last layer that has none and is the only output."""
    input_names = [each.name for each in inputs]
    names = _Names([*input_names, *(layer.name for chain in chains for layer in chain)])
    layers: list[LayerSpec] = []
    for chain in chains:
        if chain is chains[-1] and last_name and not (outputs or chain[-1].name or last_name in names.taken):
            chain = [replace(layer, name=last_name) for layer in chain]
        one_name = len({layer.name for layer in chain}) == 1
        for index, layer in enumerate(chain):
            keeps_name = layer.name and (index == len(chain) - 1 or not one_name)
            name = layer.name if keeps_name else names.fresh(layer.name or _snake_case(layer.kind.name))
            before = [layers[-1].name] if layers else input_names
            sources = _follow(layer, before[0]) if index else _first_sources(layer, before, problems)
            layers.append(replace(layer, name=name, sources=sources))
    outputs = outputs or tuple(Reference(layer.name, layer.position) for layer in layers[-1:])
    graph = Graph(inputs, tuple(layers), outputs)
    problems.add(*_duplicates(graph), *_bad_references(graph))
    return graph


class _Names:
    def __init__(self, taken: Sequence[str]) -> None:
        self.taken = set(taken)
        self._uses: Counter[str] = Counter()

    def fresh(self, stem: str) -> str:
        """`dense`, `dense_1`, `dense_2`, as Keras counts."""
        name = stem
        while name in self.taken:
            self._uses[stem] += 1
            name = f"{stem}_{self._uses[stem]}"
        self.taken.add(name)
        return name


def _snake_case(kind: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])", "_", kind.rpartition(".")[2])
    return words.lower().replace("re_lu", "relu")


def _first_sources(layer: LayerSpec, before: list[str], problems: Collector) -> Sources | None:
    if layer.sources is not None or layer.kind.name == UNKNOWN.name or "from" in layer.positions:
        return layer.sources
    if layer.kind.name == "Lambda" and (expression := layer.kind.arguments.get("expr")):
        if "x" not in expression.names:
            return None
        before = ["x"] if "x" in before else before
    if len(before) > 1:
        message = "with several inputs, the first layer must say which it takes"
        problems.error("missing-key", message, layer.position, f"add `from`, with some of {listing(before)}")
    return Reference(before[0], layer.position)


def _follow(layer: LayerSpec, previous: str) -> Sources:
    """A later copy takes the one before. A block with more inputs than outputs keeps its other sources."""
    before = Reference(previous, layer.position)
    if not layer.body or len(layer.body.outputs) > 1:
        return before
    if isinstance(layer.sources, Mapping):
        return {**layer.sources, layer.body.inputs[0].name: before}
    return (before, *layer.sources[1:]) if isinstance(layer.sources, tuple) else before


def _duplicates(graph: Graph) -> Iterator[Diagnostic]:
    named: list[InputSpec | LayerSpec] = [*graph.inputs, *graph.layers]
    for group in (
        [(each.name, each.at("name")) for each in named],
        [(o.path, o.position) for o in graph.outputs],
    ):
        lines: dict[str, int] = {}
        for name, position in group:
            if name in lines:
                advice = f"it is first used on line {lines[name]}; rename or remove one"
                yield Diagnostic("duplicate-name", f"the name `{name}` is used twice", position, advice)
            lines.setdefault(name, position.line)


def _bad_references(graph: Graph) -> Iterator[Diagnostic]:
    layers = {layer.name: layer for layer in graph.layers}
    known = dict.fromkeys(each.name for each in graph.inputs)
    for layer in (*graph.layers, None):
        for reference in (*layer.incoming, *layer.mentioned) if layer else graph.outputs:
            head = reference.path.partition(".")[0]
            if reference.path in known or head in known:
                continue
            if layer and head in layers:
                yield _too_early(layer, layers[head], reference, layers)
            else:
                advice = suggest(head, known, "the names here")
                yield Diagnostic(
                    "unknown-name", f"there is no layer or input `{head}`", reference.position, advice
                )
        if layer:
            known[layer.name] = None


def _too_early(
    user: LayerSpec, used: LayerSpec, reference: Reference, layers: Mapping[str, LayerSpec]
) -> Diagnostic:
    waiting, seen = [used], {used.name}
    while waiting:
        layer = waiting.pop()
        heads = {source.path.partition(".")[0] for source in (*layer.incoming, *layer.mentioned)}
        waiting += [layers[head] for head in heads - seen if head in layers]
        seen |= heads
    if user.name in seen:
        message = f"`{user.name}` takes `{used.name}`, which depends on `{user.name}`"
        return Diagnostic("cycle", message, reference.position, "a layer can take only layers above it")
    message = f"`{used.name}` is used before it is defined"
    return Diagnostic(
        "unknown-name",
        message,
        reference.position,
        f"move it above this layer, from line {used.position.line}",
    )
