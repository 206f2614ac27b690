"""A `Graph` as a Keras model, and back, without Keras's deserializer, which imports what a file names."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import keras
from keras.src.saving.serialization_lib import ObjectSharingScope

from specc.diagnostics import Collector, SpeccError, error
from specc.interop.components import stock_class
from specc.interop.graphs import Call, Component, Graph, Input, Layer, Tensor, leaves, walk
from specc.interop.reading import read
from specc.interop.terms import evaluate


@dataclass(frozen=True)
class Twin:
    """A graph, and the Keras object for it and for each layer within it."""

    graph: Graph
    layers: Mapping[Layer, Any]

    @property
    def model(self) -> keras.Model:
        return self.layers[self.graph]


def build(graph: Graph, custom_objects: Mapping[str, Any] | None = None) -> Twin:
    builder = _Builder(keras.saving.get_custom_objects() | dict(custom_objects or {}))
    problems = Collector()
    for layer, part in missing_parts(graph, builder.custom):
        problems.error("model-class", describe_missing(layer, part), None, _supply(part))
    problems.raise_if_failed()
    builder.value(graph)
    return Twin(graph, builder.made)


def serialize(model: keras.Model) -> dict[str, Any]:
    """Keras 3's own document for a model, without its loss and optimizer."""
    with ObjectSharingScope():
        document = keras.saving.serialize_keras_object(model)
    return {key: value for key, value in document.items() if key != "compile_config"}


def trace(model: keras.Model, document: dict[str, Any] | None = None) -> Twin:
    graph = read((document or serialize(model)) | {"keras_version": keras.__version__}).graph
    return Twin(graph, dict(_pairs(graph, model)))


def missing_parts(graph: Graph, custom: Mapping[str, Any]) -> Iterator[tuple[Component, Component]]:
    """Each layer that needs code which is not there, and the part that does: itself, or an argument."""
    for layer in walk(graph):
        if isinstance(layer, Component):
            held = [p for p in leaves(layer.arguments) if isinstance(p, Component) and p.family != "layer"]
            for part in [layer, *held]:
                if not part.stock and _custom_object(part, custom) is None:
                    yield layer, part


def describe_missing(layer: Component, part: Component) -> str:
    if part is not layer:
        return f"layer '{layer.name}' has the {part.family} `{part.kind}`, which is not one of Keras's"
    if layer.kind != "Lambda":
        return f"layer '{layer.name}' is of the class `{layer.kind}`, which is not one that specc builds"
    if "operation" in layer.arguments:
        operation = layer.arguments["operation"]
        return f"layer '{layer.name}' is the operation `{operation}`, which specc cannot translate"
    function = function_name(layer)
    held = f"the Python function `{function}`" if function else "Python bytecode, which specc never runs"
    return f"layer '{layer.name}' is a Lambda that holds {held}"


def _supply(part: Component) -> str:
    key, what = (
        (function_name(part) or part.name, "function") if part.kind == "Lambda" else (part.kind, "...")
    )
    return (
        f"pass `custom_objects={{{key!r}: {what}}}`, or run `specc import`, which marks the place in a spec"
    )


def function_name(layer: Component) -> str | None:
    function = layer.arguments.get("function")
    if isinstance(function, dict):
        return function["config"] if function.get("class_name") == "function" else None
    return function if layer.arguments.get("function_type") == "function" else None


def _custom_object(part: Component, custom: Mapping[str, Any]) -> Any:
    names = (
        (part.name, function_name(part)) if part.kind == "Lambda" else (part.kind, part.kind.split(">")[-1])
    )
    return next((custom[name] for name in names if isinstance(name, str) and name in custom), None)


def _pairs(layer: Layer, live: Any) -> Iterator[tuple[Layer, Any]]:
    yield layer, live
    if isinstance(layer, Graph):
        # Names may have been respelt, but the order is kept.
        own = [item for item in live.layers if not isinstance(item, keras.layers.InputLayer)]
        for inner, item in zip(layer.layers, own, strict=True):
            yield from _pairs(inner, item)
    elif (
        layer.stock and isinstance(layer.arguments.get("layer"), Graph | Component) and hasattr(live, "layer")
    ):
        yield from _pairs(layer.arguments["layer"], live.layer)


