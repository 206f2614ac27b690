"""A model's outputs beside their targets: scores for each class, and errors in the data's own units."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow as tf

from specc.data.codec import Codec
from specc.data.encoders import Columns, Labels, Number

MOST_MATRIX_CLASSES = 1000


def as_classes(
    codec: Codec, name: str, output: np.ndarray, target: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The true and the predicted class number of each example, pixel or token of an output with classes."""
    predicted = np.asarray(codec.probabilities(name, tf.cast(output, tf.float32))).argmax(axis=-1)
    if target.size > predicted.size:
        return target.argmax(axis=-1), predicted
    true = target.reshape(predicted.shape)
    return (true > 0.5 if output.shape[-1] == 1 else np.rint(true)).astype(np.int64), predicted


class ClassCounts:
    """Counts some rows at a time. `matrix[true, predicted]` is None past a size, and for labels."""

    def __init__(self, names: list[str], exclusive: bool = True) -> None:
        self.names, size = names, len(names)
        self.hits, self.predicted, self.support = np.zeros((3, size), np.int64)
        self.matrix = np.zeros((size, size), np.int64) if exclusive and size <= MOST_MATRIX_CLASSES else None

    def add(self, true: np.ndarray, predicted: np.ndarray) -> None:
        size = len(self.names)
        scored = (true >= 0) & (true < size)  # a loss's `ignore_class` lies outside
        true, predicted = true[scored], predicted[scored]
        self.hits += np.bincount(true[true == predicted], minlength=size)
        self.predicted += np.bincount(predicted, minlength=size)
        self.support += np.bincount(true, minlength=size)
        if self.matrix is not None:
            np.add.at(self.matrix, (true, predicted), 1)

    def add_flags(self, true: np.ndarray, predicted: np.ndarray) -> None:
        self.hits += (true & predicted).sum(axis=0)
        self.predicted += predicted.sum(axis=0)
        self.support += true.sum(axis=0)

    def per_class(self) -> dict[str, dict[str, Any]]:
        """A score with nothing to divide by is 0."""
        precision = self.hits / np.maximum(self.predicted, 1)
        recall = self.hits / np.maximum(self.support, 1)
        f1 = 2 * self.hits / np.maximum(self.predicted + self.support, 1)
        columns = {"precision": precision, "recall": recall, "f1": f1, "support": self.support}
        return {name: {key: c[i].item() for key, c in columns.items()} for i, name in enumerate(self.names)}


@dataclass
class Errors:
    """How far one column's predictions are off."""

    count: int = 0
    absolute: float = 0.0
    squared: float = 0.0

    def add(self, true: np.ndarray, predicted: np.ndarray) -> None:
        misses = np.asarray(predicted, np.float64) - true
        self.count += misses.size
        self.absolute += float(np.abs(misses).sum())
        self.squared += float(np.square(misses).sum())

    def scores(self) -> dict[str, float]:
        return {"mae": self.absolute / self.count, "rmse": (self.squared / self.count) ** 0.5}


@dataclass
class Tally:
    """What Keras's metrics leave out, for every output that has classes, labels or numbers with a unit."""

    codec: Codec
    classes: dict[str, ClassCounts] = field(default_factory=dict)  # by output
    errors: dict[str, Errors] = field(default_factory=dict)  # by column

    def add(self, name: str, output: np.ndarray, target: np.ndarray) -> None:
        reading = self.codec.outputs[name]
        if reading.classes is not None:
            if name not in self.classes:
                numbers = map(str, range(max(2, output.shape[-1])))
                self.classes[name] = ClassCounts(list(reading.classes or numbers))
            self.classes[name].add(*as_classes(self.codec, name, output, target))
        elif isinstance(reading.encoder, Labels) and not reading.encoder.then:
            counts = self.classes.setdefault(name, ClassCounts(list(reading.encoder.names), exclusive=False))
            counts.add_flags(target > 0.5, output > (0 if reading.logits else 0.5))
        elif isinstance(reading.encoder, Number | Columns) and reading.task == "regression":
            true, predicted = (reading.decode(name, tf.cast(t, tf.float32)) for t in (target, output))
            for column in (column for column in true if true[column].dtype.is_floating):
                self.errors.setdefault(column, Errors()).add(true[column].numpy(), predicted[column].numpy())
