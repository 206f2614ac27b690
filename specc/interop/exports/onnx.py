"""An ONNX file, through tf2onnx, checked in ONNX Runtime."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import tensorflow as tf
import tf2onnx

from specc.compiler import Network
from specc.interop.exports.probes import answers, converting, in_model_order, input_specs, probe

OPSET = 18


def write_onnx(network: Network, path: Path) -> None:
    specs = input_specs(network.inputs)
    expected = probe(network.model)

    @tf.function
    def serve(*inputs: Any) -> dict[str, Any]:
        return answers(network, inputs)

    with converting("ONNX"):
        handlers = {"Erfc": (_erfc, ["Erfc"])}
        proto, _ = tf2onnx.convert.from_function(serve, [*specs.values()], OPSET, custom_op_handlers=handlers)
        onnx.checker.check_model(proto)  # the converter leaves an operation that it does not know in the file
        path.write_bytes(proto.SerializeToString())
        session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
        outputs = session.run(list(network.outputs), dict(zip(specs, expected.inputs, strict=True)))
        expected.check(in_model_order(network, dict(zip(network.outputs, outputs, strict=True))), "ONNX")


def _erfc(graph: Any, node: Any, name: str, arguments: Any) -> None:
    """`gelu` uses erfc(x), which is 1 - erf(x)."""
    dtype = tf2onnx.utils.map_onnx_to_numpy_type(graph.get_dtype(node.input[0]))
    one = graph.make_const(tf2onnx.utils.make_name("one"), np.ones((), dtype))
    erf = graph.make_node("Erf", [node.input[0]])
    node.type = "Sub"
    graph.replace_inputs(node, [one.output[0], erf.output[0]])
