"""The `id`, `class` and `labels` encoders."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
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
    numbers,
    require_scalar,
    spelt_twice,
)
from specc.data.fields import Rows, Selection, Want, category_name
from specc.diagnostics import Diagnostic, error, suggest


def count_values(name: str, train: Selection) -> Counter[str]:
    counts: Counter[str] = Counter()
    for rows in train.slices():
        counts.update(rows.categories(name).tolist())
    del counts[""]
    return counts


def in_order(names: Any) -> list[str]:
    try:
        return sorted(sorted(names), key=float)
    except ValueError:
        return sorted(names)


@dataclass(frozen=True, kw_only=True)
class _Named(Encoder):
    names: Sequence[str]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.names)

    @property
    def resources(self) -> list[Any]:
        return [self.vocabulary.table]

    def doubts(self, feed: Feed, train: Selection) -> Iterator[Diagnostic]:
        return spelt_twice(self.fields[0], self.names, feed)


@dataclass(frozen=True, kw_only=True)
class Id(_Named):
    kind = "id"
    model_dtype = "int32"

    @classmethod
    def fit(cls, feed: Feed, train: Selection) -> Self:
        require_scalar(feed, train)
        counts = count_values(feed.fields[0], train)
        commonest = sorted(in_order(counts), key=lambda name: -counts[name])
        kept = commonest[: feed.option("tokens", len(commonest) + 1) - 1]
        return cls(**common(feed), names=in_order(kept))

    @property
    def sizes(self) -> dict[str, int]:
        return dict.fromkeys(("tokens", "classes"), len(self.names) + 1)

    @property
    def class_names(self) -> Sequence[str]:
        return ["", *self.names]

    def doubts(self, feed: Feed, train: Selection) -> Iterator[Diagnostic]:
        yield from ()  # ids often differ in case alone

    def unseen(self, rows: Rows) -> Iterator[Diagnostic]:
        return first_unseen(rows, self.fields[0], self._known, "it gets the id 0")

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.names)

    def encode(self, fields: Tensors) -> Tensor:
        return self.vocabulary(fields[self.fields[0]])[:, None] + 1


@dataclass(frozen=True, kw_only=True)
class Class(_Named):
    kind = "class"

    one_hot: bool = False
    counts: Sequence[int] = ()  # of the training rows

    @classmethod
    def fit(cls, feed: Feed, train: Selection) -> Self:
        require_scalar(feed, train)
        counts = count_values(feed.fields[0], train)
        names = list(dict.fromkeys(map(category_name, feed.option("classes", ())))) or _classes(counts, feed)
        if len(names) < 2:
            message = (
                f"'{feed.fields[0]}' has {'only one class' if names else 'no values'} in the training rows"
            )
            help = "check the field and the split; `ordered` on rows sorted by class does this"
            raise error("one-class", message, feed.kind.position, help)
        wide = feed.width not in (1, None) and feed.task in ("binary", "regression", "custom")
        one_hot = feed.option("one_hot", feed.task == "one_hot" or wide)
        return cls(**common(feed), names=names, one_hot=one_hot, counts=[counts[name] for name in names])

    @property
    def sizes(self) -> dict[str, int]:
        return {"classes": len(self.names)}

    @property
    def class_names(self) -> Sequence[str]:
        return self.names

    @property
    def cheap(self) -> bool:
        return self.one_hot and len(self.names) > 16

    def read(self, rows: Rows) -> dict[str, np.ndarray]:
        name = self.fields[0]
        values = rows.categories(name)
        if unknown := set(values.tolist()).difference(self.names):
            index = next(index for index, value in enumerate(values) if value in unknown)
            if not values[index]:
                help = (
                    f"fill it in, or drop such rows with `{{class: {{field: {name}, drop_gaps: true}}}}`; "
                    "if `NA` or `?` is a class, set the table's `missing: []`"
                )
                raise rows.fault(index, name, "missing-target", "is missing", help)
            problem = f"is '{values[index][:40]}', which is not a class of the training rows"
            help = (
                f"{suggest(values[index], self.names, 'the classes')} (the encoder's `classes` can list more)"
            )
            raise rows.fault(index, name, "unknown-class", problem, help)
        return {name: values}

    def encode(self, fields: Tensors) -> Tensor:
        index = self.vocabulary(fields[self.fields[0]])
        return tf.one_hot(index, len(self.names)) if self.one_hot else index[:, None]


def _classes(counts: Counter[str], feed: Feed) -> list[str]:
    """Labels that already number the output's units keep their numbers, even if some never occur."""
    if isinstance(feed.width, int) and counts:
        units = [str(unit) for unit in range(min(max(feed.width, 2), 10**6))]
        if counts.keys() <= set(units):
            return units
    return in_order(counts)


