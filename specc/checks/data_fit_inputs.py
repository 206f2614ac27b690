"""One input's data against the layers that they reach."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from specc.catalogue import lookup
from specc.compiler import Network, Step
from specc.data.examples import window_shape
from specc.diagnostics import Diagnostic
from specc.spec import LayerSpec, Shape, Spec

if TYPE_CHECKING:
    from specc.data.channels import Channel
    from specc.data.encoded import Extent

# Layers that move values about, or vary them, and leave their scale alone.
_KEEP_SCALE = (
    "Identity", "Flatten", "Reshape", "Permute", "Resizing", "CenterCrop", "Cropping", "ZeroPadding",
    "UpSampling", "MaxPooling", "AveragePooling", "Dropout", "Random",
)  # fmt: skip
_WEIGH_PIXELS = ("Dense", "Conv", "SeparableConv", "DepthwiseConv", "LSTM", "GRU", "SimpleRNN")
_BRIGHT = 100  # pixels that reach this have not been scaled
_DIM = 16  # and those that stay below this have been


@dataclass(frozen=True)
class _Reach:
    """The data as they arrive at a layer."""

    step: Step
    scale: float = 1.0  # the product of the Rescaling layers on the way


def fits(shape: Shape, wanted: Shape) -> bool:
    same = (None in (size, other) or size == other for size, other in zip(shape, wanted, strict=False))
    return len(shape) == len(wanted) and all(same)


def written(shape: Shape) -> str:
    return str(list(shape)).replace("None", "null")


def check_input(spec: Spec, network: Network, channel: Channel, extent: Extent) -> Diagnostic | None:
    feed, tensor = channel.feed, network.inputs[channel.feed.port]
    window = spec.data.windows.arguments["length"] if spec.data and spec.data.windows else None
    shape, wanted = window_shape(channel.encoder.kind, channel.shape, window), tuple(tensor.shape[1:])
    declared = next(given for given in spec.model.inputs if given.name == feed.port)
    if not fits(shape, wanted):
        message = (
            f"the data give '{feed.port}' the shape {written(shape)}, but the model takes {written(wanted)}"
        )
        help = "leave out `model.inputs`, so that the data decide; or use the encoder's `reshape` or `size`"
        return Diagnostic("input-shape", message, declared.position, help)
    reached = list(_reached(network, feed.port, 1.0))
    for reach in reached:
        if (
            reach.step.kind == "Embedding"
            and reach.scale == 1
            and (found := _check_ids(reach.step, channel, extent))
        ):
            return found
    if "int" in tensor.dtype and not extent.whole:
        message = f"input '{feed.port}' is {tensor.dtype}, which would cut the fractions off its data"
        return Diagnostic("input-type", message, declared.position, "remove the input's `dtype`")
    return next((found for reach in reached if (found := _check_pixels(reach, channel, extent))), None)


def _reached(network: Network, path: str, scale: float) -> Iterator[_Reach]:
    """The first layers after `path` that compute something, looking into shared models."""
    for step in (step for step in network.steps if path in step.sources):
        if inner := network.shared.get(step.kind):
            for name, source in zip(inner.inputs, step.sources, strict=False):
                yield from _reached(inner, name, scale) if source == path else ()
        elif step.kind.startswith(_KEEP_SCALE):
            yield from _reached(network, step.path, scale)
        elif step.kind == "Rescaling" and isinstance(factor := _argument(step, "scale"), int | float):
            yield _Reach(step, scale * factor)
            yield from _reached(network, step.path, scale * factor)
        else:
            yield _Reach(step, scale)


def _argument(step: Step, name: str, default: Any = None) -> Any:
    return step.spec.kind.arguments.get(name, default) if isinstance(step.spec, LayerSpec) else default


def _check_ids(step: Step, channel: Channel, extent: Extent) -> Diagnostic | None:
    feed, size = channel.feed, _argument(step, "input_dim")
    if not extent.whole:
        message = f"Embedding '{step.path}' takes ids, but '{feed.name}' holds fractions"
        help = f"encode a category with `{{id: {feed.fields[0]}}}`, and words with `text`"
        return Diagnostic("id-range", message, feed.kind.position, help)
    if extent.low.value < 0:
        message = (
            f"{extent.low.where} is {extent.low.value:.0f}, but Embedding '{step.path}' takes ids from 0"
        )
        return Diagnostic(
            "id-range", message, extent.low.position, f"number them with `{{id: {feed.fields[0]}}}`"
        )
    help = f"write `input_dim: $data.{feed.name}.tokens`"
    if (tokens := channel.encoder.sizes.get("tokens", 0)) > size and not channel.encoder.then:
        message = f"'{feed.name}' has {tokens:,} ids, but this Embedding has rows for {size:,}"
        return Diagnostic("id-range", message, step.spec.position, help)
    if extent.high.value >= size:
        message = (
            f"{extent.high.where} is {extent.high.value:.0f}, but '{step.path}' takes ids below {size:,}"
        )
        return Diagnostic("id-range", message, extent.high.position, help)
    return None


def _check_pixels(reach: _Reach, channel: Channel, extent: Extent) -> Diagnostic | None:
    step, name, encoder = reach.step, channel.feed.name, channel.encoder
    peak = max(abs(extent.low.value), abs(extent.high.value))
    bytes_ = extent.whole and extent.low.value >= 0 and _BRIGHT <= peak <= 255
    stored_as_bytes = getattr(encoder, "dtype", None) == "uint8"
    pictures = encoder.kind == "image" or (encoder.kind == "array" and len(channel.shape) > 1)
    if not (pictures or stored_as_bytes):
        return None
    span = f"{extent.low.value * reach.scale:.3g} to {extent.high.value * reach.scale:.3g}"
    found = Diagnostic("pixels-scaled-twice", "", step.spec.position, severity="warning")
    if step.kind == "Rescaling" and abs(reach.scale) < 0.01 and 0 < peak * abs(reach.scale) < _DIM / 255:
        message = f"the pixels of '{name}' are scaled already, and this Rescaling leaves them at {span}"
        return replace(found, message=message, help="scale them once: here, or in the encoder")
    prepares = lookup("application", step.kind) and _argument(step, "include_preprocessing", True)
    if prepares and peak * abs(reach.scale) < _DIM:
        message = (
            f"{step.kind} takes pixels of 0 to 255 and scales them itself, but '{name}' arrives as {span}"
        )
        return replace(found, message=message, help="remove the scaling before it, or add `Rescaling: 255`")
    if (
        step.kind.startswith(_WEIGH_PIXELS)
        and reach.scale == 1
        and (bytes_ or (encoder.kind == "image" and peak > _BRIGHT))
    ):
        message = f"the pixels of '{name}' reach this layer as {span}, which makes training slow or unstable"
        return replace(
            found, code="pixels-not-scaled", message=message, help="put `Rescaling: $(1 / 255)` before it"
        )
    return None
