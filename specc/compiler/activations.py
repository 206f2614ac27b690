"""What an output went through last, which tells logits from probabilities."""

from typing import Any

import keras

_PASS_THROUGH = (
    "Identity", "Reshape", "Flatten", "Permute", "RepeatVector", "Squeeze", "ExpandDims", "Transpose", "GetItem",
    "Cast", "Dropout", "SpatialDropout", "ActivityRegularization", "Masking", "Cropping", "UpSampling", "Resizing",
    "GlobalAveragePooling", "AveragePooling", "Average", "Concatenate",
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
    operation, node, index = tensor._keras_history
    while isinstance(operation, keras.layers.TimeDistributed | keras.layers.SpectralNormalization):
        operation = operation.layer
    name = type(operation).__name__
    sources = tensor._keras_history.operation._inbound_nodes[node].input_tensors
    if isinstance(operation, keras.Model):
        inner = getattr(operation, "outputs", None)
        return final_activation(inner[index]) if inner else None
    if not type(operation).__module__.startswith("keras."):
        return None
    activation = getattr(getattr(operation, "activation", None), "__name__", None)
    if name.startswith(_PASS_THROUGH) or (name == "Activation" and activation == "linear"):
        found = {final_activation(source) for source in sources}
        return found.pop() if len(found) == 1 else None
    return activation or ("linear" if name in _AFFINE else _OPERATIONS.get(name))
