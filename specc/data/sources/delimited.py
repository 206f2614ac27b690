"""CSV, TSV and their relatives, as people save them."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from specc.data.fields import Needs
from specc.data.sources.grid import Grid, Piece, RowFitter, fits
from specc.data.sources.layout import SAMPLE_ROWS, Record, filled_width, find_layout, names_found
from specc.data.sources.paths import open_bytes, reading, shown, suffix
from specc.diagnostics import Diagnostic, Position, error

_PIECE_CHARACTERS = 2**20
_FEWEST_LINES = 60  # of the sample, however long they are
_DELIMITERS = (
    "\t",
    ";",
    ",",
    "|",
    " ",
)  # where two fit equally, the earlier is the less likely inside a cell
csv.field_size_limit(max(csv.field_size_limit(), 2**24))


@contextmanager
def open_text(path: Path, encoding: str | None, position: Position | None = None) -> Iterator[IO[str]]:
    try:
        with reading(path, "text"), open_bytes(path) as raw:
            yield io.TextIOWrapper(raw, encoding or "utf-8-sig")
    except UnicodeError:
        help = "save it as UTF-8, or set the table's `encoding`: Windows and Excel write `cp1252` or `utf-16`"
        raise error(
            "encoding", f"this is not {encoding or 'UTF-8'} text", Position(shown(path)), help
        ) from None
    except KeyError, IndexError:
        raise
    except LookupError:
        help = "use a name that Python knows, such as `utf-8`, `cp1252` or `utf-16`"
        raise error("encoding", f"there is no encoding '{encoding}'", position, help) from None


@dataclass
class Splitter:
    """Lines to records. A quote that does not make a well-formed row is an ordinary character."""

    delimiter: str  # a space stands for any run of spaces and tabs
    quoted: bool
    width: int | None = None
    swallowed: list[int] = field(default_factory=list)  # lines whose quotes took in what look like rows

    def records(self, lines: list[str], first_line: int, more: Iterator[str]) -> Iterator[Record]:
        """A cell that runs past the end of `lines` makes them longer, from `more`."""
        index, count = 0, len(lines)
        while index < count:
            if self.quoted and '"' in lines[index]:
                cells, used = self._quoted(lines, index, more)
                if used > 2 and all(self._fits(self.plain(line)) for line in lines[index : index + used]):
                    self.swallowed.append(first_line + index)
            else:
                cells, used = self.plain(lines[index]), 1
            yield first_line + index, cells
            index, count = index + used, len(lines)

    def plain(self, line: str) -> list[str]:
        return line.split() if self.delimiter == " " else line.rstrip("\n").split(self.delimiter)

    def _fits(self, cells: list[str]) -> bool:
        return self.width is None or len(cells) == self.width or fits(cells, self.width)

    def _quoted(self, lines: list[str], index: int, more: Iterator[str]) -> tuple[list[str], int]:
        reader = self._reader(_lines_from(lines, index, more), strict=True)
        try:
            cells = next(reader)
            taken = lines[index : index + reader.line_num]
            # Tab-separated files seldom quote, so there a quote that spans whole rows is two stray ones.
            stray = self.delimiter == "\t" and len(taken) > 1 and all("\t" in line for line in taken)
            if self._fits(cells) and not stray:
                return cells, len(taken)
        except csv.Error:
            pass
        cells = [_unquoted(cell) for cell in self.plain(lines[index])]
        lenient = next(self._reader(iter([lines[index].rstrip("\n")]), strict=False))
        return (lenient if self._fits(lenient) and not self._fits(cells) else cells), 1

    def _reader(self, lines: Iterator[str], strict: bool) -> Any:
        if self.delimiter == " ":
            lines = (line.replace("\t", " ").strip() for line in lines)
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=strict)


def _lines_from(lines: list[str], index: int, more: Iterator[str]) -> Iterator[str]:
    for position in range(index, len(lines)):
        yield lines[position]
    for line in more:
        lines.append(line)
        yield line


def _unquoted(cell: str) -> str:
    bare = cell.strip()
    return bare[1:-1] if bare.count('"') == 2 and bare[0] == bare[-1] == '"' else cell


def open_delimited(path: Path, options: Mapping[str, Any], needs: Needs, position: Position | None) -> Grid:
    file, skip, quoted = shown(path), options.get("skip", 0), options.get("quoted", True)
    with open_text(path, options.get("encoding"), position) as text:
        head = list(islice(text, skip, skip + _FEWEST_LINES))
        head = [
            line.removeprefix("\ufeff")
            for line in head + text.readlines(_PIECE_CHARACTERS)[: 5 * SAMPLE_ROWS]
        ]
    if head and "\0" in head[0][:4]:
        help = "if it is UTF-16, set `encoding: utf-16-le`; other formats need their own extension"
        raise error("encoding", "this is not a text table", Position(file), help)
    splitter, records = _choose_splitter(head, skip + 1, options, needs, quoted, tabs=suffix(path) == ".tsv")
    layout = find_layout(records, options, needs, file)
    splitter.width = len(layout.names)
    fitter = RowFitter(layout, file, needs.keep_empty_rows)
    notes = fitter.notes()

    def pieces(numeric: Mapping[str, bool], decimal: str) -> Iterator[Piece]:
        with open_text(path, options.get("encoding")) as text:
            line = 1 + sum(1 for _ in islice(text, layout.first_line - 1))
            while lines := text.readlines(_PIECE_CHARACTERS):
                lines[0] = lines[0].removeprefix("\ufeff")
                clean = decimal == "." and _clean_piece(lines, line, splitter, layout.names, numeric)
                yield clean or fitter.piece(splitter.records(lines, line, text), numeric)
                line += len(lines)
        notes.extend(_swallowed_rows(file, line) for line in splitter.swallowed[:1])

    return Grid(layout.names, fitter.sample(records), pieces, layout.header, splitter.delimiter, notes)


def _choose_splitter(
    head: list[str], first_line: int, options: Mapping[str, Any], needs: Needs, quoted: bool, tabs: bool
) -> tuple[Splitter, list[Record]]:
    given = options.get("delimiter")
    given = {"\\t": "\t", "tab": "\t", "whitespace": " "}.get(given, given) if given else None
    if given and len(given) != 1:
        raise error(
            "delimiter", f"the delimiter '{given}' is not one character", None, 'a run of spaces is " "'
        )
    candidates = [given] if given and not needs.trained_on else dict.fromkeys([given or "\t", *_DELIMITERS])
    names = [str(name) for name in options.get("names", ())]

    def attempt(delimiter: Any) -> tuple[tuple[float, ...], Splitter, list[Record]]:
        split = Splitter(delimiter, quoted).records(list(head), first_line, iter(()))
        records = [record for record in split if filled_width(record[1])]
        widths = Counter(len(cells) for _, cells in records)
        width, count = widths.most_common(1)[0] if records else (0, 0)
        share = count / max(1, len(records))
        found = max(names_found(records, [*names, *needs.mentioned]), default=0)
        # Spaces are in every sentence and decimal commas in many a number: they must fit nearly every row.
        regular = width > 1 and share >= (0.9 if delimiter == " " else 0.5)
        named = found * (regular or len(records) < 4 or width == 1 and share > 0.9)
        # Without a header, the commas in one text look like columns: the run's delimiter comes first.
        as_trained = delimiter == needs.trained_on.get("delimiter") and (
            width > 1 or len(needs.mentioned) == 1
        )
        score = (
            named,
            as_trained,
            len(names) == width,
            regular,
            tabs and delimiter == "\t",
            regular and delimiter != " ",
        )
        return (*score, round(share, 1) * regular), Splitter(delimiter, quoted), records

    return max(map(attempt, candidates), key=lambda tried: tried[0])[1:]


def _clean_piece(
    lines: list[str], first_line: int, splitter: Splitter, names: list[str], numeric: Mapping[str, bool]
) -> Piece | None:
    """The piece from NumPy's parser, which is several times faster but takes only flawless rows."""
    if not any(numeric.values()) or not lines[0].strip() or any('"' in line for line in lines):
        return None
    types = [(f"f{i}", "f8" if numeric.get(name) else "O") for i, name in enumerate(names)]
    try:
        delimiter = None if splitter.delimiter == " " else splitter.delimiter
        rows = np.loadtxt(lines, types, comments=None, delimiter=delimiter, ndmin=1)
    except ValueError:
        return None
    if len(rows) != len(lines):
        return None
    columns = {name: rows[f"f{index}"] for index, name in enumerate(names) if name in numeric}
    cells = {name: values if numeric[name] else values.tolist() for name, values in columns.items()}
    return Piece(np.arange(first_line, first_line + len(lines)), cells)


def _swallowed_rows(file: str, line: int) -> Diagnostic:
    message = f"a quote on line {line} makes one cell of several lines that each look like a row"
    help = "if the quotes in this file are ordinary characters, set `quoted: false`"
    return Diagnostic("stray-quote", message, Position(file, line), help, "warning")
