"""A LiteRT (TensorFlow Lite) file that needs only the built-in operations."""

import tempfile
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from specc.compiler import Network
from specc.interop.exports.probes import answers, converting, in_model_order, input_specs, probe
from specc.interop.exports.saved_model import save_endpoints


def write_litert(network: Network, path: Path) -> bool:
    """Returns whether the batch size had to be fixed at 1, as the loop of a recurrent layer demands."""
    model = network.model
    one_row = any(isinstance(layer, keras.layers.RNN) for layer in model._flatten_layers())
    specs = input_specs(network.inputs, 1 if one_row else None)
    expected = probe(model, 1 if one_row else 2)

    def serve(inputs: dict[str, Any]) -> dict[str, Any]:
        return answers(network, (inputs[name] for name in specs))

    with converting("LiteRT"), tempfile.TemporaryDirectory() as folder:
        # Only by way of a SavedModel does the converter take the values of Keras 3's variables.
        save_endpoints(model, {"serve": (serve, specs)}, Path(folder))
        converter = tf.lite.TFLiteConverter.from_saved_model(folder, signature_keys=["serving_default"])
        path.write_bytes(converter.convert())
        runner = tf.lite.Interpreter(model_content=path.read_bytes()).get_signature_runner()
        outputs = runner(**dict(zip(specs, expected.inputs, strict=True)))
        expected.check(in_model_order(network, outputs), "LiteRT")
    return one_row
