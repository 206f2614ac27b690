"""Python functions as TensorFlow graphs that are cheap to call."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf


def trace(function: Callable[..., Any], *signature: Any, compiled: bool = False) -> Any:
    """Like Keras, this leaves Python's control flow alone. With `compiled`, XLA runs the graph."""
    traced = tf.function(function, autograph=False, jit_compile=compiled or None)
    return traced.get_concrete_function(*signature)


def call(graph: Any, *tensors: tf.Tensor) -> Any:
    """Without matching arguments to the signature, which takes as long as ten steps of a small model."""
    return graph._call_flat(list(tensors), graph.captured_inputs)
