"""The `table` source: the columns of one or several files, each read as one type."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from specc.data.fields import Column, Needs, Source, Want, category_name
from specc.data.sources.cells import BadCell, Spelling, decimal_mark
from specc.data.sources.delimited import open_delimited
from specc.data.sources.grid import Cells, Grid, Piece
from specc.data.sources.paths import shown, suffix
from specc.data.sources.typed_tables import open_json, open_parquet, open_workbook
from specc.data.storage import Spool, TextSpool
from specc.diagnostics import Diagnostic, Position, error
from specc.spec import Kind

Opener = Callable[[Path, Mapping[str, Any], Needs, Position | None], Grid]
_TEXT_OPTIONS = {"names", "header", "delimiter", "decimal", "encoding", "skip", "quoted"}
_FORMATS: dict[str, tuple[Opener, set[str]]] = {
    ".parquet": (open_parquet, set()),
    ".pq": (open_parquet, set()),
    ".jsonl": (open_json, {"encoding"}),
    ".ndjson": (open_json, {"encoding"}),
    ".json": (open_json, {"encoding"}),
    ".xlsx": (open_workbook, {"names", "header", "skip", "sheet"}),
    ".xlsm": (open_workbook, {"names", "header", "skip", "sheet"}),
}


def is_table(path: Path) -> bool:
    return suffix(path) in (*_FORMATS, ".csv", ".tsv")


def open_grid(path: Path, kind: Kind, needs: Needs) -> Grid:
    if suffix(path) in (".xls", ".ods", ".numbers", ".zip"):
        help = "unpack it" if suffix(path) == ".zip" else "save it as .xlsx or .csv"
        raise error("table-format", f"specc does not read {suffix(path)} files", Position(shown(path)), help)
    opener, known = _FORMATS.get(suffix(path), (open_delimited, _TEXT_OPTIONS))
    for option in kind.arguments.keys() - known - {"path", "missing"}:
        if not needs.trained_on:  # new data may come in another format than the run's options were meant for
            message = f"`{option}` has no effect on a {suffix(path) or 'text'} file"
            raise error("unused-option", message, kind.at(option), "remove it")
    options = dict(kind.arguments)
    if needs.trained_on.get("header"):  # the header shows where new data start, with or without a title
        options.pop("skip", None)
    return opener(path, options, needs, kind.position)


def decimal_of(
    grid: Grid, numeric: Mapping[str, bool], stated: str | None, assumed: str | None, file: str
) -> str:
    """The `stated` mark, or the one that the numbers prove, or else the one `assumed`."""
    if grid.delimiter is None or stated:
        return stated or "."
    names = [name for name in numeric if numeric[name]]
    proven, doubtful = decimal_mark(
        cell for name in names for cell in grid.sample[name][: 1 + 3000 // len(names)]
    )
    if doubtful and not (proven or assumed):
        message = f"'{doubtful}' could have a decimal comma or a thousands separator"
        help = 'set `decimal: ","` for a decimal comma, or `decimal: "."` for thousands'
        raise error("ambiguous-number", message, Position(file), help)
    return proven or (doubtful and assumed) or "."


def read_table(paths: Sequence[Path], kind: Kind, needs: Needs) -> Source:
    table: _Table | None = None
    for path in paths:
        grid = open_grid(path, kind, needs)
        names = [name for name in grid.names if name]
        chosen = (table.needs if table else needs).select(names, shown(path))
        table = table or _Table(grid, chosen, kind, needs)
        table.add(grid, {field: name for name, (field, _) in chosen.items()}, shown(path))
    assert table is not None
    return table.finish()


class _Table:
    """Collects the pieces of every file as records of numbers, category codes and spans of text."""

    def __init__(self, first: Grid, chosen: Mapping[str, tuple[str, Want]], kind: Kind, needs: Needs) -> None:
        self.kind, self.assumed_decimal, self.is_new = kind, needs.decimal, bool(needs.trained_on)
        markers = kind.arguments.get("missing")
        markers = markers if markers is None or isinstance(markers, list | tuple) else [markers]
        self.missing = None if markers is None else frozenset(str(marker) for marker in markers)
        guess = Spelling(missing=self.missing)
        self.wants: dict[str, Want] = {
            field: ("number" if guess.holds_numbers(first.sample[name]) else "category")
            if want == "auto"
            else want
            for name, (field, want) in chosen.items()
        }
        self.guessed = {field for field, want in chosen.values() if want == "auto"}
        self.needs = Needs(self.wants, positions=needs.positions)  # later files must have the same columns
        # One matrix holds the line numbers and then every field. A float holds any code or offset exactly.
        ends = list(accumulate((2 if want == "text" else 1 for want in self.wants.values()), initial=1))
        self.spans = {field: slice(*span) for field, span in zip(self.wants, pairwise(ends), strict=True)}
        self.records = Spool(np.float64, (ends[-1],))
        self.categories: dict[str, dict[str, int]] = {field: {} for field in self.wants}
        self.texts = TextSpool()
        self.starts: list[int] = []
        self.files: list[str] = []
        self.notes: list[Diagnostic] = []
        called = [chosen[name][0] if name in chosen else name for name in first.names]
        self.layout: dict[str, Any] = {"names": called, "header": first.header, "delimiter": first.delimiter}

    def add(self, grid: Grid, columns: Mapping[str, str], file: str) -> None:
        """`columns` gives the file's own name for each field."""
        self.starts.append(self.records.rows)
        self.files.append(file)
        numeric = {name: self.wants[field] == "number" for field, name in columns.items()}
        stated = None if self.is_new else self.kind.arguments.get("decimal")
        assumed = self.layout.get("decimal") or self.assumed_decimal
        spelling = Spelling(decimal_of(grid, numeric, stated, assumed, file), self.missing)
        self.layout.setdefault("decimal", spelling.decimal)
        for piece in grid.pieces(numeric, spelling.decimal):
            records = np.empty((*self.records.row_shape, len(piece.lines)))
            records[0] = piece.lines
            for field, name in columns.items():
                try:
                    records[self.spans[field]] = self._stored(field, piece.cells[name], spelling).T
                except BadCell as bad:
                    raise self._not_a_number(piece, bad.index, field, name) from None
            self.records.append(records.T)
        self.notes += grid.notes

    def finish(self) -> Source:
        store, starts, files = self.records.finish(), self.starts, self.files

        def place(row: int, field: str) -> tuple[Position, str]:
            file = bisect_right(starts, row) - 1
            line = int(store[np.array([row])][0, 0])
            return Position(files[file], line), f"row {row - starts[file] + 1}"

        columns = {
            field: Column("number" if want == "number" else "text", store, pick=self._picker(field))
            for field, want in self.wants.items()
        }
        return Source(columns, store.shape[0], place, self.layout, tuple(self.notes))

    def _picker(self, field: str) -> Callable[[np.ndarray], np.ndarray]:
        span, texts = self.spans[field], self.texts
        if self.wants[field] == "number":
            return lambda records: records[:, span.start].copy()
        if self.wants[field] == "text":
            return lambda records: texts.read(records[:, span].astype(np.int64))
        names = np.array(list(self.categories[field]), object)
        return lambda records: names[records[:, span.start].astype(np.int64)]

    def _stored(self, field: str, cells: Cells, spelling: Spelling) -> Any:
        if self.wants[field] == "number":
            return spelling.numbers(cells)
        if self.wants[field] == "text":
            return self.texts.add([spelling.text(cell) for cell in cells])
        known = self.categories[field]
        codes = {
            cell: known.setdefault(category_name(spelling.text(cell)), len(known))
            for cell in dict.fromkeys(cells)
        }
        return np.fromiter(map(codes.__getitem__, cells), np.int32, len(cells))

    def _not_a_number(self, piece: Piece, index: int, field: str, name: str) -> Exception:
        cell = piece.cells[name][index].strip()[:40]
        row = self.records.rows - self.starts[-1] + index + 1
        help = f'correct it; if it marks a gap, set the table\'s `missing: ["{cell}"]`'
        if decimal_mark([cell]) != (None, None):
            help = "write all numbers with one decimal mark, and name it with the table's `decimal`"
        elif field in self.guessed:
            help += f"; if the column holds categories, list `{field}` under `categorical`"
        position = Position(self.files[-1], int(piece.lines[index]))
        return error(
            "not-a-number", f"row {row} of '{name}' is '{cell}', which is not a number", position, help
        )
