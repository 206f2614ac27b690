"""Tables whose cells have types of their own: Parquet, JSON Lines and Excel workbooks."""

import glob
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from specc.data.fields import Needs, category_name
from specc.data.sources.delimited import open_text
from specc.data.sources.grid import Cells, Grid, Piece, RowFitter
from specc.data.sources.layout import SAMPLE_ROWS, Record, filled_width, find_layout
from specc.data.sources.paths import reading, shown
from specc.diagnostics import Position, error, suggest

_PIECE_ROWS = 5000
_PARQUET_PIECE_CELLS = 2**21
_NUMERIC_TYPES = ("INT", "FLOAT", "DOUBLE", "DECIMAL")


def cell_text(value: Any) -> str:
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else category_name(value) if isinstance(value, float) else str(value)


def _in_pieces(records: Iterable[Any]) -> Iterator[list[Any]]:
    records = iter(records)
    return iter(lambda: list(islice(records, _PIECE_ROWS)), [])


def open_json(path: Path, options: Mapping[str, Any], needs: Needs, position: Position | None) -> Grid:
    def piece(records: list[tuple[int, dict[str, Any]]], names: Iterable[str]) -> Piece:
        cells = {name: [cell_text(record.get(name)) for _, record in records] for name in names}
        return Piece(np.array([line for line, _ in records], np.int64), cells)

    def pieces(numeric: Mapping[str, bool], decimal: str) -> Iterator[Piece]:
        for records in _in_pieces(_json_records(path, options.get("encoding"), position)):
            yield piece(records, numeric)

    first = list(islice(_json_records(path, options.get("encoding"), position), _PIECE_ROWS))
    if not first:
        raise error(
            "empty-data", "the table is empty", Position(shown(path)), "check how it was saved or copied"
        )
    names = list(dict.fromkeys(name for _, record in first for name in record))
    return Grid(names, piece(first, names).cells, pieces)


def _json_records(path: Path, encoding: str | None, position: Position | None) -> Iterator[tuple[int, Any]]:
    help = 'write one object on each line, as in {"width": 3, "colour": "red"}, or one list of such objects'
    with open_text(path, encoding, position) as text:
        for line, written in enumerate(text, 1):
            if not written.strip():
                continue
            listed = written.lstrip().startswith("[")
            try:
                records = json.loads(written + text.read()) if listed else [json.loads(written)]
            except json.JSONDecodeError as failure:
                where = Position(shown(path), line + (failure.lineno - 1) * listed)
                raise error("bad-json", f"this is not JSON: {failure.msg}", where, help) from None
            for record in records:
                if not isinstance(record, dict):
                    raise error("bad-json", "a row is not an object", Position(shown(path), line), help)
                yield (0 if listed else line), record


def open_workbook(path: Path, options: Mapping[str, Any], needs: Needs, position: Position | None) -> Grid:
    def records() -> Iterator[Record]:
        return islice(_sheet_records(path, options.get("sheet"), position), options.get("skip", 0), None)

    first = list(islice((record for record in records() if filled_width(record[1])), SAMPLE_ROWS))
    width = max((len(cells) for _, cells in first), default=0)
    first = [(line, cells + [""] * (width - len(cells))) for line, cells in first]
    layout = find_layout(first, options, needs, shown(path))
    fitter = RowFitter(layout, shown(path), keep_empty=False)

    def pieces(numeric: Mapping[str, bool], decimal: str) -> Iterator[Piece]:
        body = ((line, cells + [""] * width) for line, cells in records() if line >= layout.first_line)
        return (fitter.piece(some, numeric) for some in _in_pieces(body))

    return Grid(layout.names, fitter.sample(first), pieces, layout.header, notes=fitter.notes())


def _sheet_records(path: Path, sheet: str | int | None, position: Position | None) -> Iterator[Record]:
    import openpyxl  # few runs read a workbook

    with (
        reading(path, "an Excel workbook", KeyError, ValueError, SyntaxError),
        path.open("rb") as file,
        closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
    ):
        names = [page.title for page in book.worksheets if page.sheet_state == "visible"]
        if sheet is None:
            filled = [name for name in names if any(any(row) for row in book[name].values)]
            if len(filled) > 1:
                message = f"{shown(path)} has {len(filled)} sheets: {', '.join(filled)}"
                raise error("which-sheet", message, position, f"name one, as in `sheet: {filled[0]}`")
            sheet = (filled or names)[0]
        elif isinstance(sheet, int) and str(sheet) not in names and 1 <= sheet <= len(names):
            sheet = names[sheet - 1]
        if str(sheet) not in book.sheetnames:
            help = suggest(str(sheet), names, "its sheets")
            raise error("which-sheet", f"{shown(path)} has no sheet '{sheet}'", position, help)
        page = book[str(sheet)]
        page.reset_dimensions()  # some programs record a wrong size, which would cut the table short
        for line, row in enumerate(page.values, 1):
            yield line, [cell_text(value) for value in row]


def connect() -> Any:
    """DuckDB, for Parquet. It never fetches an extension, and never writes a file of its own."""
    import duckdb  # a fifth of a second, which other formats need not pay

    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "temp_directory": "",
    }
    return duckdb.connect(config=settings)


def open_parquet(path: Path, options: Mapping[str, Any], needs: Needs, position: Position | None) -> Grid:
    import duckdb

    database, file = connect(), glob.escape(str(path))
    table = "read_parquet($file, file_row_number=true, hive_partitioning=false)"
    with reading(path, "Parquet", duckdb.Error):
        described = database.execute(f"describe from {table}", {"file": file}).fetchall()
        (rows,) = database.execute(f"select count(*) from {table}", {"file": file}).fetchone()
    types = {name: kind for name, kind, *_ in described if name != "file_row_number"}

    def read(numeric: Mapping[str, bool], start: int, stop: int) -> dict[str, Cells]:
        columns = ", ".join(
            f"{_select(name, types[name], numeric[name])} as c{i}" for i, name in enumerate(numeric)
        )
        query = f"select {columns} from {table} where file_row_number >= {start} and file_row_number < {stop}"
        with reading(path, "Parquet", duckdb.Error):
            found = database.execute(query, {"file": file}).fetchnumpy().values()
        return {
            n: cells.tolist() if cells.dtype == object else cells
            for n, cells in zip(numeric, found, strict=True)
        }

    def pieces(numeric: Mapping[str, bool], decimal: str) -> Iterator[Piece]:
        step = max(1, _PARQUET_PIECE_CELLS // max(16, len(numeric)))
        for start in range(0, rows, step):
            yield Piece(np.zeros(min(step, rows - start), np.int64), read(numeric, start, start + step))

    return Grid(list(types), read(dict.fromkeys(types, True), 0, 5 * SAMPLE_ROWS), pieces)


def _select(name: str, kind: str, numeric: bool) -> str:
    column = '"' + name.replace('"', '""') + '"'
    if kind.endswith(("]", ")")) and not kind.startswith("DECIMAL") or kind.endswith("]"):
        return f"coalesce(to_json({column})::varchar, '')"
    if numeric and kind != "INTERVAL" and any(word in kind for word in _NUMERIC_TYPES):
        return f"coalesce({column}::double, 'nan'::double)"
    return f"coalesce({column}::varchar, '')"
