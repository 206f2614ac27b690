"""The `arrays` source: npy, npz, IDX and HDF5 files."""

import math
import struct
import zipfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np
from numpy.lib import format as npy

from specc.data.fields import Column, Needs, Source
from specc.data.sources.paths import missing, open_bytes, reading, shown, suffix
from specc.data.storage import SPOOL_BYTES, DiskArray, Spool, Store, rows_per_slice
from specc.diagnostics import Position, error

ARCHIVES = (".npz", ".h5", ".hdf5", ".hdf", ".he5")
_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def is_array(path: Path) -> bool:
    """By its name: a .npy or IDX file."""
    return suffix(path) in (".npy", ".idx") or "-ubyte" in path.name


def source_of(
    stores: Mapping[str, Store], files: Mapping[str, Position], position: Position | None
) -> Source:
    """Arrays of one length as a source. `files` says where each came from."""
    lengths = {name: store.shape[0] for name, store in stores.items()}
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"'{name}' has {rows:,}" for name, rows in lengths.items())
        help = "the first axis of every array counts the examples"
        raise error("row-count", f"the fields differ in their number of rows: {listed}", position, help)
    columns = {name: Column.of(store) for name, store in stores.items()}
    anywhere = next(iter(files.values()), Position(""))
    return Source(
        columns,
        max(lengths.values(), default=0),
        lambda row, name: (files.get(name, anywhere), f"index {row}"),
    )


def plain(values: np.ndarray) -> np.ndarray:
    """Numbers as they are; strings, and lists of differing length, as Python text."""
    if values.dtype.kind in "biuf":
        return values
    if values.dtype.kind not in "OSU":
        raise ValueError(f"it holds {values.dtype}, which is neither numbers nor text")

    def text(value: Any) -> str:
        if isinstance(value, list | np.ndarray):
            return str(np.asarray(value).tolist())
        return value.decode(errors="replace") if isinstance(value, bytes) else str(value)

    return np.array([text(value) for value in values.flat], object).reshape(values.shape)


def collect(pieces: Iterable[np.ndarray], dtype: np.dtype, shape: tuple[int, ...]) -> Store:
    if dtype.kind not in "biuf":
        return np.concatenate([np.empty((0, *shape), object), *map(plain, pieces)])
    spool = Spool(dtype.newbyteorder("="), shape)
    for piece in pieces:
        spool.append(piece)
    return spool.finish()


def read_archive(path: Path, needs: Needs, position: Position | None) -> Source:
    if not path.is_file():
        raise missing(path, position)
    if suffix(path) not in ARCHIVES:
        help = f"name its field, as in `arrays: {{x: {path.name}, y: ...}}`"
        raise error(
            "array-format", f"{shown(path)} is not an .npz or HDF5 file of named arrays", position, help
        )
    stores = _read_npz(path, needs) if suffix(path) == ".npz" else _read_hdf5(path, needs)
    return source_of(stores, dict.fromkeys(stores, Position(shown(path))), position)


def read_arrays(paths: Mapping[str, Path], needs: Needs, at: Callable[[str], Position | None]) -> Source:
    stores, files = {}, {}
    for name, (field, _) in needs.select(paths, "the source").items():
        if not paths[name].is_file():
            raise missing(paths[name], at(name))
        stores[field], files[field] = read_array(paths[name]), Position(shown(paths[name]))
    return source_of(stores, files, at(""))


def read_array(path: Path) -> Store:
    with reading(path, "a .npy or IDX array", ValueError, struct.error), open_bytes(path) as stream:
        shape, dtype, by_columns = _header(stream)
        if path.suffix.lower() != ".gz" and not by_columns and _stays_on_disk(shape, dtype):
            if path.stat().st_size < stream.tell() + math.prod(shape) * dtype.itemsize:
                raise EOFError("it ends before its last row")
            return DiskArray(path.open("rb", buffering=0), shape, dtype, stream.tell())
        return _read_stream(stream, shape, dtype, by_columns)


def _stays_on_disk(shape: tuple[int, ...], dtype: np.dtype) -> bool:
    return dtype.kind in "biuf" and dtype.isnative and math.prod(shape) * dtype.itemsize > SPOOL_BYTES


def _header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype, bool]:
    magic = stream.read(4)
    if len(magic) == 4 and magic[:2] == b"\0\0" and magic[2] in _IDX_TYPES:
        shape, dtype, by_columns = (
            struct.unpack(f">{magic[3]}I", stream.read(4 * magic[3])),
            np.dtype(_IDX_TYPES[magic[2]]),
            False,
        )
    else:
        stream.seek(0)
        read_header = (
            npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        )
        shape, by_columns, dtype = read_header(stream)
    if dtype.hasobject:
        raise ValueError(
            "it holds pickled Python objects, and loading those could run code; save plain arrays"
        )
    if not shape or not math.prod(shape[1:]) * dtype.itemsize:
        raise ValueError("it has no rows of values")
    return shape, dtype, by_columns


def _read_stream(stream: IO[bytes], shape: tuple[int, ...], dtype: np.dtype, by_columns: bool) -> Store:
    size = math.prod(shape[1:]) * dtype.itemsize
    step = max(1, shape[0]) if by_columns else rows_per_slice(size)

    def piece(rows: int) -> np.ndarray:
        data = stream.read(rows * size)
        if len(data) < rows * size:
            raise EOFError("it ends before its last row")
        return np.frombuffer(data, dtype).reshape((rows, *shape[1:]), order="F" if by_columns else "C")

    return collect(
        (piece(min(step, shape[0] - start)) for start in range(0, shape[0], step)), dtype, shape[1:]
    )


def _chosen(names: list[str], needs: Needs, path: Path) -> dict[str, str]:
    """The field for each array to read. In new data, a lone array is the lone field, whatever its name."""
    required = needs.named.keys() - needs.optional
    if needs.trained_on and len(names) == len(required) == 1:
        return {names[0]: required.pop()}
    return {name: field for name, (field, _) in needs.select(names, shown(path)).items()}


def _read_npz(path: Path, needs: Needs) -> dict[str, Store]:
    stores = {}
    with reading(path, "an .npz archive", ValueError), zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        for name, field in _chosen(names, needs, path).items():
            with archive.open(f"{name}.npy") as stream:
                stores[field] = _read_stream(stream, *_header(stream))
    return stores


def _read_hdf5(path: Path, needs: Needs) -> dict[str, Store]:
    with reading(path, "HDF5", OSError, ValueError), h5py.File(path, "r") as file:
        found: dict[str, Any] = {}
        file.visititems(lambda name, item: found.update({name: item} if getattr(item, "shape", None) else {}))
        return {
            field: _hdf5_store(found[name], path) for name, field in _chosen(list(found), needs, path).items()
        }


def _hdf5_store(array: Any, path: Path) -> Store:
    if array.external or array.is_virtual:
        raise ValueError(f"'{array.name}' keeps its values in other files")
    offset = array.id.get_offset()
    if offset is not None and _stays_on_disk(array.shape, array.dtype):
        return DiskArray(path.open("rb", buffering=0), array.shape, array.dtype, offset)
    # Compressed chunks are slow to read out of order, so they are unpacked once, whole chunks at a time.
    chunk = array.chunks[0] if array.chunks else 1
    step = chunk * max(1, rows_per_slice(math.prod(array.shape[1:]) * array.dtype.itemsize) // chunk)
    return collect(
        (array[start : start + step] for start in range(0, len(array), step)), array.dtype, array.shape[1:]
    )
