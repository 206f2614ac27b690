"""From lists of layers to graphs: blocks, shared models, `repeat` and `each` written out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from specc.catalogue import lookup
from specc.catalogue import value_types as t
from specc.catalogue.schema import LAYER_KEYS, PART_KEYS
from specc.diagnostics import Position, error, suggest
from specc.spec.conformance import unknown_kind
from specc.spec.kinds import UNKNOWN, KindReader
from specc.spec.limits import MAX_BLOCK_DEPTH, MAX_LAYERS
from specc.spec.nodes import Node, Pending
from specc.spec.records import Graph, InputSpec, Kind, LayerSpec, Reference, Sources
from specc.spec.scopes import Scope
from specc.spec.wiring import wire

_LAYER = t.kind("layer")


class GraphReader:
    def __init__(self, tree: Node, kinds: KindReader, scope: Scope) -> None:
        self.kinds, self.problems, self.scope = kinds, kinds.problems, scope
        self.blocks = _definitions(tree, "blocks")
        self.sub_models = _definitions(tree, "shared")
        self.shared: dict[str, Graph] = {}
        self.used: set[str] = set()
        self._open: list[str] = []
        self._count = 0
        for name, node in (*self.blocks.items(), *self.sub_models.items()):
            self._check_definition(name, node)

    def graph(
        self, node: Node, inputs: tuple[InputSpec, ...], scope: Scope, last_name: str | None = None
    ) -> Graph:
        listed = node.entries.get("layers", node.holding([]))
        if isinstance(listed.value, str):
            listed = self.kinds.settle(listed, scope, PART_KEYS["layers"], "layers")
        chains = [list(self._copies(item, scope)) for item in listed.items]
        outputs = self._settled(node, "outputs", scope)
        named = tuple(_reference(item) for item in outputs.listed()) if outputs else ()
        return replace(wire(inputs, chains, named, last_name, self.problems), **node.placed())

    def _check_definition(self, name: str, node: Node) -> None:
        if not name.isidentifier() or name[0].isupper() or name in LAYER_KEYS:
            advice = "use lower-case letters, digits and `_`, and none of the keys that stand beside a kind"
            self.problems.error("wrong-value", f"`{name}` cannot name a block", node.key_place, advice)
        elif name in self.blocks and node is self.sub_models.get(name):
            message = f"`{name}` is both a block and a shared model"
            self.problems.error("duplicate-name", message, node.key_place, "rename one")
        elif "layers" not in node.entries and not any(isinstance(n.value, Pending) for n in node.walk()):
            self.problems.error(
                "missing-key", f"`{name}` needs `layers`", node.key_place, "add `layers: ...`"
            )

    def _copies(self, item: Node, scope: Scope) -> Iterator[LayerSpec]:
        """One item of `layers`: a chain of layers, which `wire` names and connects."""
        if isinstance(item.value, str):
            item = self.kinds.settle(item, scope, _LAYER, "layers")
        for values in self._rounds(item, scope):
            inner = scope.child(given=values) if values else scope
            node = self.kinds.settle(item.without("each"), inner, _LAYER, "layers")
            repeat = int(node.setting("repeat", 1))
            before = self._count
            layer = self._layer(node, inner, values)
            self._count = before + (self._count - before + 1) * max(1, repeat)
            if self._count > MAX_LAYERS:
                message = f"a model may have {MAX_LAYERS:,} layers, with blocks and repeats written out"
                raise error("limit", message, layer.at("repeat"), "lower `repeat`")
            skipped = replace(layer, kind=Kind("Identity", position=layer.position), body=None, call={})
            yield from [layer] * repeat or [skipped]

    def _rounds(self, item: Node, scope: Scope) -> list[dict[str, Node]]:
        """The values of `each`, for one copy after another."""
        if not (written := item.get("each")):
            return [{}]
        each = self.kinds.settle(written, scope, LAYER_KEYS["each"], "each")
        lengths = {name: len(values.items) for name, values in each.entries.items() if values.items}
        if len(set(lengths.values())) > 1:
            counts = ", ".join(f"`{name}` has {length}" for name, length in lengths.items())
            message = f"the lists under `each` differ in length: {counts}"
            self.problems.error("wrong-value", message, each.place, "give each list one value for each copy")
        return [
            {name: values.items[index] if values.items else values for name, values in each.entries.items()}
            for index in range(min(lengths.values(), default=1))
        ]

    def _layer(self, node: Node, scope: Scope, each: Mapping[str, Node]) -> LayerSpec:
        name, given = self.kinds.split("layer", node, LAYER_KEYS)
        body, kind = None, Kind(name, position=given.key_place)
        if name in self.blocks:
            body = self._part(
                name, self.blocks[name], self._block_arguments(name, given, each), kind.position
            )
            kind = replace(kind, arguments=given.plain() if given.entries else {})
        elif name in self.sub_models:
            self._use_shared(name, given)
        elif name == "TimeDistributed" and (part := self._distributed_part(given)):
            kind = replace(kind, arguments={"layer": part})
        elif name.startswith("code.") or lookup("layer", name):
            kind = self.kinds.kind("layer", node.without(*LAYER_KEYS), scope)
        else:
            if name != UNKNOWN.name and not isinstance(given.value, Pending):
                self.problems.add(
                    unknown_kind("layer", name, kind.position, [*self.blocks, *self.sub_models])
                )
            kind = replace(UNKNOWN, position=kind.position)
        if kind.name == "Lambda" and any(isinstance(value, Pending) for value in kind.arguments.values()):
            kind = replace(UNKNOWN, position=kind.position)
        sources = node.get("from")
        return LayerSpec(
            name=node.setting("name", ""),
            kind=kind,
            sources=_sources(sources) if sources else None,
            trainable=node.setting("trainable"),
            call=node.setting("call", {}),
            body=body,
            position=kind.position,
            positions=node.placed()["positions"],
        )

    def _distributed_part(self, given: Node) -> Kind | None:
        """The shared model that a `TimeDistributed` applies to each step, if it is one."""
        inner = given.get("layer") or given
        name = inner.value if isinstance(inner.value, str) else next(iter(inner.entries), "")
        if name in self.sub_models:
            self._use_shared(name, inner.get(name) or inner.holding(None))
        elif name in self.blocks:
            advice = f"move `{name}` under `shared`"
            self.problems.error(
                "wrong-value",
                "the steps share their weights, which a block's uses do not",
                inner.position,
                advice,
            )
        else:
            return None
        return Kind(name, position=inner.position)

    def _block_arguments(self, name: str, given: Node, each: Mapping[str, Node]) -> dict[str, Node]:
        params = _definitions(self.blocks[name], "params")
        arguments = dict(given.entries)
        if given.value is not None and not isinstance(given.value, dict):
            if len(params) == 1:
                arguments = dict.fromkeys(params, given)
            elif given.known:
                advice = f"write `{name}: {{{', '.join(f'{param}: ...' for param in params)}}}`"
                self.problems.error(
                    "wrong-value", f"`{name}` takes a mapping of its params", given.position, advice
                )
        for key, node in arguments.items():
            if key not in params:
                advice = suggest(key, params, "its params")
                self.problems.error("unknown-key", f"`{name}` has no param `{key}`", node.key_place, advice)
        return {key: node for key, node in each.items() if key in params} | arguments

    def _use_shared(self, name: str, given: Node) -> None:
        if given.known and given.value != {}:
            message = f"`{name}` is one set of weights, so a use of it takes no arguments"
            self.problems.error(
                "unknown-key", message, given.place, "set them under its `params`, or make it a block"
            )
        if name not in self.shared:
            self.shared[name] = self._part(name, self.sub_models[name], {}, given.key_place)

    def _part(self, name: str, node: Node, given: Mapping[str, Node], used_at: Position) -> Graph:
        if name in self._open:
            path = " -> ".join([*self._open[self._open.index(name) :], name])
            raise error(
                "cycle", f"`{name}` uses itself: {path}", used_at, "use `repeat` for a chain of copies"
            )
        if len(self._open) >= MAX_BLOCK_DEPTH:
            raise error("limit", f"blocks may nest {MAX_BLOCK_DEPTH} deep", used_at, "write some of them out")
        self.used.add(name)
        self._open.append(name)
        scope = self.scope.child(_definitions(node, "params"), given)
        names = self._settled(node, "inputs", scope)
        inputs = [InputSpec(item.value, position=item.position) for item in names.listed()] if names else []
        graph = self.graph(node, tuple(inputs) or (InputSpec("input", position=node.key_place),), scope)
        self._open.pop()
        return graph

    def _settled(self, node: Node, key: str, scope: Scope) -> Node | None:
        written = node.get(key)
        return written and self.kinds.settle(written, scope, PART_KEYS[key], key)


def _definitions(node: Node, key: str) -> dict[str, Node]:
    section = node.get(key)
    return section.entries if section else {}


def _reference(node: Node) -> Reference:
    return Reference(node.value, node.position)


def _sources(node: Node) -> Sources:
    def group(member: Node) -> Any:
        references = tuple(map(_reference, member.listed()))
        return references[0] if isinstance(member.value, str) else references

    return {key: group(child) for key, child in node.entries.items()} if node.entries else group(node)
