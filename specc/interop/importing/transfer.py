"""Weights from an imported model into the network that its spec builds, whatever was renamed or folded."""

from typing import Any

import keras

from specc.compiler import Network, assign_weights, keras_name
from specc.diagnostics import SpeccError, error
from specc.interop.building import Twin
from specc.interop.exports.probes import probe, run
from specc.interop.importing.drafting import Draft


def transfer(twin: Twin, draft: Draft, network: Network) -> None:
    """Folding keeps the order of the layers, so that order pairs them. The outputs are then compared."""
    shared = [part.model for part in network.shared.values()]
    for title, owned in draft.owners.items():
        sources = [twin.layers[layer] for layer in owned if twin.layers[layer].weights]
        held = (layer for step in network.shared.get(title, network).steps for layer in step.layers)
        targets = [layer for layer in held if layer.weights and getattr(layer, "layer", layer) not in shared]
        if list(map(_shapes, sources)) != list(map(_shapes, targets)):
            raise _unfaithful("has other weights")
        for source, target in zip(sources, targets, strict=True):
            assign_weights(target, source.get_weights())
    expected = probe(twin.model)
    outputs = run(network.model, expected.inputs)
    ordered = [outputs[keras_name(name)] for name in network.outputs] if len(network.outputs) > 1 else outputs
    if difference := expected.difference(ordered):
        raise _unfaithful(f"gives {difference}")


def _shapes(layer: keras.Layer) -> list[Any]:
    return [tuple(weight.shape) for weight in layer.weights]


def _unfaithful(what: str) -> SpeccError:
    advice = "nothing was written; `specc.model_from_yaml` and `load_weights` open the model as it is"
    return error("import-differs", f"the spec for this model {what}", help=advice)
