"""From a merged, checked tree to a `Spec`, one section at a time."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from specc.catalogue import entries, spec_schema
from specc.diagnostics import Collector
from specc.spec.graphs import GraphReader
from specc.spec.kinds import KindReader
from specc.spec.nodes import Node, Pending
from specc.spec.objectives import check_names, read_objectives
from specc.spec.records import (
    DataFacts,
    DataSpec,
    InputSpec,
    Kind,
    Phase,
    Reference,
    Spec,
    SplitSpec,
    TrainSpec,
)
from specc.spec.scopes import Scope
from specc.spec.unused import unused_definitions

DEFAULT_EPOCHS = 10

_READ_LATER = ("description", "$schema", "params", "blocks", "shared", "model")
_SOURCES = ("source", "train", "validation", "test")


@dataclass(frozen=True)
class Origin:
    """What a `Spec` was made from."""

    tree: Node
    paths: dict[Node, Path]


def resolve(tree: Node, path: Path, facts: DataFacts | None, problems: Collector) -> Spec:
    return _Resolver(tree, facts, problems).spec(path)


class _Resolver:
    def __init__(self, tree: Node, facts: DataFacts | None, problems: Collector) -> None:
        self.written, self.facts, self.problems = tree, facts, problems
        self.kinds = KindReader(problems)
        params = tree.get("params")
        self.params = Scope(params.entries if params else {}, problems, facts, data_refused_in="params")
        self.scope = self.params.child()
        self.tree = tree.holding({key: self._settle(key, node) for key, node in tree.entries.items()})

    def spec(self, path: Path) -> Spec:
        tree = self.tree
        params = {name: self.params.lookup(name, node.position) for name, node in self.params.params.items()}
        data = self._data(node) if (node := tree.get("data")) else None
        graphs = GraphReader(tree, self.kinds, self.scope)
        model = tree.get("model") or tree.holding({})
        lone_target = next(iter(data.targets)) if data and len(data.targets) == 1 else ""
        graph = graphs.graph(
            model,
            self._inputs(model, data),
            self.scope,
            lone_target if re.fullmatch(r"\w+", lone_target) else None,
        )
        outputs = [output.path for output in graph.outputs]
        weights = self._setting(tree, "weights", _section("weights"))
        spec = Spec(
            name=str(tree.setting("name", path.stem)),
            path=path,
            model=graph,
            description=tree.setting("description", ""),
            seed=int(tree.setting("seed", 0)),
            params={name: value.plain() for name, value in params.items() if isinstance(value, Node)},
            data=data,
            shared=graphs.shared,
            weights=weights.get("path") if isinstance(weights, dict) else weights,
            fresh=_layer_paths(tree.get("weights"), "except"),
            objectives=read_objectives(tree, outputs, self.kinds, self.scope),
            callbacks=self._callbacks(),
            train=self._train(tree.get("train") or tree.holding({})),
            export=tuple(dict.fromkeys(tree.setting("export", ()))),
            sweep=tree.setting("sweep"),
            facts=self.facts,
            tree=Origin(self.written, self.kinds.paths),
            **tree.placed(),
        )
        if not self.problems.failed:
            self.problems.add(*unused_definitions(self.written, graphs.used, str(path)))
        self.problems.raise_if_failed()
        return replace(spec, warnings=tuple(self.problems.diagnostics))

    def _settle(self, key: str, node: Node) -> Node:
        if key in _READ_LATER or not node.known:
            return node
        if key == "train":
            # The steps of an epoch are counted from these, so they cannot depend on that count.
            for name in ("batch_size", "steps_per_epoch"):
                if setting := node.get(name):
                    self.params.child(data_refused_in=name).substitute(setting)
        scope = self.params.child(data_refused_in=key) if key in ("data", "sweep") else self.scope
        return self.kinds.settle(node, scope, _section(key), key)

    def _setting(self, node: Node, key: str, schema: dict[str, Any]) -> Any:
        value = self.kinds.value(setting, schema, self.scope) if (setting := node.get(key)) else None
        return None if isinstance(value, Pending) else value

    def _inputs(self, model: Node, data: DataSpec | None) -> tuple[InputSpec, ...]:
        if written := model.get("inputs"):
            inputs = self.kinds.settle(
                written, self.scope, _section("model")["properties"]["inputs"], "inputs"
            )
            if inputs.entries:
                return tuple(_input(name, node) for name, node in inputs.entries.items())
        if data and data.inputs:
            return tuple(InputSpec(name, position=kind.position) for name, kind in data.inputs.items())
        if not data and model.get("layers") and not self.problems.failed:
            advice = "add `inputs: {x: [28, 28, 1]}` with your shape, or a `data` section"
            self.problems.error("missing-key", "`model` needs `inputs`", model.place, advice)
        return (InputSpec("x", position=model.place),)

    def _data(self, node: Node) -> DataSpec:
        scope = self.params.child(data_refused_in="data")
        settings: dict[str, Any] = {
            key: self.kinds.kind("source", source, scope) for key in _SOURCES if (source := node.get(key))
        }
        for key in ("inputs", "targets"):
            if encoders := node.get(key):
                settings[key] = {
                    name: self._encoder(child, scope) for name, child in encoders.entries.items()
                }
        for name, entry in entries("sampler").items():
            if sampler := node.get(name):
                settings[name] = self.kinds.apply(entry, sampler, scope)
        if split := node.get("split"):
            settings["split"] = SplitSpec(**self._settings(split, _section("data")["properties"]["split"]))
        weight = self._setting(node, "weight", _section("data")["properties"]["weight"])
        self._check_sources(node)
        return DataSpec(weight=weight, **settings, **node.placed())

    def _check_sources(self, data: Node) -> None:
        given = [key for key in _SOURCES if key in data.entries and data.entries[key].value is not None]
        if "source" in given and "train" in given:
            advice = "use `source` with `split`, or `train` with `validation` and `test`"
            self.problems.error(
                "conflict", "`data` has both `source` and `train`", data.entries["train"].key_place, advice
            )
        elif not {"source", "train"} & set(given) and all(node.known for node in data.children):
            self.problems.error(
                "missing-key", "`data` needs `source`", data.key_place, "add `source: {table: FILE}`"
            )

    def _encoder(self, node: Node, scope: Scope) -> Kind:
        if isinstance(node.value, dict):
            kind = self.kinds.kind("encoder", node, scope)
            check_names(kind.arguments.get("then"), ("x",), self.problems)
            return kind
        if isinstance(node.value, list):
            return Kind("columns", {"fields": [str(item.value) for item in node.items]}, position=node.place)
        return Kind("field", {"field": str(node.value)}, position=node.position)

    def _callbacks(self) -> tuple[Kind, ...]:
        listed = node.listed() if (node := self.tree.get("callbacks")) else []
        callbacks = tuple(self.kinds.kind("callback", item, self.scope) for item in listed)
        for callback in callbacks:
            check_names(callback.arguments.get("schedule"), ("epoch", "lr"), self.problems)
        return callbacks

    def _train(self, node: Node) -> TrainSpec:
        optimizer = self._setting(self.tree, "optimizer", _section("optimizer"))
        optimizer = optimizer or Kind("Adam", position=self.tree.position)
        settings = self._settings(node.without("phases"), _section("train"))
        epochs = settings.pop("epochs", DEFAULT_EPOCHS)
        phases: tuple[Phase, ...] = (Phase(epochs, optimizer, **node.placed()),)
        if listed := node.get("phases"):
            phases = tuple(self._phase(item, optimizer) for item in listed.listed())
            if given := node.get("epochs"):
                advice = "remove it, or change a phase: `--set train.phases.0.epochs=N`"
                self.problems.error(
                    "conflict", "`epochs` has no effect beside `phases`", given.key_place, advice
                )
        return TrainSpec(phases=phases, **settings | node.placed())

    def _phase(self, node: Node, optimizer: Kind) -> Phase:
        own = self._setting(node, "optimizer", _section("optimizer"))
        return Phase(
            int(node.setting("epochs", 1)),
            own or optimizer,
            _layer_paths(node, "freeze"),
            _layer_paths(node, "unfreeze"),
            **node.placed(),
        )

    def _settings(self, node: Node, schema: dict[str, Any]) -> dict[str, Any]:
        """A mapping's known values, and its positions, as the arguments of a record."""
        values = {key: self._setting(node, key, own) for key, own in schema["properties"].items()}
        return {key: value for key, value in values.items() if value is not None} | node.placed()


def _section(key: str) -> dict[str, Any]:
    return spec_schema()["properties"][key]


def _layer_paths(node: Node | None, key: str) -> tuple[Reference, ...]:
    written = node and node.get(key)
    return tuple(Reference(item.value, item.position) for item in written.listed()) if written else ()


def _input(name: str, node: Node) -> InputSpec:
    shape = node.get("shape") if isinstance(node.value, dict) else node if node.known else None
    sizes = None if shape is None else shape.items if isinstance(shape.value, list) else [shape]
    return InputSpec(
        name,
        None if sizes is None else tuple(int(size.value) if size.known else None for size in sizes),
        node.setting("dtype"),
        position=node.key_place,
    )
