"""Predictions to a file, some rows at a time."""

import json
import math
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from specc.data.sources.cells import is_number
from specc.data.storage import Spool, row_bytes, rows_per_slice
from specc.diagnostics import error, listing, printable

Columns = Mapping[str, np.ndarray]  # numbers, or Python strings; a masked row has no answer

MOST_COLUMNS = 16_384  # as many as a spreadsheet has
_FORMULA_MARKS = ("=", "+", "-", "@")
# More than the csv module quotes: some spreadsheets start a new cell, and so a formula, after any of these.
_ENDS_A_CELL = re.compile(r'[",;\t\r\n]')
_ARRAY_HELP = "write it to a file of arrays, with `-o predictions.npz`"


def write_table(pieces: Iterable[Columns], file: IO[str], delimiter: str = ",") -> None:
    on_screen = file.isatty()

    def cell(text: str) -> str:
        text = _inert(printable(text) if on_screen else text)
        return '"' + text.replace('"', '""') + '"' if _ENDS_A_CELL.search(text) else text

    for index, piece in enumerate(pieces):
        columns = dict(_flattened(piece))
        if not index:
            file.write(delimiter.join(map(cell, columns)) + "\n")
        rows = zip(*(_cells(values, cell) for values in columns.values()), strict=True)
        file.write("".join((delimiter.join(row) or '""') + "\n" for row in rows))


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula; after an apostrophe it is text."""
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_MARKS)
    return f"'{text}" if risky and not is_number(text) else text


def _flattened(piece: Columns) -> Iterator[tuple[str, np.ndarray]]:
    for name, values in piece.items():
        sizes = [size for size in values.shape[1:] if size > 1]
        if len(sizes) > 1 or math.prod(sizes) > MOST_COLUMNS:
            message = (
                f"'{name}' has the shape {list(values.shape[1:])} for each row, which a table cannot hold"
            )
            raise error("tensor-output", message, None, _ARRAY_HELP)
        for index, column in enumerate(values.reshape(len(values), -1).T):
            yield (f"{name}_{index}" if sizes else name), column


def _cells(values: np.ndarray, cell: Callable[[str], str]) -> list[str]:
    if values.dtype != object:
        return np.ma.filled(values.astype(str).astype(object), "").tolist()
    texts = np.ma.filled(values, "").tolist()
    cells = {text: cell(text) for text in set(texts)}
    return list(map(cells.__getitem__, texts))


def write_json_lines(pieces: Iterable[Columns], file: IO[str]) -> None:
    file.writelines(f"{record}\n" for record in _records(pieces))


def write_json_list(pieces: Iterable[Columns], file: IO[str]) -> None:
    file.writelines(f"{',' if index else '['}\n{record}" for index, record in enumerate(_records(pieces)))
    file.write("\n]\n")


def _records(pieces: Iterable[Columns]) -> Iterator[str]:
    for piece in pieces:
        for row in zip(*map(_plain, piece.values()), strict=True):
            yield json.dumps(dict(zip(piece, row, strict=True)), ensure_ascii=False)


def _plain(values: np.ndarray) -> list[Any]:
    if values.dtype.kind != "f":
        return values.tolist()
    # By way of text, 0.1 in 32 bits stays 0.1. JSON has no NaN.
    return np.ma.masked_invalid(np.ma.filled(values, np.nan).astype(str).astype(np.float64)).tolist()


def write_archive(pieces: Iterable[Columns], file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name, store in _collected(pieces).items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                _write_store(store, member)


def write_array(pieces: Iterable[Columns], file: IO[bytes]) -> None:
    stores = _collected(pieces)
    if len(stores) > 1:
        raise error("tensor-output", f"a .npy file holds one array, not {listing(stores)}", None, _ARRAY_HELP)
    _write_store(stores.popitem()[1], file)


def _collected(pieces: Iterable[Columns]) -> dict[str, Any]:
    spools: dict[str, Spool] = {}
    texts: dict[str, list[np.ndarray]] = {}
    names: list[str] = []
    for piece in pieces:
        names = list(piece)
        for name, values in piece.items():
            if values.dtype == object:
                texts.setdefault(name, []).append(np.ma.filled(values, "").astype(str))
                continue
            spool = spools.setdefault(name, Spool(values.dtype, values.shape[1:]))
            if values.shape[1:] != spool.row_shape:
                raise error(
                    "data-shape", f"'{name}' differs in shape from file to file", None, "give one file"
                )
            spool.append(np.ma.filled(values, np.nan if values.dtype.kind == "f" else -1))
    return {name: np.concatenate(texts[name]) if name in texts else spools[name].finish() for name in names}


def _write_store(store: Any, file: IO[bytes]) -> None:
    header = {"descr": npy.dtype_to_descr(store.dtype), "fortran_order": False, "shape": store.shape}
    npy.write_array_header_1_0(file, header)
    rows, step = store.shape[0], rows_per_slice(row_bytes(store))
    for start in range(0, rows, step):
        file.write(store[start : min(start + step, rows)].tobytes())
