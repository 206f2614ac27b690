"""What a layer path leads to, for `freeze`, `--layer` and `--part`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import keras

from specc.catalogue import lookup
from specc.compiler.network import Network, Step, model_of
from specc.compiler.tracing import upstream
from specc.diagnostics import error, suggest


def matching(pattern: str, paths: Iterable[str]) -> list[str]:
    """`*` stands for any part of one name."""
    shape = re.compile("[^.]*".join(map(re.escape, re.split(r"\*+", pattern))))
    return [path for path in paths if shape.fullmatch(path)]


def layers_by_path(network: Network) -> dict[str, list[keras.Layer]]:
    """Blocks and nested models too, and each layer inside them."""
    found: dict[str, list[keras.Layer]] = {}
    for path, layer in _paths(network, network.shared):
        found.setdefault(path, []).extend([layer] if layer else [])
    for name, shared in network.shared.items():
        found.setdefault(name, [shared.model])
        for path, layer in _paths(shared, network.shared):
            found.setdefault(f"{name}.{path}", [layer] if layer else [])
    return found


def layer_network(network: Network, path: str) -> Network:
    """From the model's inputs to the layers that `path` names."""
    outputs = _tensors(network, path, network.shared)
    if not outputs:
        advice = suggest(path, layers_by_path(network), "the layers")
        raise error("unknown-name", f"the model has no layer `{path}`", None, advice)
    needed = set(map(id, upstream(outputs)))
    inputs = {name: tensor for name, tensor in network.inputs.items() if id(tensor) in needed}
    model = model_of(inputs, outputs, network.model.name)
    return replace(network, model=model, inputs=inputs, outputs=outputs)


def part_network(network: Network, name: str) -> Network:
    """A shared model, a block or an application, as a model of its own."""
    step = next((step for step in network.steps if step.path == name), None)
    if shared := network.shared.get(step.kind if step and name not in network.shared else name):
        return shared
    if ports := network.blocks.get(name):
        model = model_of(ports.inputs, ports.outputs, name)  # Keras copies the graph onto new inputs
        outputs = dict(zip(sorted(ports.outputs), model.outputs, strict=True))
        return Network(model, dict(zip(ports.inputs, model.inputs, strict=True)), outputs)
    if step and _is_application(step):
        nested = step.layers[0]
        inputs, outputs = {"input": nested.inputs[0]}, {name: nested.outputs[0]}
        return Network(model_of(inputs, outputs, name), inputs, outputs)
    parts = [
        *network.shared,
        *network.blocks,
        *(step.path for step in network.steps if _is_application(step)),
    ]
    advice = (
        suggest(name, parts, "the parts") if parts else "it has none; `--layer NAME` gives a layer's output"
    )
    raise error("unknown-name", f"the model has no shared model, block or application `{name}`", None, advice)


def _is_application(step: Step) -> bool:
    return lookup("application", step.kind) is not None


def _paths(network: Network, shared: Any) -> Iterator[tuple[str, keras.Layer | None]]:
    for step in network.steps:
        for owner in (*(path for path, _ in step.blocks), step.path):
            yield from ((owner, layer) for layer in step.layers or [None])
        if step.kind in shared:
            yield from ((f"{step.path}.{path}", layer) for path, layer in _paths(shared[step.kind], shared))
        elif step.layers and isinstance(step.layers[0], keras.Model):
            yield from ((f"{step.path}.{layer.name}", layer) for layer in step.layers[0].layers)


def _tensors(network: Network, path: str, shared: Any) -> dict[str, Any]:
    whole: dict[str, Any] = {step.path: step.outputs for step in network.steps}
    whole |= {name: tuple(ports.outputs.values()) for name, ports in network.blocks.items()}
    found: dict[str, Any] = {}
    for name, tensors in whole.items():
        numbered = {f"{name}.{index}": tensor for index, tensor in enumerate(tensors)}
        if matching(path, [name]):
            found |= numbered if len(tensors) > 1 else {name: tensors[0]}
        elif path in numbered:
            found[path] = numbered[path]
    for step in network.steps:
        head = next((name for name in (step.path, step.kind) if f"{path}.".startswith(f"{name}.")), None)
        if not found and head == path and step.kind in shared:
            return _tensors(network, step.path, shared)
        if not found and head and head != path:
            found = _inside(step, head, path.removeprefix(f"{head}."), shared)
    return found


def _inside(step: Step, head: str, rest: str, shared: Any) -> dict[str, Any]:
    if step.kind in shared:
        inner = _tensors(shared[step.kind], rest, shared)
    elif _is_application(step):
        layers = {layer.name: layer for layer in step.layers[0].layers}
        inner = {name: layers[name].output for name in matching(rest, layers)}
    else:
        return {}
    if not inner:
        return {}
    nested, node, _ = step.outputs[0]._keras_history
    probe = keras.Model(nested.input, list(inner.values()), name=f"{nested.name}.probe")
    results = keras.tree.flatten(probe(*nested._inbound_nodes[node].arguments.args))
    return {f"{head}.{name}": tensor for name, tensor in zip(inner, results, strict=True)}
