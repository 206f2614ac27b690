"""The cells of a table as numbers or as text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

GAPS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "?"})
_GAPS_AMONG_NUMBERS = GAPS | {"None", "none", "na", "-", ".", "\\N"}
_NUMBER = re.compile(r"[-+\u2212]?([0-9][0-9.,'\u00a0\u202f ]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_QUANTITY = re.compile(rf"[-(]?[$€£¥]? ?{_NUMBER.pattern} ?[$€£¥%)]?")
_THOUSANDS = {
    point: re.compile(rf"[-+]?[1-9][0-9]{{0,2}}([{mark}'\u00a0\u202f ][0-9]{{3}})+([{point}][0-9]*)?")
    for point, mark in (".,", ",.")
}
_DECIMAL = {point: re.compile(rf"[-+]?[0-9]*[{point}][0-9]+([eE][-+]?[0-9]+)?") for point in ".,"}


class BadCell(ValueError):
    def __init__(self, index: int) -> None:
        self.index = index


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def decimal_mark(cells: Iterable[str]) -> tuple[str | None, str | None]:
    """The mark that these cells prove, if any; and a cell like `1,234`, which could be read both ways."""
    votes, doubtful = {".": 0, ",": 0}, None
    for cell in map(str.strip, cells):
        readings = [p for p in ".," if p in cell and _DECIMAL[p].fullmatch(cell) or _grouped(cell, p)]
        if len(readings) == 1:
            votes[readings[0]] += 1
        elif readings and "," in cell:
            doubtful = doubtful or cell
    return (max(votes, key=votes.__getitem__) if any(votes.values()) else None), doubtful


def _grouped(cell: str, point: str) -> bool:
    return ("." in cell or "," in cell) and _THOUSANDS[point].fullmatch(cell) is not None


@dataclass(frozen=True)
class Spelling:
    """How one table writes numbers and gaps."""

    decimal: str = "."
    missing: frozenset[str] | None = None  # the user's own markers

    @cached_property
    def number_gaps(self) -> frozenset[str]:
        return _GAPS_AMONG_NUMBERS | (self.missing or set())

    @cached_property
    def _gaps_as_nan(self) -> dict[str, str]:
        return {space + gap: "nan" for gap in self.number_gaps for space in ("", " ")}

    def holds_numbers(self, cells: Sequence[str] | np.ndarray) -> bool:
        """Whether most cells are meant as numbers. The rest are then mistakes, not a reason to retype."""
        if isinstance(cells, np.ndarray):
            return True
        filled = [cell for cell in map(str.strip, cells) if cell not in self.number_gaps][:500]
        return 2 * sum(_QUANTITY.fullmatch(cell) is not None for cell in filled) >= len(filled)

    def numbers(self, cells: Sequence[str] | np.ndarray) -> np.ndarray:
        values = cells if isinstance(cells, np.ndarray) else self._parse(cells)
        markers = [self._number(marker) for marker in self.missing or () if _NUMBER.fullmatch(marker)]
        return np.where(np.isin(values, markers), np.nan, values) if markers else values

    def text(self, cell: str) -> str:
        cell = cell.strip(" \t\r\n\0\u00a0")
        if cell in (GAPS if self.missing is None else self.missing):
            return ""
        return unicodedata.normalize("NFC", cell)

    def _parse(self, cells: Sequence[str]) -> np.ndarray:
        joined = "\0".join(cells)
        if "_" not in joined and not (self.decimal == "," and "." in joined):  # Python reads 1_2 as twelve
            plain = joined.replace(",", ".").split("\0") if self.decimal == "," else cells
            with suppress(ValueError):  # something then needs a closer look
                if len(plain) == len(cells):
                    return np.array(list(map(self._gaps_as_nan.get, plain, plain, strict=True)), np.float64)
        parsed = {}
        for cell in dict.fromkeys(cells):
            try:
                parsed[cell] = np.nan if cell.strip() in self.number_gaps else self._number(cell.strip())
            except ValueError:
                raise BadCell(cells.index(cell)) from None
        return np.fromiter(map(parsed.__getitem__, cells), np.float64, len(cells))

    def _number(self, cell: str) -> float:
        cell = cell.replace("\u2212", "-")
        if _THOUSANDS[self.decimal].fullmatch(cell):
            cell = re.sub(rf"[^-+0-9{self.decimal}]", "", cell)
        if "_" in cell or (self.decimal == "," and "." in cell):
            raise ValueError(cell)
        return float(cell.replace(self.decimal, "."))
