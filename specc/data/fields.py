"""What a source gives: named fields of raw values, and the place in a file that each value came from."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from specc.data.storage import Store, row_bytes, rows_per_slice
from specc.diagnostics import Diagnostic, Position, SpeccError, error, suggest

# How a table is to read a column: `auto` is `number` if its cells are numbers, and else `category`.
Want = Literal["category", "auto", "text", "number"]
WANTS: tuple[Want, ...] = ("category", "auto", "text", "number")  # of two wants, the later one serves both
WHOLE_FILE = "this example"  # what a row is called where each has a file of its own
_SMALL_SLICE_ROWS = 4096
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0*")


@dataclass(frozen=True)
class Needs:
    """The fields that a spec reads, so that a source can leave the others alone."""

    named: Mapping[str, Want] = field(default_factory=dict)
    optional: frozenset[str] = frozenset()  # those of `named` that may be absent
    patterns: tuple[tuple[str, tuple[str, ...]], ...] = ()  # a pattern of further fields, and its exceptions
    positions: Mapping[str, Position] = field(default_factory=dict)
    expected: tuple[str, ...] = ()  # fields that the spec names but does not read
    decimal: str | None = None  # the mark to assume where a table's own numbers leave it open
    trained_on: Mapping[str, Any] = field(default_factory=dict)  # the layout of the training table
    keep_empty_rows: bool = False  # a row of gaps is a question too, when predicting

    @property
    def mentioned(self) -> list[str]:
        return list(dict.fromkeys([*self.named, *self.expected]))

    def select(self, names: Iterable[str], file: str) -> dict[str, tuple[str, Want]]:
        """For each of a source's `names` that is read: what the spec calls it, and how it is wanted."""
        names = dict.fromkeys(names)
        chosen: dict[str, tuple[str, Want]] = {
            name: (name, "auto")
            for pattern, exceptions in self.patterns
            for name in matching(pattern, names, exceptions)
        }
        unknown = []
        for wanted in (*self.named, *self.expected):
            name = find_name(wanted, names)
            if name is not None and wanted in self.named:
                chosen[name] = (wanted, self.named[wanted])
            elif name is None and wanted not in self.optional:
                message = f"{file} has no field '{wanted}'"
                help = suggest(wanted, names, "its fields")
                unknown.append(Diagnostic("unknown-field", message, self.positions.get(wanted), help))
        if unknown:
            raise SpeccError(unknown)
        return {name: chosen[name] for name in names if name in chosen}


def stronger(one: Want, other: Want) -> Want:
    return max(one, other, key=WANTS.index)


@lru_cache(2**16)
def folded(name: str) -> str:
    return re.sub(r"[\s_]+|(?<=[a-z])-(?=[a-z])", "", unicodedata.normalize("NFKC", name).casefold())


def find_name(wanted: str, names: Collection[str]) -> str | None:
    """`wanted` itself, or the only name that differs from it just in case and spacing."""
    if wanted in names:
        return wanted
    alike = [name for name in names if folded(name) == folded(wanted)]
    return alike[0] if len(alike) == 1 else None


def matching(pattern: str, names: Iterable[str], exceptions: Iterable[str] = ()) -> list[str]:
    """The names that fit a pattern, in which only `*` is special."""

    def fits(name: str, pattern: str) -> bool:
        if "*" not in pattern:
            return folded(name) == folded(pattern)
        return fnmatchcase(folded(name), re.sub(r"[\[?]", r"[\g<0>]", folded(pattern)))

    return [name for name in names if fits(name, pattern) and not any(fits(name, no) for no in exceptions)]


