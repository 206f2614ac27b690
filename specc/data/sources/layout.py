"""Where a table starts in its file, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from specc.data.fields import Needs, folded
from specc.data.sources.cells import GAPS, is_number
from specc.diagnostics import Position, error

SAMPLE_ROWS = 200
_TITLE_ROWS = 40  # how far down a header is looked for

Record = tuple[int, list[str]]  # a line number and its cells


@dataclass(frozen=True)
class Layout:
    names: list[str]  # "" for a column that has neither a name nor values
    header: bool
    first_line: int  # of the data
    title_lines: tuple[int, ...]


def filled_width(cells: Sequence[str]) -> int:
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1].strip()), 0)


def names_found(records: Sequence[Record], names: Sequence[str]) -> list[int]:
    """How many of `names` each of the first records holds."""
    known = set(map(folded, names))
    return [len(known.intersection(map(folded, cells))) for _, cells in records[:_TITLE_ROWS]]


def find_layout(records: Sequence[Record], options: Mapping[str, Any], needs: Needs, file: str) -> Layout:
    """`records` are the first rows that are not empty."""
    if not records:
        raise error("empty-data", "the table is empty", Position(file), "check how it was saved or copied")
    given = [str(name) for name in options.get("names", ())]
    start, header = _find_start(records, given, options.get("header"), needs, exact="skip" in options)
    line, first = records[start]
    body = records[start + header :]
    # `names` replace a header. New data may have those names as their header, in any order.
    renamed = given and not (
        needs.trained_on and names_found([records[start]], given)[0] >= min(len(given), len(needs.mentioned))
    )
    if header and not renamed:
        names = _header_names(first, body, Position(file, line))
    else:
        names = _given_names(given, records[start:], needs, Position(file, line))
    first_line = body[0][0] if body else line + 1 + sum(cell.count("\n") for cell in first)
    return Layout(names, header, first_line, tuple(line for line, _ in records[:start]))


def _find_start(
    records: Sequence[Record], given: list[str], header: bool | None, needs: Needs, exact: bool
) -> tuple[int, bool]:
    if header is not False:
        counts = names_found(records[:1] if exact else records, given or needs.mentioned)
        # One cell that equals a given name may well be a value: `spam`, in the column named spam.
        enough = min(len(given) // 2 + 1, len(needs.mentioned) if needs.trained_on else len(given)) or 1
        wide = [count * (filled_width(cells) > 1) for count, (_, cells) in zip(counts, records, strict=False)]
        if max(counts) >= enough:
            return (wide.index(max(wide)) if max(wide) >= enough else counts.index(max(counts))), True
    start = 0 if exact else _after_title(records)
    if header is None:
        numbered = any(re.fullmatch(r"column[0-9]+", name) for name in needs.mentioned)
        unnamed = bool(given) or numbered or needs.trained_on.get("header") is False
        header = _looks_like_header(records[start][1], records[start + 1 :], when_unsure=not unnamed)
    return start, header


def _after_title(records: Sequence[Record]) -> int:
    """A title is narrower than the table; in a sheet it has the table's width, but fills a cell or two."""
    width = Counter(len(cells) for _, cells in records).most_common(1)[0][0]
    filled = sorted(filled_width(cells) for _, cells in records)[len(records) // 2]
    for index, (_, cells) in enumerate(records[:_TITLE_ROWS]):
        words_only = not any(map(is_number, cells))
        narrow = len(cells) < filled or (words_only and filled > 2 and filled_width(cells) <= filled // 2)
        if not (narrow and (words_only or 2 * len(cells) <= width)):
            return index
    return 0


def _looks_like_header(first: list[str], below: Sequence[Record], when_unsure: bool) -> bool:
    verdicts = []
    for index, cell in enumerate(map(str.strip, first)):
        values = [cells[index].strip() for _, cells in below if index < len(cells)]
        values = [value for value in values if value not in GAPS]
        if cell in GAPS or not values:
            continue
        if all(map(is_number, values)):
            verdicts.append(not is_number(cell))
        elif cell in values:
            verdicts.append(False)
    if verdicts and (any(verdicts) if when_unsure else all(verdicts)):
        return True
    return when_unsure and not verdicts


def _header_names(header: list[str], body: Sequence[Record], position: Position) -> list[str]:
    names = [" ".join(cell.split()) for cell in header]
    for name, count in Counter(names).items():
        if name and count > 1:
            help = "rename one, or give all the columns' `names` with `header: true`"
            raise error("duplicate-column", f"{count} columns are called '{name}'", position, help)
    unnamed = [index for index, name in enumerate(names) if not name]
    used = {index for _, cells in body for index in unnamed if index < len(cells) and cells[index].strip()}
    names = [name or (f"column{index + 1}" if index in used else "") for index, name in enumerate(names)]
    return names[: filled_width(names)]


def _given_names(given: list[str], records: Sequence[Record], needs: Needs, position: Position) -> list[str]:
    width = max(
        filled_width(records[0][1]), Counter(filled_width(c) for _, c in records).most_common(1)[0][0]
    )
    known = given or (needs.trained_on["names"] if needs.trained_on.get("header") is False else [])
    if not known:
        return [f"column{index + 1}" for index in range(width)]
    # New data may leave out the targets, or every column that the model does not read.
    targets = needs.trained_on.get("targets", ())
    choices = [known, [name for name in known if name not in targets]]
    choices += [[name for name in known if name in needs.mentioned]] if needs.trained_on else []
    for names in choices:
        if width <= len(names) <= len(records[0][1]):
            return names
    message = f"the table has {width} columns, but {len(known)} are named: {', '.join(known)}"
    raise error("column-count", message, position, "give one name for each column, or set `delimiter`")
