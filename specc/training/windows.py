"""Batches, stacked a few megabytes at a time: what one graph call can work through."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from specc.compiler.network import Network
from specc.data.batches import Arrays, Chunk, Pass, Split

WINDOW_BYTES = 4 << 20
WINDOW_BATCHES = 1024

Parts = tuple[dict[str, Any], dict[str, Any], dict[str, Any]]  # inputs, targets and weights, by name


@dataclass(frozen=True, eq=False)
class Window:
    """Each array is `[capacity, rows, ...]`, and its first `count` batches are real.

    The capacity does not depend on how many batches are left, so XLA compiles a step for it only once.
    """

    parts: Parts
    count: int
    rows: int  # in each batch


@dataclass(frozen=True, eq=False)
class InMemory:
    """Arrays as a split that gives its rows in order."""

    arrays: Arrays

    @property
    def rows(self) -> int:
        return len(next(iter(self.arrays.inputs.values())))

    def chunks(self, walk: Pass) -> Iterator[Chunk]:
        yield Chunk(self.arrays, np.arange(walk.skip * walk.batch_size, self.rows, dtype=np.int32))


def batches_in(split: Split, batch_size: int) -> int:
    return -(-split.rows // batch_size)


def take_batches(split: Split, walk: Pass, first: int, count: int) -> Iterator[Chunk]:
    """`count` batches from batch number `first` of the split's passes, laid end to end."""
    per_pass = batches_in(split, walk.batch_size)
    while count:
        epoch, skip = divmod(first, per_pass)
        wanted = min(count, per_pass - skip)
        rows = wanted * walk.batch_size
        for chunk in split.chunks(replace(walk, epoch=epoch, skip=skip)):
            yield replace(chunk, order=chunk.order[:rows])
            rows -= len(chunk.order)
            if rows <= 0:
                break
        first, count = first + wanted, count - wanted


def windows_of(chunks: Iterable[Chunk], batch_size: int, most: int) -> Iterator[Window]:
    """The chunks' batches in order, `most` or fewer to a window. A short batch has a window of its own."""
    for chunk in chunks:
        parts = parts_of(chunk.arrays)
        row_bytes = sum(array[:1].nbytes for array in keras.tree.flatten(parts))
        capacity = max(1, min(most, WINDOW_BATCHES, WINDOW_BYTES // max(1, row_bytes * batch_size)))
        whole = len(chunk.order) // batch_size * batch_size
        batches = chunk.order[:whole].reshape(-1, batch_size)
        for first in range(0, len(batches), capacity):
            yield _gather(parts, batches[first : first + capacity], capacity)
        if whole < len(chunk.order):
            yield _gather(parts, chunk.order[None, whole:], 1)


def parts_of(arrays: Arrays) -> Parts:
    return dict(arrays.inputs), dict(arrays.targets), dict(arrays.weights)


def batch_signature(network: Network, parts: Parts) -> Parts:
    """The type of one batch of a window: any number of rows, and any size where the model leaves one free."""

    def specs(arrays: Mapping[str, Any], tensors: Mapping[str, Any]) -> dict[str, tf.TensorSpec]:
        found = {}
        for name, array in arrays.items():
            free = {axis for axis, size in enumerate(tensors[name].shape) if size is None} | {0}
            shape = [None if axis in free else size for axis, size in enumerate(array.shape[1:])]
            found[name] = tf.TensorSpec(shape, array.dtype)
        return found

    inputs, targets, weights = parts
    return specs(inputs, network.inputs), specs(targets, network.outputs), specs(weights, network.outputs)


def _gather(parts: Parts, batches: np.ndarray, capacity: int) -> Window:
    def stack(array: np.ndarray) -> np.ndarray:
        stacked = np.empty((capacity, batches.shape[1], *array.shape[1:]), array.dtype)
        if array.flags.c_contiguous:
            np.take(array, batches, axis=0, out=stacked[: len(batches)], mode="clip")
        else:  # `take` would first copy all of it
            stacked[: len(batches)] = array[batches]
        return stacked

    return Window(keras.tree.map_structure(stack, parts), len(batches), batches.shape[1])
