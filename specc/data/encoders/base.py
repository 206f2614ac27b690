"""What all encoders share. An encoder's fields are what was fitted, and are saved as JSON with the run.

Raw rows become a model's tensor in three steps. `read` takes values out of files and says what is wrong with
them. `encode` and `finish` are the mathematics, on TensorFlow operations, for training, predicting and
serving alike. Augmentation comes between the two.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import tensorflow as tf

from specc.data.binding import Feed
from specc.data.encoders.then import Then
from specc.data.fields import Rows, Selection, Want, folded
from specc.data.sources.cells import GAPS
from specc.diagnostics import Diagnostic, error
from specc.expr import Expression, parse

Tensor = Any
Tensors = Mapping[str, Tensor]


@dataclass(frozen=True, kw_only=True)
class Encoder(ABC):
    kind: ClassVar[str]
    reads: ClassVar[Want] = "category"
    model_dtype: ClassVar[str] = "float32"

    fields: Sequence[str]
    role: str = ""
    then: str | None = None
    then_params: Mapping[str, Any] = field(default_factory=dict)
    crop: Sequence[int] | None = None  # where training crops at random, everything else crops the centre

    @classmethod
    def fit(cls, feed: Feed, train: Selection) -> Self:
        return cls(**common(feed))

    @property
    def wants(self) -> dict[str, Want]:
        return dict.fromkeys(self.fields, self.reads)

    @property
    def sizes(self) -> dict[str, int]:
        """What `$data.NAME` offers."""
        return {}

    @property
    def class_names(self) -> Sequence[str] | None:
        return None

    @property
    def cheap(self) -> bool:
        """Whether encoding again each epoch is better than keeping the result on disk."""
        return False

    @property
    def resources(self) -> list[Any]:
        """The lookup tables that a saved graph must keep."""
        return []

    def signature(self) -> dict[str, tf.TensorSpec]:
        return {
            name: tf.TensorSpec([None], tf.float32 if want == "number" else tf.string)
            for name, want in self.wants.items()
        }

    def read(self, rows: Rows) -> dict[str, np.ndarray]:
        return {name: rows.categories(name) for name in self.fields}

    def unseen(self, rows: Rows) -> Iterator[Diagnostic]:
        """Warnings about values that training never met."""
        yield from ()

    def doubts(self, feed: Feed, train: Selection) -> Iterator[Diagnostic]:
        """Warnings about what was fitted."""
        yield from ()

    @abstractmethod
    def encode(self, fields: Tensors) -> Tensor: ...

    def encode_values(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """`encode`, on what `read` gave."""
        tensors = {
            name: tf.constant(v, tf.string if v.dtype == object else None) for name, v in values.items()
        }
        return np.asarray(self.encode(tensors))

    def scale(self, tensor: Tensor) -> Tensor:
        return tensor

    def finish(self, tensor: Tensor, random: np.random.Generator | None = None) -> Tensor:
        """Without `random`, `then` adds no noise."""
        if self.crop:
            top, left = ((size - kept) // 2 for size, kept in zip(tensor.shape[1:3], self.crop, strict=True))
            tensor = tensor[:, top : top + self.crop[0], left : left + self.crop[1]]
        tensor = self.scale(tensor)
        return self.last_step(tf.convert_to_tensor(tensor), random) if self.last_step else tensor

    def decode(self, name: str, output: Tensor) -> dict[str, Tensor]:
        """A model's output in the data's own terms, by column."""
        return {name: output}

    @cached_property
    def last_step(self) -> Then | None:
        return Then(replace(parse(self.then), params=self.then_params)) if self.then else None

    @property
    def noisy(self) -> bool:
        return self.last_step is not None and self.last_step.noisy

    def saved(self) -> dict[str, Any]:
        return {"encoder": self.kind, **asdict(self)}


def common(feed: Feed) -> dict[str, Any]:
    then: Expression | None = feed.option("then")
    step = {"then": then.text, "then_params": dict(then.params)} if then else {}
    return {"fields": list(feed.fields), "role": feed.role, **step}


def require_scalar(feed: Feed, train: Selection) -> None:
    for name in feed.fields:
        if np.prod(shape := train.source.columns[name].shape) != 1:
            message = f"`{feed.kind.name}` takes one value a row, but '{name}' has the shape {list(shape)}"
            raise error(
                "data-shape", message, feed.kind.position, f"use the field as it is: `{feed.name}: {name}`"
            )


def numbers(rows: Rows, name: str, gap_help: str | None) -> np.ndarray:
    """A field's values, which must be finite numbers. Without `gap_help`, gaps are allowed."""
    values = rows[name]
    if values.dtype == object:
        help = "encode text with `text`, and a category with `id`, `class` or in a list of columns"
        raise rows.fault(0, name, "not-a-number", f"is '{values.flat[0][:40]}', which is not a number", help)
    if values.dtype.kind == "f" and not np.all(np.abs(values) <= np.finfo(np.float32).max):
        too_large = np.abs(values) > np.finfo(np.float32).max
        rows.refuse(
            too_large, name, "non-finite", "is infinite, or too large for float32", "correct the value"
        )
        if gap_help:
            rows.refuse(np.isnan(values), name, "non-finite", "is missing (NaN)", gap_help)
    return values


