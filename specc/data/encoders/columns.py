"""The `columns` encoder: numbers and categories, side by side in one vector."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import tensorflow as tf

from specc.data.binding import Feed
from specc.data.encoders.base import (
    Encoder,
    Tensor,
    Tensors,
    Vocabulary,
    common,
    first_unseen,
    moments,
    numbers,
    restore,
    spelt_twice,
    standardize,
)
from specc.data.fields import Rows, Selection, Want, matching
from specc.diagnostics import Diagnostic, error, suggest

MOST_CATEGORIES = 10_000
_OTHER_WAYS = "leave it out if it is an id or a date; else give it an input of its own, with `id` or `text`"


@dataclass(frozen=True, kw_only=True)
class Columns(Encoder):
    kind = "columns"

    categories: Mapping[str, Sequence[str]]  # "" is among them if training had gaps
    widths: Mapping[str, int]  # of the numeric fields
    mean: Sequence[float]
    deviation: Sequence[float]
    standardize: bool = True
    fills_gaps: bool = True

    @classmethod
    def fit(cls, feed: Feed, train: Selection) -> Self:
        columns = train.source.columns
        chosen = {name for pattern in feed.names("categorical") for name in _categorical(pattern, feed)}
        counts: dict[str, Counter[str]] = {
            name: Counter() for name in feed.fields if name in chosen or columns[name].kind != "number"
        }
        widths = {name: math.prod(columns[name].shape) for name in feed.fields if name not in counts}

        def pieces() -> Iterator[np.ndarray]:
            for rows in train.slices():
                for name, seen in counts.items():
                    seen.update(rows.categories(name).tolist())
                    _require_few(name, seen, feed)
                values = [numbers(rows, name, None).reshape(len(rows), -1).T for name in widths]
                yield np.concatenate(values or [np.zeros((1, 1))]).T

        mean, deviation = moments(pieces())
        return cls(
            **common(feed),
            categories={name: sorted(seen) for name, seen in counts.items()},
            widths=widths,
            mean=mean if widths else [],
            deviation=deviation if widths else [],
            standardize=feed.option("standardize", feed.task != "one_hot"),
            fills_gaps=not feed.is_target or feed.shared.issuperset(feed.fields),
        )

    @property
    def wants(self) -> dict[str, Want]:
        return {name: "number" if name in self.widths else "category" for name in self.fields}

    @property
    def cheap(self) -> bool:
        return sum(map(len, self.categories.values())) > 16 * len(self.fields)

    @cached_property
    def vocabularies(self) -> dict[str, Vocabulary]:
        return {name: Vocabulary(words) for name, words in self.categories.items()}

    @property
    def resources(self) -> list[Any]:
        return [vocabulary.table for vocabulary in self.vocabularies.values()]

    def signature(self) -> dict[str, tf.TensorSpec]:
        vectors = {name: tf.TensorSpec([None, width]) for name, width in self.widths.items() if width > 1}
        return super().signature() | vectors

    def read(self, rows: Rows) -> dict[str, np.ndarray]:
        gap_help = None if self.fills_gaps else "a target needs a value: fill it in, or remove the row"
        values = {name: numbers(rows, name, gap_help) for name in self.widths}
        for name, width in self.widths.items():
            if values[name].size != width * len(rows):
                raise rows.fault(0, name, "data-shape", f"has {values[name][0].size} values, not {width}")
        return values | {name: rows.categories(name) for name in self.categories}

    def unseen(self, rows: Rows) -> Iterator[Diagnostic]:
        for name, known in self.categories.items():
            yield from first_unseen(rows, name, known, "it counts as none of the categories")

    def encode(self, fields: Tensors) -> Tensor:
        across = [tf.reshape(tf.cast(fields[name], tf.float64), [-1, w]) for name, w in self.widths.items()]
        return self._joined(tf.concat(across, axis=1) if across else None, fields)

    def encode_values(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """The numbers go to TensorFlow as one matrix: an operation for each column is slow on wide tables."""
        across = [values[name].reshape(-1, width).T for name, width in self.widths.items()]
        matrix = tf.constant(np.concatenate(across, dtype=np.float64).T) if across else None
        words = {name: tf.constant(values[name], tf.string) for name in self.categories}
        return np.asarray(self._joined(matrix, words))

    def _joined(self, numeric: Tensor | None, fields: Tensors) -> Tensor:
        parts = [] if numeric is None else [self._scaled(numeric)]
        for name, vocabulary in self.vocabularies.items():
            parts.append(tf.one_hot(vocabulary(fields[name]), len(self.categories[name])))
        joined = tf.concat(parts, axis=1)
        return joined if self._order == sorted(self._order) else tf.gather(joined, self._order, axis=1)

    def decode(self, name: str, output: Tensor) -> dict[str, Tensor]:
        joined = tf.gather(output, np.argsort(self._order), axis=1)
        values = joined[:, : len(self.mean)]
        values = restore(values, self.mean, self.deviation) if self.standardize else values
        decoded = {}
        for field, span in self._spans.items():
            if field in self.widths:
                column = values[:, span.start : span.stop]
            else:
                column = tf.gather(
                    self.categories[field], tf.argmax(joined[:, span.start : span.stop], axis=1)
                )
            decoded[field] = column
        return {name if len(self.fields) == 1 else f"{name}_{field}": decoded[field] for field in self.fields}

    def _scaled(self, values: Tensor) -> Tensor:
        mean, deviation = self._moments
        values = tf.where(tf.math.is_nan(values), mean, values)
        return standardize(values, mean, deviation) if self.standardize else tf.cast(values, tf.float32)

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self.mean), np.array(self.deviation)

    @cached_property
    def _spans(self) -> dict[str, range]:
        """Where each field is while the numbers still come first."""
        spans, start = {}, 0
        for name, width in {**self.widths, **{n: len(words) for n, words in self.categories.items()}}.items():
            spans[name], start = range(start, start + width), start + width
        return spans

    @cached_property
    def _order(self) -> list[int]:
        return [index for name in self.fields for index in self._spans[name]]

    def doubts(self, feed: Feed, train: Selection) -> Iterator[Diagnostic]:
        for name, words in self.categories.items():
            if len(words) > max(20, len(train) // 2):
                message = f"'{name}' is taken as categories, but has {len(words):,} in {len(train):,} rows"
                yield Diagnostic("many-categories", message, feed.kind.position, _OTHER_WAYS, "warning")
            else:
                yield from spelt_twice(name, words, feed)
        first = train.take(np.arange(min(len(train), 100)))
        for name in self.fields:
            if first.gaps(name).all() and all(rows.gaps(name).all() for rows in train.slices()):
                message = f"'{name}' has no value in any training row"
                yield Diagnostic("empty-column", message, feed.kind.position, "leave it out", "warning")


def _categorical(pattern: str, feed: Feed) -> list[str]:
    found = matching(pattern, feed.fields)
    if not found:
        message = f"'{pattern}' is not among the columns of '{feed.name}'"
        raise error(
            "unknown-field", message, feed.kind.at("categorical"), suggest(pattern, feed.fields, "they")
        )
    return found


def _require_few(name: str, seen: Counter[str], feed: Feed) -> None:
    if len(seen) > MOST_CATEGORIES:
        message = f"'{name}' has more than {MOST_CATEGORIES:,} categories, too many for a one-hot column each"
        raise error("many-categories", message, feed.kind.position, _OTHER_WAYS)
