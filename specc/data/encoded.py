"""One pass over a split that checks and encodes every row, and keeps the result where it is best kept."""

import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from specc.data.binding import SAME
from specc.data.channels import Channel, rows_of
from specc.data.encoders import Labels
from specc.data.encoders.base import numbers
from specc.data.fields import Rows, Selection
from specc.data.seeds import generator
from specc.data.storage import Spool, Store, disk_has_room
from specc.diagnostics import Diagnostic, Position

Values = dict[str, np.ndarray]  # by field
MEMORY_BYTES = 192 * 2**20  # a split whose encoded rows are larger than this is streamed


@dataclass(frozen=True)
class Bound:
    value: float
    position: Position = field(compare=False)
    where: str = field(compare=False)


@dataclass(frozen=True)
class Extent:
    """The least and the greatest value of an input or target, and where they are."""

    low: Bound
    high: Bound
    whole: bool

    def __or__(self, other: Extent | None) -> Extent:
        if other is None:
            return self
        low = min(other.low, self.low, key=lambda bound: bound.value)
        high = max(other.high, self.high, key=lambda bound: bound.value)
        return Extent(low, high, self.whole and other.whole)


@dataclass(frozen=True, eq=False)
class Encoded:
    stores: list[Store]  # one for each channel; a random channel of the training split is not yet finished
    extents: list[Extent]
    weights: Store | None
    in_memory: bool
    checksums: dict[str, str]
    warnings: list[Diagnostic]


class _Recoder:
    """A store that encodes its rows whenever they are asked for."""

    def __init__(self, keeper: _Keeper, example: np.ndarray) -> None:
        self.shape, self.dtype, self._keeper = (len(keeper.rows), *example.shape[1:]), example.dtype, keeper

    def __getitem__(self, positions: np.ndarray) -> np.ndarray:
        rows = self._keeper.rows.take(positions)
        return self._keeper.kept(self._keeper.channel.encoder.read(rows), int(positions[0]))


