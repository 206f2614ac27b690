"""Raw fields to a model's inputs, and its outputs to the data's own terms, from what a run saved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import tensorflow as tf

from specc.catalogue import lookup
from specc.compiler import Network, gives_logits
from specc.data.binding import Task, task_of
from specc.data.encoders import Array, Columns, Encoder, Image, Labels, Text, restore_encoder
from specc.data.encoders.base import Tensor, Tensors
from specc.data.examples import window_shape
from specc.data.keras_cache import imagenet_classes
from specc.spec import Spec


@dataclass(frozen=True)
class Reading:
    """How to read one output."""

    encoder: Encoder | None = None
    task: Task | None = None
    logits: bool = False
    classes: Sequence[str] | None = None  # empty where they go by their numbers

    def decode(self, name: str, output: Tensor) -> dict[str, Tensor]:
        """An output without classes. What `then` did to a target cannot be undone."""
        if self.encoder is None or (self.encoder.then and not isinstance(self.encoder, Text)):
            return {name: output}
        return self.encoder.decode(name, output)


@dataclass(frozen=True, eq=False)
class Codec:
    """Its methods are TensorFlow operations, so they run eagerly or inside a saved graph."""

    network: Network
    inputs: Mapping[str, Encoder]
    outputs: Mapping[str, Reading] = field(default_factory=dict)
    window: int | None = None

    @classmethod
    def of(cls, fitted: Mapping[str, Any] | None, spec: Spec, network: Network) -> Self:
        """Without `fitted`, inputs are taken as they are, and an image is resized."""
        saved = fitted or {"inputs": {}, "targets": {}}
        inputs = {
            name: restore_encoder(saved["inputs"][name])
            if name in saved["inputs"]
            else _as_it_is(name, tensor)
            for name, tensor in network.inputs.items()
        }
        outputs = {
            name: _reading(name, saved["targets"].get(name), spec, network) for name in network.outputs
        }
        windows = spec.data.windows if spec.data and fitted else None
        return cls(network, inputs, outputs, windows.arguments["length"] if windows else None)

    def for_part(self, network: Network, part: Network, path: str) -> Self:
        """For a network cut from this one: up to a layer, or a shared model or block by itself."""
        inputs = {name: self.inputs[name] for name in part.inputs if _same(network, part, name)}
        feeders = next((step.sources for step in network.steps if path in (step.kind, step.path)), None)
        feeders = feeders or next((s.sources for s in network.steps if any(path in b for b in s.blocks)), ())
        raw = len(feeders) == len(part.inputs) and all(feeder in self.inputs for feeder in feeders)
        if len(inputs) < len(part.inputs) and raw:
            inputs = {name: self.inputs[feeder] for name, feeder in zip(part.inputs, feeders, strict=True)}
        if len(inputs) < len(part.inputs):
            return type(self)(part, {name: _as_it_is(name, tensor) for name, tensor in part.inputs.items()})
        if len({encoder.role for encoder in inputs.values()}) == 1:
            inputs = {name: replace(encoder, role="") for name, encoder in inputs.items()}
        return type(self)(part, inputs, window=self.window)

    @property
    def resources(self) -> list[Any]:
        return [resource for encoder in self.inputs.values() for resource in encoder.resources]

    def signature(self, image_bytes: bool = False) -> dict[str, tf.TensorSpec]:
        """The raw fields. With `image_bytes`, an image is the content of a PNG or JPEG file."""
        specs = {}
        for encoder in self.inputs.values():
            for name, spec in encoder.signature().items():
                spec = (
                    tf.TensorSpec([None], tf.string) if image_bytes and isinstance(encoder, Image) else spec
                )
                shape = [None, self.window, *spec.shape[1:]] if self.window else spec.shape
                specs[qualified(encoder, name)] = tf.TensorSpec(shape, spec.dtype)
        return specs

    def example(self, rows: int = 2) -> dict[str, np.ndarray]:
        """Raw fields that fit `signature()`."""
        words = {qualified(e, name): _words(e, name) for e in self.inputs.values() for name in e.fields}
        random, found = np.random.default_rng(0), {}
        for name, spec in self.signature().items():
            shape = [rows, *(size or 32 for size in spec.shape[1:])]
            choices = (
                np.array(words[name], object)
                if spec.dtype == tf.string
                else np.arange(2, dtype=spec.dtype.name)
            )
            found[name] = random.choice(choices, shape)
        return found

    def encode(self, fields: Tensors) -> dict[str, Tensor]:
        encoded = {}
        for name, encoder in self.inputs.items():
            own = {field: tf.convert_to_tensor(fields[qualified(encoder, field)]) for field in encoder.fields}
            tensor = encoder.finish(
                encoder.encode(tf.nest.map_structure(_unrolled, own) if self.window else own)
            )
            shape = window_shape(encoder.kind, tuple(tensor.shape[1:]), self.window)
            tensor = tf.reshape(tensor, [-1, *shape]) if self.window else tensor
            encoded[name] = tf.cast(tensor, self.network.inputs[name].dtype)
        return encoded

    def decode(self, outputs: Tensors, top: int = 1) -> dict[str, Tensor]:
        columns: dict[str, Tensor] = {}
        for name, output in outputs.items():
            reading, output = self.outputs.get(name, Reading()), tf.cast(output, tf.float32)
            if reading.classes is not None:
                columns |= _best_classes(name, self.probabilities(name, output), reading.classes, top)
            else:
                output = tf.sigmoid(output) if reading.logits and reading.task == "binary" else output
                columns |= reading.decode(name, output)
        return {name: c[:, 0] if c.shape.rank == 2 and c.shape[1] == 1 else c for name, c in columns.items()}

    def probabilities(self, name: str, output: Tensor) -> Tensor:
        """Of each class, along the last axis."""
        reading = self.outputs[name]
        if reading.logits:
            output = tf.sigmoid(output) if reading.task == "binary" else tf.nn.softmax(output)
        return tf.concat([1 - output, output], axis=-1) if output.shape[-1] == 1 else output


def qualified(encoder: Encoder, name: str) -> str:
    return f"{encoder.role}.{name}" if encoder.role else name


def _same(network: Network, part: Network, name: str) -> bool:
    return part.inputs[name] is network.inputs.get(name)


def _unrolled(windows: Tensor) -> Tensor:
    rows = tf.reshape(windows, tf.concat([[-1], tf.shape(windows)[2:]], axis=0))
    return tf.ensure_shape(rows, [None, *windows.shape[2:]])


def _words(encoder: Encoder, name: str) -> Sequence[str]:
    if isinstance(encoder, Columns):
        return encoder.categories.get(name, [""])
    return getattr(encoder, "words", None) or getattr(encoder, "names", None) or [""]


def _as_it_is(name: str, tensor: Any) -> Encoder:
    shape = list(tensor.shape[1:])
    if len(shape) == 3 and shape[2] in (1, 3, 4) and None not in shape:
        return Image(fields=[name], size=shape[:2], channels=shape[2], dtype="float32")
    return AsItIs(fields=[name], raw_shape=shape, shape=shape)


@dataclass(frozen=True, kw_only=True)
class AsItIs(Array):
    """For an input that no data were fitted for. Its sizes may be free."""

    def read(self, rows: Any) -> dict[str, np.ndarray]:
        given = rows.source.columns[self.fields[0]].shape
        sizes = [
            own if size is None else size for size, own in zip(self.shape, (*given, *[1] * 8), strict=False)
        ]
        values = Array(fields=self.fields, raw_shape=sizes, shape=sizes).read(rows)
        return {name: array.reshape(-1, *sizes) for name, array in values.items()}

    def encode(self, fields: Tensors) -> Tensor:
        return tf.cast(fields[self.fields[0]], tf.float32)


def _reading(name: str, saved: Mapping[str, Any] | None, spec: Spec, network: Network) -> Reading:
    objective = spec.objectives.get(name)
    loss, shape = objective.loss if objective else None, network.outputs[name].shape
    encoder, task = restore_encoder(saved) if saved else None, task_of(loss)
    logits = loss is not None and ("Hinge" in loss.name or gives_logits(spec, name))
    classes = encoder.class_names if encoder else None
    if classes is not None and shape[-1] == 1 and task != "binary":
        return Reading()  # a distance or a score, which only the loss relates to the classes
    numbered = task in ("sparse", "one_hot") or (encoder is None and _ends_in_softmax(network, name))
    if classes is None and numbered and not isinstance(encoder, Text | Labels):
        classes = encoder.fields if isinstance(encoder, Columns) and len(encoder.fields) == shape[-1] else ()
    if encoder is None and shape[-1] == 1000 and _classifies_imagenet(network):
        classes, logits = imagenet_classes(), not _ends_in_softmax(network, name)
    if classes:
        classes = [*classes, *map(str, range(len(classes), shape[-1]))]
    return Reading(encoder, task, logits, classes)


def _classifies_imagenet(network: Network) -> bool:
    tops = [step.spec.kind.arguments for step in network.all_steps() if lookup("application", step.kind)]  # type: ignore[union-attr]
    return any(top.get("include_top", True) and top.get("weights", "imagenet") == "imagenet" for top in tops)


def _ends_in_softmax(network: Network, name: str) -> bool:
    layer = network.outputs[name]._keras_history.operation
    while getattr(layer, "outputs", None):
        layer = layer.outputs[0]._keras_history.operation
    return "softmax" in (
        type(layer).__name__.lower(),
        getattr(getattr(layer, "activation", None), "__name__", ""),
    )


def _best_classes(name: str, probabilities: Tensor, classes: Sequence[str], top: int) -> dict[str, Tensor]:
    """Classes without names go by their numbers."""
    top = min(top, probabilities.shape[-1])
    if top == 1:  # several times faster than top_k
        chances, places = (
            tf.reduce_max(probabilities, -1, keepdims=True),
            tf.argmax(probabilities, -1)[..., None],
        )
    else:
        chances, places = tf.math.top_k(probabilities, top)
    columns = {}
    for rank in range(top):
        column = f"{name}_{rank + 1}" if rank else name
        columns[column] = tf.gather(list(classes), places[..., rank]) if classes else places[..., rank]
        columns[f"{column}_probability"] = chances[..., rank]
    return columns
