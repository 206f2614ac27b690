"""Which layers train in each phase."""

from collections.abc import Iterator
from contextlib import contextmanager

import keras

from specc.compiler.network import Network
from specc.compiler.parts import layers_by_path, matching
from specc.diagnostics import Collector, suggest
from specc.spec import Reference, Spec


def apply_phase(network: Network, spec: Spec, index: int) -> None:
    """Phases build on each other. The network must be compiled again afterwards."""
    phases = spec.train.phases[: index + 1]
    if not any(phase.freeze or phase.unfreeze for phase in phases):
        return
    paths, problems = layers_by_path(network), Collector()
    for phase in phases:
        for reference in phase.freeze:
            for layer in named_layers(reference, paths, problems):
                layer.trainable = False
        for reference in phase.unfreeze:
            _unfreeze(named_layers(reference, paths, problems), network.model)
    problems.raise_if_failed()


@contextmanager
def trainability_kept(model: keras.Model) -> Iterator[None]:
    before = [(layer, layer.trainable) for layer in model._flatten_layers()]
    try:
        yield
    finally:
        if any(layer.trainable != was for layer, was in before):
            _set_trainable(model, {id(layer): was for layer, was in before})


def named_layers(
    reference: Reference, paths: dict[str, list[keras.Layer]], problems: Collector
) -> list[keras.Layer]:
    found = matching(reference.path, paths)
    if not found:
        advice = suggest(reference.path, paths, "the layers")
        problems.error("unknown-name", f"no layer matches `{reference.path}`", reference.position, advice)
    return [layer for path in found for layer in paths[path]]


def _unfreeze(layers: list[keras.Layer], model: keras.Model) -> None:
    # Statistics that start to move undo what was learnt, so BatchNormalization has to be asked for by itself.
    named = all(isinstance(layer, keras.layers.BatchNormalization) for layer in layers)
    opened = {id(inner) for layer in layers for inner in layer._flatten_layers()}

    def wanted(layer: keras.Layer) -> bool:
        held = isinstance(layer, keras.layers.BatchNormalization) and not named
        return layer.trainable or (id(layer) in opened and not held)

    _set_trainable(model, {id(layer): wanted(layer) for layer in model._flatten_layers()})


def _set_trainable(layer: keras.Layer, wanted: dict[int, bool]) -> None:
    """Keras hides the weights inside a frozen parent, and setting a parent sets all its children."""
    layer.trainable = any(wanted[id(inner)] for inner in layer._flatten_layers())
    for child in layer._flatten_layers(include_self=False, recursive=False):
        _set_trainable(child, wanted)
