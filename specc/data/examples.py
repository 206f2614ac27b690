"""A split's examples, chunk by chunk: gathered, augmented, finished and weighed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import tensorflow as tf

from specc.data.batches import Arrays, Chunk, Pass
from specc.data.channels import Channel
from specc.data.encoded import Encoded
from specc.data.fields import WHOLE_FILE, Selection
from specc.data.sampling import WINDOW, Sampler
from specc.data.seeds import generator
from specc.data.shuffling import chunks_of
from specc.data.storage import Store
from specc.data.weighting import ClassWeights, is_one_hot


@dataclass(frozen=True, eq=False)
class Examples:
    """The `Split` that the data stage gives."""

    selection: Selection
    channels: Sequence[Channel]
    encoded: Encoded
    sampler: Sampler
    seed: int
    training: bool
    weighted_outputs: Sequence[str]  # those with a loss, whether or not it has a target
    class_weights: Mapping[str, ClassWeights] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return self.sampler.count

    @property
    def fingerprint(self) -> dict[str, Any]:
        return {"rows": len(self.selection), "fields": self.encoded.checksums}

    @property
    def streams(self) -> bool:
        changes = self.training and any(channel.random for channel in self.channels)
        return changes or not (self.encoded.in_memory and self.sampler.plain)

    def chunks(self, walk: Pass) -> Iterator[Chunk]:
        if not self.streams:
            order = np.arange(self.rows, dtype=np.int32)
            if walk.shuffle:
                generator(self.seed, "order", walk.epoch).shuffle(order)
            if len(order := order[walk.skip * walk.batch_size :]):
                yield Chunk(self._everything, order)
            return
        example_bytes = sum(
            c.row_bytes * (1 if c.feed.is_target else self.sampler.length) for c in self.channels
        )
        for number, examples, skipped in chunks_of(self.rows, example_bytes, walk, self.seed):
            order = np.arange(len(examples), dtype=np.int32)
            mine = order % walk.batch_size % walk.workers == walk.worker
            # Another worker's places hold a copy of one row, so each example's random draws stay its own.
            examples = np.where(mine, examples, examples[mine.argmax()])
            with tf.device("CPU"):
                arrays = self._gather(examples, walk.epoch if self.training else 0, number)
            yield Chunk(arrays, np.where(mine, order, np.int32(-1))[skipped:])

    def take(self, examples: np.ndarray) -> Arrays:
        """These examples, as the first pass gives them."""
        with tf.device("CPU"):
            return self._gather(examples, 0, 0)

    def place(self, example: int) -> str:
        """Where an example is in the user's files."""
        row = self.selection.take(self.sampler.draw(np.array([example]), 0)[""])
        position, name = row.source.place(int(row.numbers[0]), self.channels[0].encoder.fields[0])
        if position.line:
            return f"{position.file}:{position.line}"
        return position.file if name == WHOLE_FILE else f"{position.file}, {name}"

    @cached_property
    def _everything(self) -> Arrays:
        weights = self.encoded.weights
        return self._arrays(
            list(map(np.asarray, self.encoded.stores)),
            None if weights is None else weights[np.arange(self.rows)],
        )

    def _gather(self, examples: np.ndarray, epoch: int, number: int) -> Arrays:
        roles = self.sampler.draw(examples, epoch)
        tensors = []
        for channel, store in zip(self.channels, self.encoded.stores, strict=True):
            windowed = WINDOW in roles and not channel.feed.is_target
            positions = roles[WINDOW if windowed else channel.feed.role]
            values = _take(store, positions.reshape(-1))
            if self.training and channel.random:
                values = self._randomized(channel, values, epoch, number)
            shape = window_shape(
                channel.encoder.kind, channel.shape, self.sampler.length if windowed else None
            )
            tensors.append(values.reshape(len(examples), *shape))
        weights = self.encoded.weights
        return self._arrays(tensors, None if weights is None else weights[roles[""]])

    def _randomized(self, channel: Channel, values: np.ndarray, epoch: int, number: int) -> np.ndarray:
        if channel.augmenter:
            seed = generator(self.seed, f"augment {channel.leader}", epoch, number).integers(2**62)
            values = channel.augmenter(values, int(seed))
        random = generator(self.seed, f"then {channel.feed.port}", epoch + 1, number)
        return np.asarray(channel.encoder.finish(tf.convert_to_tensor(values), random))

    def _arrays(self, tensors: Sequence[np.ndarray], row_weights: np.ndarray | None) -> Arrays:
        inputs, targets, weights = (dict[str, np.ndarray]() for _ in range(3))
        for channel, tensor in zip(self.channels, tensors, strict=True):
            port = channel.feed.port
            (targets if channel.feed.is_target else inputs)[port] = tensor
            if channel.feed.is_target and port in self.class_weights:
                weights[port] = self.class_weights[port](tensor, is_one_hot(channel))
        if row_weights is not None:
            for port in self.weighted_outputs:
                own = weights.get(port, np.ones_like(row_weights))
                weights[port] = own * row_weights.reshape(-1, *[1] * (own.ndim - 1))
        return Arrays(inputs, targets, weights)


def window_shape(encoder: str, row_shape: tuple[int, ...], window: int | None) -> tuple[int, ...]:
    """A window of ids is a sequence, as Embedding takes it, with no axis of one."""
    if window is None:
        return row_shape
    return (window,) if encoder == "id" and row_shape == (1,) else (window, *row_shape)


def _take(store: Store, positions: np.ndarray) -> np.ndarray:
    if isinstance(store, np.ndarray):
        return store.take(positions, axis=0)
    distinct, places = np.unique(positions, return_inverse=True)
    return store[distinct].take(places, axis=0)
