"""Walking a symbolic Keras graph backwards."""

from collections.abc import Iterator
from typing import Any

import keras


def sources_of(tensor: Any) -> list[Any]:
    operation, node, _ = tensor._keras_history
    return operation._inbound_nodes[node].input_tensors


def upstream(tensors: Any) -> Iterator[Any]:
    """These tensors and all that they depend on, once each: `get_source_inputs` walks every path."""
    waiting, seen = keras.tree.flatten(tensors), set()
    while waiting:
        if id(tensor := waiting.pop()) not in seen:
            seen.add(id(tensor))
            waiting += sources_of(tensor)
            yield tensor