class _Keeper:
    """Encodes one channel's rows, slice after slice."""

    def __init__(self, channel: Channel, rows: Selection, training: bool, in_memory: bool, seed: int) -> None:
        self.channel, self.rows, self.seed = channel, rows, seed
        self.unfinished = training and channel.random
        self.extent: Extent | None = None
        self._filled = 0
        example = self.kept(channel.encoder.read(rows.first()), 0)
        self._store: Any = _Recoder(self, example)
        recoded = channel.encoder.cheap and (training or not channel.encoder.noisy)
        if in_memory:
            self._store = np.empty(self._store.shape, example.dtype)
        elif not recoded and disk_has_room(example.nbytes * len(rows)):
            self._store = Spool(example.dtype, example.shape[1:])

    def kept(self, values: Values, start: int) -> np.ndarray:
        encoded = self.channel.encoder.encode_values(values)
        return encoded if self.unfinished else self._finished(encoded, start)

    def _finished(self, encoded: np.ndarray, start: int) -> np.ndarray:
        random = generator(self.seed, f"then {self.channel.feed.port}", start)
        return np.asarray(self.channel.encoder.finish(encoded, random))

    def add(self, rows: Rows, values: Values) -> None:
        kept = self.kept(values, self._filled)
        self._survey(self._finished(kept, self._filled) if self.unfinished else kept, rows)
        if isinstance(self._store, Spool):
            self._store.append(kept)
        elif isinstance(self._store, np.ndarray):
            self._store[self._filled : self._filled + len(rows)] = kept
        self._filled += len(rows)

    def store(self) -> Store:
        return self._store.finish() if isinstance(self._store, Spool) else self._store

    def _survey(self, finished: np.ndarray, rows: Rows) -> None:
        name, flat = self.channel.encoder.fields[0], finished.reshape(-1)
        ends = int(flat.argmin()), int(flat.argmax())  # a NaN is both
        low, high = (Bound(float(flat[i]), *rows.where(i * len(rows) // len(flat), name)) for i in ends)
        if not np.isfinite([low.value, high.value]).all():
            problem = f"gives '{self.channel.feed.name}' a value that is NaN or infinite"
            help = "look at `then`: a `log` or a division of zero does this"
            rows.refuse(~np.isfinite(finished), name, "non-finite", problem, help)
        whole = self.extent is None or self.extent.whole
        whole = whole and (flat.dtype.kind != "f" or np.array_equal(flat, np.rint(flat)))
        self.extent = Extent(low, high, whole) | self.extent


def encode_split(
    channels: Sequence[Channel], rows: Selection, weight: str | None, training: bool, seed: int
) -> Encoded:
    twins = [_first_twin(channel, channels, training) for channel in channels]
    distinct = [channels[index] for index in sorted(set(twins))]
    row_bytes = sum(channel.row_bytes for channel in distinct)
    kept_bytes = sum(c.encoded_bytes if training and c.random else c.finished_bytes for c in distinct)
    in_memory = len(rows) * kept_bytes <= MEMORY_BYTES
    keepers = {c: _Keeper(c, rows_of(c.feed, rows), training, in_memory, seed) for c in distinct}
    weights, sums, warnings = Spool(np.float32), dict[str, int](), dict[Channel, Diagnostic]()
    from_rows = [channel for channel in distinct if channel.feed.role != SAME]
    for some, read in _read_ahead(rows.slices(row_bytes), from_rows):
        values: Values = {}
        if weight:
            weights.append(_weights(some, weight))
        for channel, own in zip(from_rows, read, strict=True):
            keepers[channel].add(some, own)
            values |= own
            if isinstance(channel.encoder, Labels) and not training and channel not in warnings:
                warnings.update(zip([channel], channel.encoder.unseen(some), strict=False))
        for name in some.source.columns:
            sums[name] = _checksum(values[name] if name in values else some[name], sums.get(name, 0))
    for channel in (channel for channel in distinct if channel.feed.role == SAME):
        both = next(keepers[channel].rows.slices())
        keepers[channel].add(both, channel.encoder.read(both))
    stores = {channel: keeper.store() for channel, keeper in keepers.items()}
    extents: list[Any] = [keepers[channels[index]].extent for index in twins]
    return Encoded(
        [stores[channels[index]] for index in twins],
        extents,
        weights.finish() if weight else None,
        in_memory,
        {name: f"{value:08x}" for name, value in sums.items()},
        list(warnings.values()),
    )


def _read_ahead(slices: Iterator[Rows], channels: Sequence[Channel]) -> Iterator[tuple[Rows, list[Values]]]:
    """While one slice is encoded and stored, another thread reads the next one and decodes its images."""

    def read() -> tuple[Rows, list[Values]] | None:
        rows = next(slices, None)
        return None if rows is None else (rows, [channel.encoder.read(rows) for channel in channels])

    with ThreadPoolExecutor(1) as reader:
        found = read()
        while found:
            coming = reader.submit(read)
            yield found
            found = coming.result()


def _first_twin(channel: Channel, channels: Sequence[Channel], training: bool) -> int:
    """`left.x` and `right.x`, or an autoencoder's input and target, are kept once."""

    def key(channel: Channel) -> object:
        own_noise = channel.encoder.noisy and not training and channel.feed.port
        return (
            replace(channel.encoder, role=""),
            channel.feed.role == SAME,
            channel.random and training,
            own_noise,
        )

    return next(index for index, other in enumerate(channels) if key(other) == key(channel))


def _weights(rows: Rows, name: str) -> np.ndarray:
    values = numbers(rows, name, "give every row a weight")
    if values.size != len(rows):
        raise rows.fault(
            0, name, "data-shape", f"has {values[0].size} values", "a weight is one number a row"
        )
    rows.refuse(values < 0, name, "negative-weight", "is negative", "a weight is 0 or more")
    return values.reshape(len(rows))


def _checksum(values: np.ndarray, so_far: int) -> int:
    if values.dtype == object:
        return zlib.crc32("\0".join([*values.flat, ""]).encode(errors="replace"), so_far)
    return zlib.crc32(np.ascontiguousarray(values).data, so_far)
