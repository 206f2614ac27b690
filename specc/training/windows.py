"""Batches, stacked a few megabytes at a time: what one graph call can work through."""

import math
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import tensorflow as tf

from specc.compiler.network import Network
from specc.data.batches import Arrays, Chunk, Pass, Split

WINDOW_BYTES = 4 << 20
WINDOW_BATCHES = 1024
_USUAL_FREE_SIZE = 256  # of an output's axis that only the data decide

Parts = tuple[dict[str, Any], dict[str, Any], dict[str, Any]]  # inputs, targets and weights, by name


@dataclass(frozen=True, eq=False)
class Window:
    """Each array is `[capacity, rows, ...]`, and its first `count` batches are real.

    The capacity does not depend on how many batches are left, so XLA compiles a loop for it only once.
    """

    parts: Parts
    count: int
    is_short: bool  # the last batch of a pass, with fewer rows than the others

    @cached_property
    def tensors(self) -> list[tf.Tensor]:
        return [
            tf.constant(part[name]) for part in self.parts for name in sorted(part)
        ]  # as `tf.nest` has them


@dataclass(frozen=True, eq=False)
class InMemory:
    """Arrays as a split that gives its rows in order."""

    arrays: Arrays

    @property
    def rows(self) -> int:
        return len(next(iter(self.arrays.inputs.values())))

    def chunks(self, walk: Pass) -> Iterator[Chunk]:
        yield Chunk(self.arrays, np.arange(walk.skip * walk.batch_size, self.rows, dtype=np.int32))


@dataclass(frozen=True)
class Feed:
    """A split's passes laid end to end, as windows."""

    split: Split
    walk: Pass
    inputs_only: bool = False
    output_bytes: int = 0  # for each row, where the outputs of a whole window are kept

    @property
    def batches(self) -> int:
        """In one pass."""
        return -(-self.split.rows // self.walk.batch_size)

    @property
    def rows_in_batch(self) -> int:
        return min(self.walk.batch_size, self.split.rows)

    def windows(self, first: int = 0, count: int | None = None) -> Iterator[Window]:
        """`count` batches, or one pass, from batch number `first`."""
        size, count = self.rows_in_batch, self.batches if count is None else count
        while count:
            epoch, skip = divmod(first, self.batches)
            wanted = min(count, self.batches - skip)
            rows = min(wanted * size, self.split.rows - skip * size)
            for chunk in _read_ahead(self.split.chunks(replace(self.walk, epoch=epoch, skip=skip)), rows):
                yield from self._windows_in(chunk, size)
            first, count = first + wanted, count - wanted

    def signature(self, network: Network) -> Parts:
        """The type of one batch: any number of rows, and any size where the model leaves one free."""

        def specs(arrays: Mapping[str, Any], tensors: Mapping[str, Any]) -> dict[str, tf.TensorSpec]:
            found = {}
            for name, array in arrays.items():
                free = {axis for axis, size in enumerate(tensors[name].shape) if size is None} | {0}
                shape = [None if axis in free else size for axis, size in enumerate(array.shape)]
                found[name] = tf.TensorSpec(shape, array.dtype)
            return found

        inputs, targets, weights = self._parts_of(next(iter(self.split.chunks(self.walk))).arrays)
        return specs(inputs, network.inputs), specs(targets, network.outputs), specs(weights, network.outputs)

    def _parts_of(self, arrays: Arrays) -> Parts:
        if self.inputs_only:
            return dict(arrays.inputs), {}, {}
        return dict(arrays.inputs), dict(arrays.targets), dict(arrays.weights)

    def _windows_in(self, chunk: Chunk, size: int) -> Iterator[Window]:
        parts = self._parts_of(chunk.arrays)
        row_bytes = self.output_bytes + sum(array[:1].nbytes for part in parts for array in part.values())
        capacity = max(1, min(self.split.rows // size, WINDOW_BATCHES, WINDOW_BYTES // (row_bytes * size)))
        whole = len(chunk.order) // size * size
        batches = chunk.order[:whole].reshape(-1, size)
        for first in range(0, len(batches), capacity):
            some = batches[first : first + capacity]
            yield Window(_stack(parts, some, capacity), len(some), is_short=False)
        if whole < len(chunk.order):
            yield Window(_stack(parts, chunk.order[None, whole:], 1), 1, is_short=True)


def output_bytes(network: Network) -> int:
    shapes = [output.shape[1:] for output in network.outputs.values()]
    return 4 * sum(math.prod(size or _USUAL_FREE_SIZE for size in shape) for shape in shapes)


def _read_ahead(chunks: Iterable[Chunk], rows: int) -> Iterator[Chunk]:
    """The first `rows` rows. While one chunk is in use, another thread reads and augments the next."""
    chunks = iter(chunks)
    chunk = next(chunks)
    if len(chunk.order) < rows:
        with ThreadPoolExecutor(1) as reader:
            while len(chunk.order) < rows:
                coming = reader.submit(next, chunks)
                yield chunk
                rows, chunk = rows - len(chunk.order), coming.result()
    yield replace(chunk, order=chunk.order[:rows])


def _stack(parts: Parts, batches: np.ndarray, capacity: int) -> Any:
    def stack(array: np.ndarray) -> np.ndarray:
        stacked = np.empty((capacity, batches.shape[1], *array.shape[1:]), array.dtype)
        if array.flags.c_contiguous:
            np.take(array, batches, axis=0, out=stacked[: len(batches)], mode="clip")
        else:  # `take` would first copy all of it
            stacked[: len(batches)] = array[batches]
        return stacked

    return tuple({name: stack(array) for name, array in part.items()} for part in parts)
