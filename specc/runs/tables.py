"""A CSV file that grows by a row each epoch."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from specc.runs.atomic import append_text, write_text

Row = Mapping[str, Any]


class Table:
    """Each cell is a JSON value, which for nearly all of them is just a number."""

    def __init__(self, path: Path, separator: str = ",") -> None:
        self.path = path
        self._separator = separator
        self._rows: list[Row] = []
        self._columns: dict[str, None] = {}

    def rewrite(self, rows: Sequence[Row]) -> None:
        self._rows = list(rows)
        self._columns = dict.fromkeys(key for row in rows for key in row)
        if rows:
            write_text(self.path, self._lines([self._columns, *map(self._cells, rows)]))
        else:
            self.path.unlink(missing_ok=True)

    def add(self, row: Row) -> None:
        if row.keys() <= self._columns.keys():
            append_text(self.path, self._lines([self._cells(row)]))
            self._rows.append(row)
        else:
            self.rewrite([*self._rows, row])

    def _cells(self, row: Row) -> list[str]:
        return [json.dumps(row[column]) if column in row else "" for column in self._columns]

    def _lines(self, rows: Iterable[Iterable[str]]) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=self._separator, lineterminator="\n").writerows(rows)
        return text.getvalue()