def moments(pieces: Iterable[np.ndarray]) -> tuple[list[float], list[float]]:
    """The mean and the standard deviation along the last axis, gaps aside. A constant's deviation is 1."""
    count: Any = 0
    mean: Any = 0.0
    squares: Any = 0.0
    for piece in pieces:  # merged as Chan et al. do, which loses no precision on large values
        values = piece.reshape(-1, piece.shape[-1]).astype(np.float64)
        gaps = np.isnan(values)
        known = len(values) - gaps.sum(axis=0)
        values[gaps] = 0
        centre = values.sum(axis=0) / np.maximum(known, 1)
        values -= centre
        values[gaps] = 0
        share = known / np.maximum(count + known, 1)
        squares = squares + np.einsum("ij,ij->j", values, values) + (centre - mean) ** 2 * count * share
        mean, count = mean + (centre - mean) * share, count + known
    deviation = np.sqrt(squares / np.maximum(count, 1))
    return mean.tolist(), np.where(deviation > 1e-12 * np.abs(mean), deviation, 1.0).tolist()


@dataclass(frozen=True, kw_only=True)
class Standardized(Encoder):
    """An encoder with the `standardize` option."""

    mean: Sequence[float] | None = None
    deviation: Sequence[float] | None = None

    def scale(self, tensor: Tensor) -> Tensor:
        return (
            tensor
            if self.mean is None
            else standardize(tf.convert_to_tensor(tensor), self.mean, self.deviation)
        )

    def decode(self, name: str, output: Tensor) -> dict[str, Tensor]:
        return {name: output if self.mean is None else restore(output, self.mean, self.deviation)}


def standardize(tensor: Tensor, mean: Any, deviation: Any) -> Tensor:
    dtype = (
        tf.float64 if tensor.dtype == tf.float64 else tf.float32
    )  # a timestamp needs its 64 bits until here
    return tf.cast(
        (tf.cast(tensor, dtype) - tf.constant(mean, dtype)) / tf.constant(deviation, dtype), tf.float32
    )


def restore(tensor: Tensor, mean: Any, deviation: Any) -> Tensor:
    return tensor * tf.constant(deviation, tf.float32) + tf.constant(mean, tf.float32)


class Vocabulary:
    """Strings to their places in a list, and to -1 if they are not in it."""

    def __init__(self, words: Sequence[str]) -> None:
        places = {word: place for place, word in enumerate(words)}
        if "" in places:  # a served model gets gaps as they were written
            places = dict.fromkeys(sorted(GAPS), places[""]) | places
        places = places or {"": -1}
        with tf.init_scope():
            pairs = tf.lookup.KeyValueTensorInitializer(
                list(places), list(places.values()), tf.string, tf.int32
            )
            self.table = tf.lookup.StaticHashTable(pairs, -1)

    def __call__(self, strings: Tensor) -> Tensor:
        return self.table.lookup(tf.strings.strip(strings))


def first_unseen(rows: Rows, name: str, known: Iterable[str], effect: str) -> Iterator[Diagnostic]:
    values = rows.categories(name).tolist()
    if unseen := set(values).difference(known, [""]):
        index = next(index for index, value in enumerate(values) if value in unseen)
        position, where = rows.where(index, name)
        message = f"{where} is '{values[index][:40]}', which no training row has; {effect}"
        yield Diagnostic("unseen-category", message, position, severity="warning")


def spelt_twice(name: str, words: Iterable[str], feed: Feed) -> Iterator[Diagnostic]:
    spellings: dict[str, str] = {}
    for word in words:
        if len(word) > 2 and (other := spellings.setdefault(folded(word).rstrip("."), word)) != word:
            message = f"'{name}' has both '{other}' and '{word}', which count as different"
            yield Diagnostic(
                "spelt-twice", message, feed.kind.position, "if they are one, spell them alike", "warning"
            )
            return