@dataclass
class _Builder:
    custom: Mapping[str, Any]
    made: dict[Layer, Any] = field(default_factory=dict)

    def value(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if not isinstance(value, Layer):
            return value
        if value not in self.made:
            with _blamed(value.name):
                self.made[value] = self._model(value) if isinstance(value, Graph) else self._component(value)
            if not value.trainable:
                self.made[value].trainable = False
        return self.made[value]

    def _component(self, part: Component) -> Any:
        own = {"name": part.name or None} if part.family == "layer" else {}
        if part.kind == "Lambda":
            extra = part.arguments.get("arguments") or None
            return keras.layers.Lambda(_custom_object(part, self.custom), arguments=extra, **own)
        arguments = {key: self._argument(key, value) for key, value in part.arguments.items()}
        if part.stock:
            return _construct(stock_class(part.family, part.kind), arguments | own)
        found = _custom_object(part, self.custom)
        if not isinstance(found, type):
            return found
        with keras.saving.custom_object_scope(dict(self.custom)):
            return found.from_config(keras.saving.serialize_keras_object(arguments) | own)  # type: ignore[attr-defined]

    def _argument(self, key: str, value: Any) -> Any:
        if key == "vocabulary" and isinstance(value, str):
            raise ValueError(
                "its vocabulary is the path of a file, and specc opens no file that a model names"
            )
        if isinstance(value, str) and key.endswith(
            ("activation", "initializer", "regularizer", "constraint")
        ):
            return self.custom.get(value, value)
        return self.value(value)

    def _model(self, graph: Graph) -> keras.Model:
        if graph.sequential:
            ((name, first),) = [(name, node) for name, node in graph.nodes.items() if isinstance(node, Input)]
            layers = [self.value(node.layer) for node in graph.nodes.values() if isinstance(node, Call)]
            return keras.Sequential(
                [_input(name, first), *layers] if first.shape else layers, name=graph.name
            )
        return self._functional(graph)

    def _functional(self, graph: Graph) -> keras.Model:
        results: dict[str, Any] = {}

        def tensor(wanted: Tensor) -> Any:
            result = results[wanted.node]
            return (
                result if isinstance(result, tuple | int | None) else keras.tree.flatten(result)[wanted.index]
            )

        for name, node in graph.nodes.items():
            with _blamed(name):
                if isinstance(node, Input):
                    results[name] = _input(name, node)
                elif isinstance(node, Call):
                    inputs, arguments = evaluate([node.inputs, dict(node.arguments)], tensor)
                    results[name] = keras.tree.flatten(self.value(node.layer)(inputs, **arguments))
                else:
                    results[name] = _named(evaluate(node, tensor), name, node.function)
        return keras.Model(evaluate(graph.inputs, tensor), evaluate(graph.outputs, tensor), name=graph.name)


def _construct(cls: type, arguments: dict[str, Any]) -> Any:
    """YAML and JSON have only lists, where some of Keras's classes want tuples."""
    return cls(**{key: _as_tuple(value) if key in _TUPLES else value for key, value in arguments.items()})


_TUPLES = {"padding", "cropping", "noise_shape", "target_shape", "size", "output_padding", "attention_axes"}


def _as_tuple(value: Any) -> Any:
    return tuple(map(_as_tuple, value)) if isinstance(value, list) else value


def _input(name: str, node: Input) -> Any:
    return keras.Input(batch_shape=node.shape, dtype=node.dtype, name=name)


def _named(result: Any, name: str, function: str) -> Any:
    """An operation's results. Keras numbers operations by itself, which could clash with the file's names."""
    if function == "shape":
        return tuple(result)
    made = [item for item in keras.tree.flatten(result) if isinstance(item, keras.KerasTensor)]
    if made and not isinstance(made[0]._keras_history.operation, keras.Layer):
        made[0]._keras_history.operation.name = name
    return made or result


@contextmanager
def _blamed(name: str) -> Iterator[None]:
    """Keras raises whatever it meets; all of it means that the file's layer cannot be built."""
    try:
        yield
    except SpeccError:
        raise
    except Exception as failure:
        reason = " ".join(re.sub(r"\x1b\[\d+m", "", str(failure)).split("Arguments received")[0].split())
        advice = "if this is the whole file, run `specc import` on it and mend that layer in the spec"
        raise error("model-build", f"Keras cannot build '{name}': {reason[:400]}", help=advice) from None
