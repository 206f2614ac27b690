"""One target's data against its output and its loss."""

from typing import TYPE_CHECKING

from specc.checks.data_fit_inputs import fits, written
from specc.compiler import Network
from specc.data.encoders import Class, Labels
from specc.diagnostics import Diagnostic, Position
from specc.spec import Kind, LayerSpec, Shape, Spec

if TYPE_CHECKING:
    from specc.data.channels import Channel
    from specc.data.encoded import Extent

_INFINITY = float("inf")
_REACH = {
    "sigmoid": (0, 1),
    "softmax": (0, 1),
    "tanh": (-1, 1),
    "relu": (0, _INFINITY),
    "softplus": (0, _INFINITY),
}
_NON_NEGATIVE = ("Poisson", "MeanSquaredLogarithmicError")


def check_target(spec: Spec, network: Network, channel: Channel, extent: Extent) -> Diagnostic | None:
    feed = channel.feed
    loss, output = spec.objectives[feed.port].loss, tuple(network.outputs[feed.port].shape[1:])
    if loss is None or loss.name in ("Circle", "CTC") or feed.task is None:
        return None  # these compare an output with something other than its likeness
    layer = next((step.spec for step in network.steps if step.path == feed.port), None)
    position = layer.position if layer else feed.kind.position
    if feed.task == "custom" and loss.name not in ("Dice", "Tversky"):
        return None
    if not output:
        output = (1,)  # Keras gives such an output the target's last axis
    return (
        _check_classes(channel, output, position)
        or _check_shape(channel, output, position)
        or _check_labels(channel, extent, loss, output)
        or (_check_reach(channel, extent, layer) if isinstance(layer, LayerSpec) else None)
    )


def _check_classes(channel: Channel, output: Shape, position: Position) -> Diagnostic | None:
    feed, encoder, units = channel.feed, channel.encoder, output[-1]
    named = isinstance(encoder, Class | Labels) and not encoder.then
    count = encoder.sizes.get("classes") if named or feed.task == "sparse" else None
    indexed = isinstance(encoder, Class) and not encoder.one_hot
    if count is None or units is None or (indexed and feed.task == "regression"):
        return None
    message = f"'{feed.title}' has {count:,} classes, but this output has {units:,} unit{'s' * (units != 1)}"
    help = f"give it `$data.{feed.name}.classes` units"
    if indexed and feed.task == "binary":
        help = f"a binary loss tells two apart: {help}, a softmax and `sparse_categorical_crossentropy`"
        return Diagnostic("class-count", message, position, help) if count > 2 else None
    if units > count and feed.task == "sparse":
        return Diagnostic("class-count", message, position, help, "warning") if named else None
    return Diagnostic("class-count", message, position, help) if units != count else None


def _check_shape(channel: Channel, output: Shape, position: Position) -> Diagnostic | None:
    feed, shape = channel.feed, channel.shape
    wanted = output[:-1] if feed.task == "sparse" else output
    # Keras adds or drops a last axis of one, and broadcasts the rest without a word.
    if (
        fits(shape, wanted)
        or fits(shape, (*wanted, 1))
        or (feed.task != "sparse" and fits((*shape, 1), wanted))
    ):
        return None
    message = (
        f"this output has the shape {written(output)}, but its target '{feed.title}' has {written(shape)}"
    )
    if feed.task == "sparse" and fits(shape, output):
        help = "the targets look one-hot: use `categorical_crossentropy`"
    elif feed.task == "one_hot" and shape in (output[:-1], (*output[:-1], 1)):
        help = "the targets look like class numbers: use `sparse_categorical_crossentropy`"
    elif len(output) > len(shape):
        help = "put `Flatten` or a global pooling layer before it, or drop `return_sequences`"
    else:
        help = (
            f"make the layer give {written(shape)}"
            if feed.task != "sparse"
            else "it needs one class for each target"
        )
    return Diagnostic("target-shape", message, position, help)


def _check_labels(channel: Channel, extent: Extent, loss: Kind, output: Shape) -> Diagnostic | None:
    feed = channel.feed
    low, high, help = 0.0, 1.0, "scale it with `then`, as in `x / 255`, or use `class` for classes"
    if feed.task == "sparse":
        high, help = (output[-1] or _INFINITY) - 1, f"give the output `$data.{feed.name}.classes` units"
        if not extent.whole:
            message = f"{loss.name} takes class numbers, but '{feed.title}' holds fractions"
            return Diagnostic("label-range", message, feed.kind.position, "for a quantity, use `mse`")
    elif loss.name in ("Hinge", "SquaredHinge"):
        low = -1
    elif loss.name in _NON_NEGATIVE:
        high, help = _INFINITY, "do not standardize the target, or use `mse`"
    elif feed.task == "regression":
        return None
    for bound in (extent.high, extent.low):
        if not low - 1e-6 <= bound.value <= high + 1e-6 and bound.value != loss.arguments.get("ignore_class"):
            takes = f"{low:g} to {high:g}" if high < _INFINITY else f"{low:g} or more"
            message = f"{bound.where} gives {bound.value:g}, but {loss.name} takes {takes} for '{feed.port}'"
            return Diagnostic("label-range", message, bound.position, help)
    return None


def _check_reach(channel: Channel, extent: Extent, layer: LayerSpec) -> Diagnostic | None:
    activation = layer.kind.arguments.get("activation")
    if channel.feed.task != "regression" or layer.kind.name.endswith(("LSTM", "GRU", "RNN")):
        return None
    low, high = (
        _REACH.get(activation, (-_INFINITY, _INFINITY))
        if isinstance(activation, str)
        else (-_INFINITY, _INFINITY)
    )
    slack = (extent.high.value - extent.low.value) / 10  # noise may take a few targets past the edge
    if extent.low.value >= low - slack and extent.high.value <= high + slack:
        return None
    span = f"{extent.low.value:.3g} to {extent.high.value:.3g}"
    message = f"'{channel.feed.title}' runs from {span}, which an output with {activation} cannot reach"
    return Diagnostic(
        "target-range", message, layer.position, "remove the activation, or scale the target", "warning"
    )
