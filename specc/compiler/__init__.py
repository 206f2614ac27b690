"""From kinds to Keras objects, and from a bound `Spec` to a compiled Keras model."""

from specc.compiler.network import Network, Step, keras_name

__all__ = ["Network", "Step", "keras_name"]
