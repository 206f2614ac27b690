"""The `array` and `number` encoders: a field as it is."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import tensorflow as tf

from specc.data.binding import Feed
from specc.data.encoders.base import Standardized, Tensor, Tensors, common, moments, numbers, require_scalar
from specc.data.encoders.images import Image
from specc.data.fields import Rows, Selection, Want
from specc.diagnostics import error


@dataclass(frozen=True, kw_only=True)
class Number(Standardized):
    kind = "number"
    reads = "number"

    @classmethod
    def fit(cls, feed: Feed, train: Selection) -> Self:
        require_scalar(feed, train)
        plain = cls(**common(feed))
        if not feed.option("standardize"):
            return plain
        mean, deviation = moments(plain.read(rows)[feed.fields[0]][:, None] for rows in train.slices())
        return replace(plain, mean=mean, deviation=deviation)

    def read(self, rows: Rows) -> dict[str, np.ndarray]:
        help = "fill it in; to leave such rows out, write `{number: {field: FIELD, drop_gaps: true}}`"
        return {
            name: numbers(rows, name, help.replace("FIELD", name)).reshape(len(rows)) for name in self.fields
        }

    def encode(self, fields: Tensors) -> Tensor:
        return tf.cast(fields[self.fields[0]][:, None], tf.float64 if self.mean else tf.float32)


@dataclass(frozen=True, kw_only=True)
class Array(Standardized):
    kind = "array"

    raw_shape: Sequence[int]
    shape: Sequence[int]
    dtype: str = "float32"
    listed: bool = False  # each row is a list written as text, which is cut or padded to `raw_shape`

    @classmethod
    def fit(cls, feed: Feed, train: Selection) -> Self:
        name, first = feed.fields[0], train.first()
        listed = first[name].dtype == object
        example = _lists(first, name)[0] if listed else first[name][0]
        raw_shape, dtype = list(example.shape), example.dtype
        if listed:
            lists = ((len(v), v.dtype.kind == "f") for rows in train.slices(4096) for v in _lists(rows, name))
            lengths, fractions = zip(*set(lists), strict=True)
            declared = feed.shape[0] if feed.shape and len(feed.shape) == 1 and len(lengths) > 1 else None
            raw_shape[0] = feed.option("length") or (declared if isinstance(declared, int) else max(lengths))
            dtype = np.dtype(np.float32 if any(fractions) else np.int32)
        elif "length" in feed.kind.arguments:
            message = f"`length` pads lists of differing length, but every row of '{name}' has the same shape"
            raise error(
                "unused-option", message, feed.kind.at("length"), 'to cut them, write `then: "x[:N]"`'
            )
        stored = "uint8" if dtype in (np.uint8, bool) else "int32" if dtype.kind in "iu" else "float32"
        plain = cls(
            **common(feed), raw_shape=raw_shape, shape=_shape(feed, raw_shape), dtype=stored, listed=listed
        )
        if not feed.option("standardize"):
            return plain
        pieces = (
            plain.read(rows)[name].reshape(-1, plain.shape[-1])
            for rows in train.slices(8 * math.prod(raw_shape))
        )
        mean, deviation = moments(pieces)
        return replace(plain, mean=mean, deviation=deviation)

    @property
    def wants(self) -> dict[str, Want]:
        return {self.fields[0]: "text" if self.listed else "number"}

    @property
    def cheap(self) -> bool:
        return bool(self.raw_shape) and not self.listed

    def signature(self) -> dict[str, tf.TensorSpec]:
        return {self.fields[0]: tf.TensorSpec([None, *self.raw_shape])}

    def read(self, rows: Rows) -> dict[str, np.ndarray]:
        name = self.fields[0]
        if rows.source.columns[name].kind == "image":
            return {name: self._pictures(rows, name)}
        if rows.source.columns[name].kind == "text" and self.raw_shape:
            return {name: self._padded(rows, name)}
        values = numbers(
            rows, name, f"fill it in, or write `[{name}]`: a list of columns fills gaps with the mean"
        )
        if _squeezed(values.shape[1:]) not in (_squeezed(self.raw_shape), _squeezed(self.shape)):
            problem = f"has the shape {list(values.shape[1:])}, where {list(self.raw_shape)} is expected"
            raise rows.fault(0, name, "data-shape", problem, "the first axis counts the examples")
        if self.dtype != "float32" and values.dtype != self.dtype and self.mean is None:
            changed = values.astype(self.dtype) != values
            problem = f"does not fit {self.dtype}, the type of the training data"
            rows.refuse(
                changed,
                name,
                "data-type",
                problem,
                "scale it as the training data were, or save both as floats",
            )
        return {name: values}

    def encode(self, fields: Tensors) -> Tensor:
        values = fields[self.fields[0]]
        exact = self.mean is not None and values.dtype.size > 1 and values.dtype != tf.float32
        dtype = tf.float64 if exact else values.dtype if self.mean and values.dtype != tf.bool else self.dtype
        return tf.reshape(tf.cast(values, dtype), [-1, *self.shape])

    def _pictures(self, rows: Rows, name: str) -> np.ndarray:
        """A model that learnt from an array of pixels takes image files too."""
        height, width, channels, *more = *self.raw_shape, *[1] * (3 - len(self.raw_shape))
        if self.dtype != "uint8" or more or channels not in (1, 3, 4) or min(height, width) == 1:
            help = "give an array like the training data; the `image` encoder takes files, of a fixed size"
            raise rows.fault(0, name, "data-type", "is an image file, and the model takes arrays", help)
        return Image(fields=[name], size=[height, width], channels=channels).read(rows)[name]

    def _padded(self, rows: Rows, name: str) -> np.ndarray:
        padded = np.zeros((len(rows), *self.raw_shape), self.dtype)
        for index, values in enumerate(_lists(rows, name)):
            if values.size and list(values.shape[1:]) != list(self.raw_shape[1:]):
                raise rows.fault(
                    index, name, "data-shape", f"has the shape {list(values.shape)}, unlike the first"
                )
            padded[index, : len(values)] = values[: self.raw_shape[0]].reshape(-1, *self.raw_shape[1:])
        return padded


def _squeezed(shape: Sequence[int]) -> list[int]:
    return [size for size in shape if size != 1]


def _shape(feed: Feed, raw_shape: list[int]) -> list[int]:
    if (wanted := feed.option("reshape")) is None:
        return [*raw_shape, 1] if not raw_shape or feed.shape == (*raw_shape, 1) else raw_shape
    try:
        return list(np.broadcast_to(0, raw_shape).reshape(wanted).shape)
    except ValueError:
        message = f"'{feed.fields[0]}' has the shape {raw_shape}, which cannot become {list(wanted)}"
        help = f"the sizes must multiply to {math.prod(raw_shape)}; leave out the batch axis"
        raise error("data-shape", message, feed.kind.at("reshape"), help) from None


def _lists(rows: Rows, name: str) -> list[np.ndarray]:
    """Cells like `[1, 2, 3]` or `1 2 3`."""
    found = []
    for index, text in enumerate(rows[name].reshape(len(rows))):
        try:
            values = np.array(json.loads(text if text.startswith("[") else f"[{','.join(text.split())}]"))
        except ValueError:
            values = np.array([np.nan])
        if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
            help = f"encode text with `{{text: {name}}}`, and a category with `{{id: {name}}}` or `[{name}]`"
            raise rows.fault(
                index, name, "not-a-number", f"is '{text[:40]}', not a number or a list of them", help
            )
        found.append(values if values.size else values.astype(np.int32))
    return found