@dataclass(frozen=True, kw_only=True)
class Labels(_Named):
    """From one field that lists a row's labels, or from one column of 0 and 1 for each label."""

    kind = "labels"

    separator: str | None = None  # None for columns

    @classmethod
    def fit(cls, feed: Feed, train: Selection) -> Self:
        name, column = feed.fields[0], train.source.columns[feed.fields[0]]
        if len(feed.fields) > 1:
            return cls(**common(feed), names=list(feed.fields))
        if column.shape and column.kind == "number":
            return cls(**common(feed), names=[str(index) for index in range(column.shape[-1])])
        cells = list(count_values(name, train))
        marks = (mark for mark in "|;," if any(mark in cell.replace("[", ",") for cell in cells))
        blank = cls(**common(feed), names=(), separator=feed.option("separator") or next(marks, " "))
        found = blank._split(tf.constant(cells, tf.string)).flat_values.numpy()
        return replace(blank, names=in_order({label.decode() for label in found} - {""}))

    @property
    def wants(self) -> dict[str, Want]:
        return dict.fromkeys(self.fields, "category" if self.separator else "number")

    @property
    def sizes(self) -> dict[str, int]:
        return {"classes": len(self.names)}

    @property
    def cheap(self) -> bool:
        return len(self.names) > 16 * len(self.fields)

    def read(self, rows: Rows) -> dict[str, np.ndarray]:
        if self.separator:
            return super().read(rows)
        values = {name: numbers(rows, name, "write 0 or 1") for name in self.fields}
        for name, flags in values.items():
            rows.refuse(
                (flags < 0) | (flags > 1), name, "label-range", "is not between 0 and 1", "write 0 or 1"
            )
        return values

    def unseen(self, rows: Rows) -> Iterator[Diagnostic]:
        if self.separator:
            cells = list(set(rows.categories(self.fields[0]).tolist()))
            labels = self._split(tf.constant(cells, tf.string)).to_list()
            known = {"", *self.names}
            fine = [
                c for c, some in zip(cells, labels, strict=True) if known.issuperset(map(bytes.decode, some))
            ]
            yield from first_unseen(rows, self.fields[0], fine, "its new labels are left out")

    def encode(self, fields: Tensors) -> Tensor:
        if not self.separator:
            columns = [tf.cast(fields[name], tf.float32) for name in self.fields]
            return tf.reshape(tf.stack(columns, axis=-1), [-1, len(self.names)])
        labels = self._split(fields[self.fields[0]])
        index = tf.cast(self.vocabulary(labels.flat_values), tf.int64)
        hits = tf.stack([labels.value_rowids(), index], axis=1)[index >= 0]
        counts = tf.scatter_nd(hits, tf.ones(tf.shape(hits)[:1]), [labels.nrows(), len(self.names)])
        return tf.minimum(counts, 1.0)

    def decode(self, name: str, output: Tensor) -> dict[str, Tensor]:
        chosen = tf.ragged.boolean_mask(
            tf.broadcast_to(tf.constant(self.names), tf.shape(output)), output > 0.5
        )
        each = {f"{name}_{label}_probability": output[:, index] for index, label in enumerate(self.names)}
        return {name: tf.strings.reduce_join(chosen, axis=1, separator=self.separator or "|"), **each}

    def _split(self, cells: Tensor) -> Tensor:
        listed = tf.strings.regex_full_match(cells, r"\[.*\]")  # as JSON or Python writes a list
        bare = tf.where(listed, tf.strings.regex_replace(cells, r"""[\[\]"']""", ""), cells)
        return tf.strings.strip(tf.strings.split(bare, self.separator))
