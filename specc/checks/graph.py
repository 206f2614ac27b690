"""Mistakes in how built layers follow each other."""

from collections.abc import Iterator
from typing import Any

import keras

from specc.compiler import Network, Step, final_activation
from specc.compiler.masks import is_visible, mask_of
from specc.diagnostics import Diagnostic, warning
from specc.spec import LayerSpec


def check(network: Network) -> Iterator[Diagnostic]:
    for each in (network, *network.shared.values()):
        yield from _unused(each)
        for step in each.steps:
            if isinstance(step.spec, LayerSpec) and step.kind != "Lambda" and step.outputs:
                yield from _softmax(step, step.spec)
                yield from _dropped_mask(step)
    for name, tensor in network.outputs.items():
        step = step_of(network, name)
        if "Dropout" in step.kind or isinstance(tensor._keras_history.operation, keras.layers.Dropout):
            message = f"Dropout on output '{name}' zeroes predictions while training"
            yield warning("dropout-on-output", message, step.spec.position, "move it before the last layer")


def step_of(network: Network, output: str) -> Step:
    """The layer that an output leaves last, inside a block or a shared model too."""
    tensor = network.outputs[output]
    made = {id(each): step for step in network.steps for each in step.outputs}
    step = made.get(id(tensor)) or made[id(_sources(tensor)[0])]  # a named output may be a copy
    if (shared := network.shared.get(step.kind)) and len(shared.outputs) == 1:
        return step_of(
            Network(shared.model, shared.inputs, shared.outputs, shared.steps, network.shared),
            *shared.outputs,
        )
    return step


def _sources(tensor: Any) -> list[Any]:
    operation, node, _ = tensor._keras_history
    return operation._inbound_nodes[node].input_tensors


def _unused(network: Network) -> Iterator[Diagnostic]:
    """Only the end of a dead branch: what leads to it comes alive with it."""
    read = {source for step in network.steps for source in step.sources}
    ends = {id(each) for tensor in network.outputs.values() for each in (tensor, *_sources(tensor))}
    for step in network.steps:
        if step.path not in read and not any(id(output) in ends for output in step.outputs):
            advice = "name it in a later `from` or under `outputs`, or remove it"
            yield warning("unused-layer", f"no output depends on `{step.path}`", step.spec.position, advice)


def _softmax(step: Step, layer: LayerSpec) -> Iterator[Diagnostic]:
    output, arguments = step.outputs[0], layer.kind.arguments
    inner = getattr(arguments.get("layer"), "arguments", arguments)
    if step.kind != "Softmax" and inner.get("activation") != "softmax":
        return
    if output.shape[-1] == 1 and arguments.get("axis", -1) == -1:
        advice = "for two classes, use `sigmoid` with `binary_crossentropy`; for more, a unit for each"
        yield Diagnostic("softmax-one-unit", "a softmax over one unit is always 1", layer.position, advice)
    elif step.kind in ("Softmax", "Activation") and final_activation(_sources(output)[0]) == "softmax":
        message = "what comes in has been through a softmax already"
        yield warning("double-softmax", message, layer.position, "remove one of the two")


def _dropped_mask(step: Step) -> Iterator[Diagnostic]:
    layer, sources = step.layers[0], _sources(step.outputs[0])
    masks = [mask_of(source) is not None for source in sources]
    if not any(masks) or step.kind.startswith("code.") or isinstance(layer, keras.Model):
        return
    if isinstance(layer, keras.layers.RNN | keras.layers.Bidirectional):
        # Only a mask from across the edge of a shared model is not handed over by name.
        lost = not is_visible(mask_of(sources[0])) and masks[0] and (layer.return_sequences or len(masks) > 1)
        advice = "keep it on the same side of the shared model's edge as the layer that makes the mask"
    elif len(masks) > 1:
        lost = not all(masks) and not step.kind.endswith("Attention") and len(step.sources) > 1
        advice = "join them in a Lambda, which keeps the mask"
    else:
        lost = mask_of(step.outputs[0]) is None and step.kind != "GlobalAveragePooling1D"
        advice = "use a layer that heeds masks, or remove `mask_zero`"
    if lost:
        message = f"`{step.kind}` drops the mask of what comes in, so padding counts as data from here on"
        yield warning("mask-dropped", message, step.spec.position, advice)
