"""What every table format gives: named columns, a piece at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from specc.data.sources.layout import Layout, Record, filled_width
from specc.diagnostics import Diagnostic, Position, error

Cells = Sequence[str] | np.ndarray  # an array where the format has already made numbers of them


@dataclass(frozen=True, eq=False)
class Piece:
    lines: np.ndarray  # of each row in its file; 0 where the format has no lines
    cells: Mapping[str, Cells]


@dataclass(frozen=True, eq=False)
class Grid:
    names: list[str]
    sample: Mapping[str, Cells]  # the first cells of each column
    # Takes the columns to read, with whether each is numeric, and the decimal mark.
    pieces: Callable[[Mapping[str, bool], str], Iterator[Piece]]
    header: bool = True
    delimiter: str | None = None  # where there is one, people wrote the numbers and chose the decimal mark
    notes: list[Diagnostic] = field(default_factory=list)  # grows as the pieces are read


class RowFitter:
    """Makes rows of the header's width from records, and passes over empty ones."""

    def __init__(self, layout: Layout, file: str, keep_empty: bool) -> None:
        self.layout, self.file, self.keep_empty = layout, file, keep_empty
        self._empty: list[Record] = []  # kept only if a filled row follows

    def piece(self, records: Iterable[Record], names: Iterable[str]) -> Piece:
        width = len(self.layout.names)
        rows: list[Record] = []
        for record in records:
            line, cells = record
            if not (cells and cells[0].strip()) and not filled_width(cells):
                if self.keep_empty and len(cells) >= width > 1:
                    self._empty.append(record)
                continue
            if len(cells) != width and not fits(cells, width):
                raise self._misfit(line, cells)
            if self._empty:
                rows += self._empty
                self._empty = []
            rows.append(record)
        columns = dict(zip(self.layout.names, zip(*(cells for _, cells in rows), strict=False), strict=False))
        return Piece(np.array([line for line, _ in rows], np.int64), {n: columns.get(n, ()) for n in names})

    def sample(self, records: Iterable[Record]) -> Mapping[str, Cells]:
        rows = [cells for line, cells in records if line >= self.layout.first_line]
        return {
            name: [cells[index] for cells in rows if index < len(cells)]
            for index, name in enumerate(self.layout.names)
        }

    def notes(self) -> list[Diagnostic]:
        if not (title := self.layout.title_lines):
            return []
        lines = f"line {title[0]} is" if len(title) == 1 else f"lines {title[0]} to {title[-1]} are"
        message = f"{lines} taken as a title, not as part of the table"
        help = "`skip: N` says how many lines come before the table"
        return [Diagnostic("table-title", message, Position(self.file, title[0]), help, "note")]

    def _misfit(self, line: int, cells: list[str]) -> Exception:
        width = len(self.layout.names)
        message = f"line {line} has {len(cells)} cells, but the table has {width} columns"
        help = (
            "put a cell that holds the delimiter in double quotes, or set `delimiter`"
            if len(cells) > width
            else "complete the row (an empty cell is a gap), or remove it if it is a note or a total"
        )
        return error("ragged-row", message, Position(self.file, line), help)


def fits(cells: Sequence[str], width: int) -> bool:
    return filled_width(cells) <= width <= len(cells)