def category_name(value: Any) -> str:
    """One spelling for a category however it was stored: 3, 3.0 and "3.0" are all "3". A gap is ""."""
    text = "" if value != value else str(value)
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def as_categories(values: np.ndarray) -> np.ndarray:
    if values.dtype == object:
        names = {value: category_name(value) for value in set(values.flat)}
        if all(value == name for value, name in names.items()):
            return values
        return np.array([names[value] for value in values.flat], object).reshape(values.shape)
    distinct, codes = np.unique(
        values.view(np.uint8) if values.dtype == bool else values, return_inverse=True
    )
    return np.array([category_name(value) for value in distinct], object)[codes]


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers of any shape, or strings: text, or the paths of image files. A gap is NaN or ""."""

    kind: Literal["number", "text", "image"]
    store: Store
    shape: tuple[int, ...] = ()
    pick: Callable[[np.ndarray], np.ndarray] = np.asarray  # the fields of a table share one store

    @classmethod
    def of(cls, store: Store) -> Column:
        return cls("text" if store.dtype == object else "number", store, store.shape[1:])


@dataclass(frozen=True, eq=False)
class Source:
    columns: Mapping[str, Column]
    rows: int
    place: Callable[[int, str], tuple[Position, str]]  # a row and field to the file, and the row's name in it
    layout: Mapping[str, Any] = field(default_factory=dict)  # what was found out about a table
    notes: tuple[Diagnostic, ...] = ()

    def slice_rows(self, least_row_bytes: int = 64) -> int:
        stores = {id(column.store): row_bytes(column.store) for column in self.columns.values()}
        return rows_per_slice(max(least_row_bytes, sum(stores.values())))


class Rows:
    """Some rows of a source, few enough for memory. Each store is read once, however many fields it holds."""

    def __init__(self, source: Source, numbers: np.ndarray) -> None:
        self.source, self.numbers = source, numbers
        self._read: dict[int, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, name: str) -> np.ndarray:
        column = self.source.columns[name]
        if id(column.store) not in self._read:
            self._read[id(column.store)] = column.store[self.numbers]
        return column.pick(self._read[id(column.store)])

    def categories(self, name: str) -> np.ndarray:
        return as_categories(self[name].reshape(len(self)))

    def gaps(self, name: str) -> np.ndarray:
        values = self[name].reshape(len(self), -1)
        return np.any(values == "" if values.dtype == object else np.isnan(values), axis=1)

    def where(self, index: int, name: str) -> tuple[Position, str]:
        position, row = self.source.place(int(self.numbers[index]), name)
        return position, f"{row} of '{name}'"

    def fault(self, index: int, name: str, code: str, problem: str, help: str | None = None) -> SpeccError:
        position, where = self.where(index, name)
        return error(code, f"{where} {problem}", position, help)

    def refuse(self, bad: np.ndarray, name: str, code: str, problem: str, help: str | None = None) -> None:
        """Raise for the first row in which anything is `bad`."""
        if bad.any():
            raise self.fault(int(bad.reshape(len(self), -1).any(axis=1).argmax()), name, code, problem, help)


@dataclass(frozen=True, eq=False)
class Selection:
    """Any number of a source's rows, in the order of the file: one split."""

    source: Source
    numbers: Store | None = None  # None is every row

    def __len__(self) -> int:
        return self.source.rows if self.numbers is None else self.numbers.shape[0]

    def take(self, positions: np.ndarray) -> Rows:
        return Rows(self.source, positions if self.numbers is None else self.numbers[positions])

    def slices(self, least_row_bytes: int = 64) -> Iterator[Rows]:
        # TensorFlow keeps the memory that a slice once took, so small data go in small slices.
        step = min(self.source.slice_rows(least_row_bytes), max(_SMALL_SLICE_ROWS, len(self) // 32))
        for start in range(0, len(self), step):
            yield self.take(np.arange(start, min(start + step, len(self))))

    def first(self) -> Rows:
        return self.take(np.arange(1))

    def codes(self, name: str) -> np.ndarray:
        """A number for each row's value of a field, counting the values as they first appear."""
        known: dict[str, int] = {}
        return np.concatenate([codes_of(rows.categories(name), known) for rows in self.slices()])


def codes_of(values: np.ndarray, known: dict[str, int]) -> np.ndarray:
    listed = values.tolist()
    for value in dict.fromkeys(listed):
        known.setdefault(value, len(known))
    return np.fromiter(map(known.__getitem__, listed), np.int32, len(listed))
