"""Rows that can be read in any order, from memory while they are few and from a file once they are many."""

import math
import shutil
import tempfile
import threading
import weakref
from typing import IO, Any, Protocol

import numpy as np

# The limits are fixed, not taken from the machine: what a run computes must not depend on where it runs.
SPOOL_BYTES = 32 * 2**20
SLICE_BYTES = 8 * 2**20
_READ_THROUGH_BYTES = 8 * 2**10  # a gap this small costs less to read than to seek over


class Store(Protocol):
    """What specc needs of an array: `store[rows]`, for an array of row numbers."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype: ...

    def __getitem__(self, rows: Any, /) -> Any: ...


def row_bytes(store: Store) -> int:
    return max(1, math.prod(store.shape[1:]) * store.dtype.itemsize)


def rows_per_slice(bytes_per_row: int) -> int:
    return max(1, SLICE_BYTES // max(1, bytes_per_row))


def disk_has_room(size: int) -> bool:
    return size < shutil.disk_usage(tempfile.gettempdir()).free // 2


class DiskArray:
    """An array in a file, which it then owns. It is read, not mapped: a map counts against memory caps."""

    def __init__(self, file: IO[bytes], shape: tuple[int, ...], dtype: np.dtype, offset: int = 0) -> None:
        self.shape, self.dtype = shape, dtype
        self._file, self._offset, self._lock = file, offset, threading.Lock()
        self._row_bytes = row_bytes(self)
        weakref.finalize(self, file.close)

    def __getitem__(self, rows: np.ndarray | slice) -> np.ndarray:
        if isinstance(rows, slice):
            return self._read(rows.start, rows.stop)
        found = np.empty((len(rows), *self.shape[1:]), self.dtype)
        if not len(rows):
            return found
        order = np.argsort(rows, kind="stable")
        ascending = rows[order].astype(np.int64)
        far = np.diff(ascending) > 1 + _READ_THROUGH_BYTES // self._row_bytes
        large = np.diff(ascending // rows_per_slice(self._row_bytes)) > 0
        edges = [0, *(np.flatnonzero(far | large) + 1).tolist(), len(rows)]
        for start, stop in zip(edges, edges[1:], strict=False):
            near = ascending[start:stop]
            stretch = self._read(int(near[0]), int(near[-1]) + 1)
            found[order[start:stop]] = stretch.take(near - near[0], axis=0)
        return found

    def _read(self, start: int, stop: int) -> np.ndarray:
        size = (stop - start) * self._row_bytes
        with self._lock:
            self._file.seek(self._offset + start * self._row_bytes)
            data = self._file.read(size)
        if len(data) < size:
            raise OSError(0, "the file became shorter while it was in use", self._file.name)
        return np.frombuffer(data, self.dtype).reshape(stop - start, *self.shape[1:])


class Spool:
    """Collects rows. Past a limit they move to a file that has no name, so nothing is left behind."""

    def __init__(self, dtype: Any, shape: tuple[int, ...] = ()) -> None:
        self.dtype, self.row_shape, self.rows = np.dtype(dtype), shape, 0
        self._held: list[np.ndarray] = []
        self._file: IO[bytes] | None = None

    def append(self, rows: np.ndarray) -> None:
        self._held.append(np.ascontiguousarray(rows, self.dtype))
        self.rows += len(rows)
        if self._file is None and self.rows * math.prod(self.row_shape) * self.dtype.itemsize > SPOOL_BYTES:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 - the DiskArray closes it
        if self._file is not None:
            self._write(self._file)

    def finish(self) -> Store:
        if self._file is not None:
            return DiskArray(self._file, (self.rows, *self.row_shape), self.dtype)
        return np.concatenate([np.empty((0, *self.row_shape), self.dtype), *self._held], dtype=self.dtype)

    def _write(self, file: IO[bytes]) -> None:
        try:
            file.writelines(rows.reshape(-1).view(np.uint8).data for rows in self._held)
            file.flush()
        except OSError as failure:
            reason = f"{failure.strerror}: large data are kept here while in use; TMPDIR names another place"
            raise OSError(failure.errno, reason, tempfile.gettempdir()) from failure
        self._held.clear()


class TextSpool:
    """Collects strings of any length. `add` gives each one's span, and `read` the strings of such spans."""

    def __init__(self) -> None:
        self._spool = Spool(np.uint8)
        self._bytes: Store | None = None

    def add(self, texts: list[str]) -> np.ndarray:
        encoded = [text.encode(errors="replace") for text in texts]
        sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
        ends = self._spool.rows + np.cumsum(sizes)
        self._spool.append(np.frombuffer(b"".join(encoded), np.uint8))
        return np.stack([ends - sizes, ends], axis=1)

    def read(self, spans: np.ndarray) -> np.ndarray:
        if self._bytes is None:
            self._bytes = self._spool.finish()
        return np.array([self._bytes[start:end].tobytes().decode() for start, end in spans.tolist()], object)
