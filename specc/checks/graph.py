"""Mistakes in how built layers follow each other."""

from collections.abc import Iterator

import keras

from specc.catalogue import lookup
from specc.compiler import Network, Step, final_activation
from specc.compiler.masks import is_visible, mask_of
from specc.compiler.tracing import sources_of
from specc.diagnostics import Diagnostic, warning
from specc.spec import LayerSpec

_SAME_SIDE = "keep it on the same side of a shared model's edge as the layer that makes the mask"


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
    step = made.get(id(tensor)) or made[id(sources_of(tensor)[0])]  # a named output may be a copy
    if (shared := network.shared.get(step.kind)) and len(shared.outputs) == 1:
        return step_of(
            Network(shared.model, shared.inputs, shared.outputs, shared.steps, network.shared),
            *shared.outputs,
        )
    return step


def _unused(network: Network) -> Iterator[Diagnostic]:
    """Only the end of a dead branch: what leads to it comes alive with it."""
    read = {source for step in network.steps for source in step.sources}
    ends = {id(each) for tensor in network.outputs.values() for each in (tensor, *sources_of(tensor))}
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
    elif step.kind in ("Softmax", "Activation") and final_activation(sources_of(output)[0]) == "softmax":
        message = "what comes in has been through a softmax already"
        yield warning("double-softmax", message, layer.position, "remove one of the two")


def _dropped_mask(step: Step) -> Iterator[Diagnostic]:
    layer, sources = step.layers[0], sources_of(step.outputs[0])
    # Wherever the compiler has carried a mask on, a nested model comes last.
    maker = step.outputs[0]._keras_history.operation
    masks = [mask_of(source) is not None for source in sources]
    if not any(masks) or step.kind.startswith("code.") or isinstance(maker, keras.Model):
        return
    if isinstance(layer, keras.layers.RNN | keras.layers.Bidirectional):
        # Only a mask from across the edge of a shared model is not handed over by name.
        lost = not is_visible(mask_of(sources[0])) and masks[0] and (layer.return_sequences or len(masks) > 1)
        advice = _SAME_SIDE
    elif len(masks) > 1:
        lost = not all(masks) and not step.kind.endswith(("Attention", "Concatenate"))
        advice = _SAME_SIDE
    else:
        lost = mask_of(step.outputs[0]) is None and step.kind != "GlobalAveragePooling1D"
        advice = "use a layer that heeds masks, or remove `mask_zero`"
    if lost:
        message = f"`{step.kind}` drops the mask of what comes in, so padding counts as data from here on"
        yield warning("mask-dropped", message, step.spec.position, advice)


def scaled_twice(network: Network) -> Iterator[Diagnostic]:
    """For when the data, which would tell for certain, are not at hand."""
    for graph in (network, *network.shared.values()):
        shrinking = {step.path for step in graph.steps if _shrinks_pixels(step)}
        for step in graph.steps:
            scales = step.path in shrinking or lookup("application", step.kind)
            if scales and shrinking.intersection(step.sources):
                message = f"`{step.kind}` takes pixels of 0 to 255, but they have been scaled already"
                yield warning(
                    "pixels-scaled-twice", message, step.spec.position, "remove the `Rescaling` before it"
                )


def _shrinks_pixels(step: Step) -> bool:
    scale = step.layers[0].scale if step.kind == "Rescaling" else None
    return isinstance(scale, float) and 1 / 300 < scale < 1 / 100
