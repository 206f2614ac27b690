"""From kinds to Keras objects, and from a bound `Spec` to a compiled Keras model."""

import specc.compiler.startup  # noqa: F401  (first, because it is what imports TensorFlow)
from specc.compiler.activations import final_activation
from specc.compiler.code import Code
from specc.compiler.expressions import apply_expression
from specc.compiler.freezing import apply_phase
from specc.compiler.graphs import build_network
from specc.compiler.kinds import instantiate
from specc.compiler.monitors import log_keys, monitor_of
from specc.compiler.network import Network, Step, keras_name
from specc.compiler.objectives import compile_network, gives_logits
from specc.compiler.parts import layer_network, part_network
from specc.compiler.weights import assign_weights, load_pretrained, load_weights

__all__ = [
    "Code",
    "Network",
    "Step",
    "apply_expression",
    "apply_phase",
    "assign_weights",
    "build_network",
    "compile_network",
    "final_activation",
    "gives_logits",
    "instantiate",
    "keras_name",
    "layer_network",
    "load_pretrained",
    "load_weights",
    "log_keys",
    "monitor_of",
    "part_network",
]
