"""Inputs to try an export on, and what it must give for them."""

import contextlib
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from specc.compiler.network import Network, keras_name
from specc.diagnostics import SpeccError, error
from specc.interop.graphs import unused_name

TOLERANCE = 1e-4  # of the largest value: another runtime adds in another order
_FREE_SIZE = 64  # enough for the poolings of any application


@dataclass(frozen=True)
class Probe:
    inputs: list[Any]  # in the order of the model's
    model: keras.Model
    compute: Callable[[], Any]

    @cached_property
    def outputs(self) -> list[np.ndarray]:
        with _state_kept(self.model):
            return _arrays(self.compute())

    @cached_property
    def random(self) -> list[bool]:
        """An output that samples cannot be compared value by value."""
        with _state_kept(self.model):
            pairs = zip(_arrays(self.compute()), _arrays(self.compute()), strict=True)
        return [not _close(first, second) for first, second in pairs]

    def difference(self, outputs: Any) -> str | None:
        found = _arrays(outputs)
        if [a.shape for a in found] != [a.shape for a in self.outputs]:
            return f"outputs of the shapes {[a.shape for a in found]}"
        for place, (actual, expected) in enumerate(zip(found, self.outputs, strict=True)):
            if not _close(actual, expected) and not self.random[place]:
                return f"{actual.ravel()[:3]} where the model gives {expected.ravel()[:3]}"
        return None

    def check(self, outputs: Any, what: str) -> None:
        if found := self.difference(outputs):
            advice = "nothing was written; `--format keras` holds any model"
            raise error("export-differs", f"the {what} export, when loaded again, gave {found}", help=advice)


def probe(model: keras.Model, rows: int = 2) -> Probe:
    generator = np.random.default_rng(0)
    inputs = [_sample(tensor, rows, generator) for tensor in model.inputs]
    return Probe(inputs, model, lambda: run(model, inputs))


def run(model: keras.Model, inputs: list[Any]) -> Any:
    tensors = [tf.convert_to_tensor(array) for array in inputs]
    packed = keras.tree.pack_sequence_as(model.input, tensors) if len(tensors) > 1 else tensors[0]
    return model(packed, training=False)


def answers(network: Network, inputs: Iterable[Any]) -> dict[str, Any]:
    """The outputs by name, for inputs in the network's order. Unasked, an augmenting layer would act."""
    named = dict(zip(network.inputs, inputs, strict=True))
    return network.unpack_outputs(network.model(network.pack_inputs(named), training=False))


def plain_names(names: Any) -> dict[str, str]:
    """For each name, one of the letters that a TensorFlow signature allows."""
    plain: dict[str, str] = {}
    for name in names:
        spelt = re.sub(r"^(?![A-Za-z])", "x", re.sub(r"[^A-Za-z0-9_]", "_", name))
        plain[name] = unused_name(spelt, plain.values())
    return plain


def input_specs(inputs: Mapping[str, Any], batch: int | None = None) -> dict[str, tf.TensorSpec]:
    names = plain_names(inputs)
    return {
        names[name]: tf.TensorSpec((tensor.shape[0] or batch, *tensor.shape[1:]), tensor.dtype, names[name])
        for name, tensor in inputs.items()
    }


def in_model_order(network: Network, outputs: Mapping[str, Any]) -> dict[str, Any]:
    """Outputs by the spec's names, under the keys by which the model sorts its own."""
    return {keras_name(name): outputs[name] for name in network.outputs}


@contextlib.contextmanager
def converting(what: str) -> Iterator[None]:
    """Converters write to the process's own streams, and raise whatever they meet."""
    try:
        with _silence():
            yield
    except SpeccError, OSError:
        raise
    except Exception as failure:
        said = re.sub(r"\x1b\[\d+m", "", str(failure))
        lacking = sorted(set(re.findall(r"'tf\.(\w+)' op is neither|No Op registered for (\w+)", said)))
        reason = (
            "it lacks " + ", ".join("".join(pair) for pair in lacking) if lacking else " ".join(said.split())
        )
        advice = "`saved_model` and `keras` hold more kinds of layer; `--part` exports a piece of the model"
        raise error("export-failed", f"{what} cannot hold this model: {reason[:300]}", help=advice) from None


@contextlib.contextmanager
def _silence() -> Iterator[None]:
    sys.stdout.flush()
    sys.stderr.flush()
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    with tempfile.TemporaryFile("w") as sink, warnings.catch_warnings(action="ignore"):
        try:
            for stream in saved:
                os.dup2(sink.fileno(), stream)
            with contextlib.redirect_stdout(sink), contextlib.redirect_stderr(sink):
                yield
        finally:
            for stream, copy in saved.items():
                os.dup2(copy, stream)
                os.close(copy)


@contextlib.contextmanager
def _state_kept(model: keras.Model) -> Iterator[None]:
    """Running a model moves its seeds and its recurrent state, which belong to the caller."""
    weights = set(map(id, model.weights))
    state = [(v, v.numpy()) for v in model.non_trainable_variables if id(v) not in weights]
    try:
        yield
    finally:
        for variable, value in state:
            variable.assign(value)


def _sample(tensor: Any, rows: int, generator: np.random.Generator) -> np.ndarray:
    shape = (tensor.shape[0] or rows, *(size or _FREE_SIZE for size in tensor.shape[1:]))
    if tensor.dtype == "string":
        return np.full(shape, "a", object)
    # Any of these may be an id, and every Embedding has a row 0 and a row 1.
    return generator.uniform(0, 2, shape).astype(tensor.dtype)


def _arrays(outputs: Any) -> list[np.ndarray]:
    return [np.asarray(output) for output in keras.tree.flatten(outputs)]


def _close(actual: np.ndarray, expected: np.ndarray) -> bool:
    if expected.dtype.kind in "OSUb":
        return np.array_equal(actual, expected)
    actual, expected = actual.astype(float), expected.astype(float)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
    return np.allclose(actual, expected, rtol=0, atol=TOLERANCE * scale, equal_nan=True)
