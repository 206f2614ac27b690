"""What can be said about the data without opening them."""

from contextlib import suppress

import numpy as np
import tensorflow as tf

from specc.data.binding import SAME, Feed, binding
from specc.data.encoders.images import stated_shape
from specc.data.encoders.text import options_of
from specc.data.encoders.then import Then
from specc.data.examples import window_shape
from specc.data.sources.synthetic import shapes_of
from specc.spec import DataFacts, DataSpec, Spec, TensorFacts

_CLASSES, _TOKENS, _STEPS, _LENGTH, _COLUMNS = 10, 1000, 100, 128, 16
_KERAS_SHAPES = {
    "mnist": (28, 28), "fashion_mnist": (28, 28), "cifar10": (32, 32, 3), "cifar100": (32, 32, 3),
    "boston_housing": (13,), "california_housing": (8,),
}  # fmt: skip


def stand_in_facts(spec: Spec) -> DataFacts:
    """An input whose shape cannot even be guessed is left out."""
    data = spec.data or DataSpec()
    window = data.windows.arguments["length"] if data.windows else None
    inputs, sizes = {}, {"steps": spec.train.steps_per_epoch or _STEPS}
    for feed in binding(spec):
        classes = len(feed.option("classes", ())) or (2 if feed.role == SAME else _CLASSES)
        for name in (feed.port, feed.name, feed.title, feed.otherwise or feed.name):
            sizes |= {f"{name}.classes": classes, f"{name}.tokens": feed.option("tokens", _TOKENS)}
        if feed.is_target:
            continue
        ids = feed.kind.name == "id" or (feed.kind.name == "text" and "mode" not in feed.kind.arguments)
        dtype = "int32" if ids else "float32"
        if feed.shape and all(isinstance(size, int) for size in feed.shape):
            inputs[feed.port] = TensorFacts(feed.shape, dtype)
        elif shape := _shape(feed, _raw_shape(feed, data)):
            if then := feed.option("then"):
                shape = tuple(Then(then).on_one(tf.zeros(shape, dtype)).shape)
            inputs[feed.port] = TensorFacts(window_shape(feed.kind.name, shape, window), dtype)
    return DataFacts(inputs, sizes)


def _raw_shape(feed: Feed, data: DataSpec) -> tuple[int, ...] | None:
    source = data.source or data.train
    if source is None:
        return None
    if source.name == "synthetic":
        shapes = shapes_of(source)
        return shapes.get(feed.fields[0], shapes.get(feed.otherwise or ""))
    if source.name == "keras":
        return _KERAS_SHAPES.get(source.arguments["name"])
    return () if source.name == "table" else None


def _shape(feed: Feed, raw: tuple[int, ...] | None) -> tuple[int, ...] | None:
    match feed.kind.name:
        case "columns":
            return (_COLUMNS if any("*" in field for field in feed.fields) else len(feed.fields),)
        case "text":
            options = options_of(feed)
            ids = options["output_mode"] == "int"
            return (
                (options["output_sequence_length"] or _LENGTH,) if ids else (feed.option("tokens", _TOKENS),)
            )
        case "image":
            size, channels = stated_shape(feed)
            crops = [kind.arguments for kind in feed.option("augment", ()) if kind.name == "RandomCrop"]
            size = (
                [crops[-1]["height"], crops[-1]["width"]]
                if crops
                else size or (list(raw[:2]) if raw else None)
            )
            return (*size, channels or ((*raw, 1)[2] if raw and len(raw) > 1 else 3)) if size else None
        case "class" | "labels":
            return (_CLASSES,) if feed.option("one_hot") or feed.kind.name == "labels" else (1,)
        case "id" | "number":
            return (1,)
    if (wanted := feed.option("reshape")) and min(wanted) > 0:
        return tuple(wanted)
    if wanted and raw:
        with suppress(ValueError):
            return np.broadcast_to(0, raw).reshape(wanted).shape
    if length := feed.option("length"):
        return (length,)
    return None if raw is None or wanted else raw or (1,)
