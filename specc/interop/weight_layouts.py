"""One layer's weights, from the layout of an older Keras to today's."""

from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

Arrays = list[np.ndarray]
_layers = keras.layers


@dataclass(frozen=True)
class Origin:
    version: int
    theano: bool = False  # its convolutions flipped their kernels


def stored_count(layer: Any, origin: Origin) -> int:
    """Keras 1 kept each gate's weights apart."""
    if isinstance(layer, _layers.Bidirectional):
        return 2 * stored_count(layer.forward_layer, origin)
    return len(layer.weights) * (len(_gates(layer) or "1") if origin.version == 1 else 1)


def upgrade(layer: Any, arrays: Arrays, origin: Origin) -> Arrays:
    """Raises ValueError or IndexError where `arrays` cannot be this layer's."""
    if isinstance(layer, _layers.Bidirectional):
        half = len(arrays) // 2
        forward, backward = layer.forward_layer, layer.backward_layer
        return upgrade(forward, arrays[:half], origin) + upgrade(backward, arrays[half:], origin)
    gates = _gates(layer)
    if gates and len(arrays) == 3 * len(gates):
        order = [("icfo" if len(gates) == 4 else gates).index(gate) for gate in gates]  # Keras 1's
        axis = 0 if _filters_first(layer, origin) else -1
        arrays = [np.concatenate([arrays[3 * gate + part] for gate in order], axis) for part in range(3)]
    if hasattr(layer, "kernel_size"):
        return [_kernel(layer, array, origin) if array.ndim > 1 else array for array in arrays]
    if gates and len(arrays) == 3 and arrays[2].shape == (2 * arrays[0].shape[1],):
        return _from_cudnn(arrays, len(gates))
    return arrays


def gate_factors(layer: Any, ratio: float) -> list[Any]:
    """What to multiply each weight by, so that gates which use hard_sigmoid see `ratio` times their input."""
    if isinstance(layer, _layers.Bidirectional):
        return gate_factors(layer.forward_layer, ratio) + gate_factors(layer.backward_layer, ratio)
    cell = getattr(layer, "cell", layer)
    if isinstance(cell, _layers.StackedRNNCells):
        return [factor for inner in cell.cells for factor in gate_factors(inner, ratio)]
    factor: Any = 1
    if getattr(cell, "recurrent_activation", None) is keras.activations.hard_sigmoid:
        gates = _gates(layer)
        factor = np.repeat(
            [1 if gate == "c" else ratio for gate in gates], layer.weights[0].shape[-1] // len(gates)
        )
    return [factor] * len(layer.weights)


def _gates(layer: Any) -> str:
    """A letter for each gate, in the order of the kernel's columns; `c` is the candidate state."""
    cell = type(getattr(layer, "cell", layer)).__name__
    return "ifco" if cell.endswith("LSTMCell") else "zrc" if cell == "GRUCell" else ""


def _filters_first(layer: Any, origin: Origin) -> bool:
    return origin.version == 1 and getattr(layer, "data_format", None) == "channels_first"


def _kernel(layer: Any, kernel: np.ndarray, origin: Origin) -> np.ndarray:
    rank = len(layer.kernel_size)
    transposed = type(layer).__name__.endswith("Transpose")
    if origin.version == 1 and rank == 1 and kernel.ndim == 4:  # it was a 2D convolution of width 1
        early = kernel.shape != (layer.kernel_size[0], 1, *layer.weights[0].shape[1:])
        kernel = (kernel.transpose(2, 3, 1, 0) if early else kernel)[:, 0]
    elif _filters_first(layer, origin):
        kernel = kernel.transpose(*range(2, kernel.ndim), 1, 0)
    if origin.version == 1 and transposed:
        kernel = kernel.swapaxes(-1, -2)
    return np.flip(kernel, tuple(range(rank))) if origin.theano else kernel


def _from_cudnn(arrays: Arrays, gates: int) -> Arrays:
    """cuDNN keeps each gate's matrices transposed, and has two biases where an LSTM has one."""
    kernel, recurrent, bias = arrays
    biases = bias.reshape(2, -1)
    return [
        np.hstack([part.T.reshape(part.shape, order="F") for part in np.hsplit(kernel, gates)]),
        np.hstack([part.T for part in np.hsplit(recurrent, gates)]),
        biases.sum(axis=0) if gates == 4 else biases,
    ]
