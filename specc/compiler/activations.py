"""What an output went through last, which tells logits from probabilities."""

from typing import Any

import keras

from specc.compiler.tracing import sources_of

_PASS_THROUGH = (
    "Identity", "Reshape", "Flatten", "Permute", "RepeatVector", "Squeeze", "ExpandDims", "Transpose",
    "GetItem", "Cast", "Dropout", "SpatialDropout", "ActivityRegularization", "Masking", "Cropping",
    "UpSampling", "Resizing", "GlobalAveragePooling", "AveragePooling", "Average", "Concatenate",
)  # fmt: skip
_AFFINE = ("BatchNormalization", "LayerNormalization", "Embedding")
_OPERATIONS = {
    "Softmax": "softmax",
    "Sigmoid": "sigmoid",
    "LogSoftmax": "log_softmax",
    "ReLU": "relu",
    "Relu": "relu",
}


def final_activation(tensor: Any) -> str | None:
    """An activation's name, through reshapes and nested models; None where it cannot be told."""
    return _follow(tensor, {}, {})


def _follow(tensor: Any, outside: dict[int, Any], known: dict[int, str | None]) -> str | None:
    """`outside` holds what the inputs of the nested models on the way were given."""
    if id(tensor) in outside:
        rest = {key: given for key, given in outside.items() if key != id(tensor)}
        return _follow(outside[id(tensor)], rest, {})
    (operation, _, index), sources = tensor._keras_history, sources_of(tensor)
    while isinstance(operation, keras.layers.TimeDistributed | keras.layers.SpectralNormalization):
        operation = operation.layer
    name = type(operation).__name__
    if isinstance(operation, keras.Model) and getattr(operation, "outputs", None):
        given = dict(zip(map(id, operation.inputs), sources, strict=False))
        return _follow(operation.outputs[index], outside | given, {})
    if not type(operation).__module__.startswith("keras."):
        return None
    activation = getattr(getattr(operation, "activation", None), "__name__", None)
    if name.startswith(_PASS_THROUGH) or (name == "Activation" and activation == "linear"):
        if id(tensor) not in known:  # branches that join again would be walked once for each path
            found = {_follow(source, outside, known) for source in sources}
            known[id(tensor)] = found.pop() if len(found) == 1 else None
        return known[id(tensor)]
    return activation or ("linear" if name in _AFFINE else _OPERATIONS.get(name))
