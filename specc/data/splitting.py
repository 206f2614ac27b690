"""Which rows train, validate and test."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from specc.data.fields import Rows, Selection, Source, codes_of
from specc.data.storage import Spool
from specc.diagnostics import Diagnostic, error
from specc.spec import SplitSpec

SPLITS = ("train", "validation", "test")
_ROWS_AT_ONCE = (
    2**18
)  # each stretch of this many rows is split by itself, so memory does not grow with the rows

Assign = Callable[[np.ndarray], np.ndarray]  # positions to indexes into SPLITS


def without_gaps(source: Source, fields: Sequence[str]) -> tuple[Selection, list[Diagnostic]]:
    """The rows in which all of `fields` have a value, and a word about the others."""
    everything = Selection(source)
    if not fields or not source.rows:
        return everything, []
    kept, first = Spool(np.int64), None
    for rows in everything.slices():
        gaps = {name: rows.gaps(name) for name in fields}
        first = first or next(
            (rows.where(int(g.argmax()), name) for name, g in gaps.items() if g.any()), None
        )
        kept.append(rows.numbers[~np.any(list(gaps.values()), axis=0)])
    if first is None:
        return everything, []
    dropped = f"{source.rows - kept.rows:,} of {source.rows:,} rows"
    message = f"left out {dropped} that have no target; the first is {first[1]}"
    return Selection(source, kept.finish()), [Diagnostic("dropped-rows", message, first[0], severity="note")]


def split_rows(
    rows: Selection, split: SplitSpec, strata: str | None, series: str | None, random: np.random.Generator
) -> dict[str, Selection]:
    """`strata` is a field whose classes each split gets its share of; `series` one within which time runs."""
    if split.validation + split.test >= 1:
        message = "`validation` and `test` together leave no rows to train on"
        raise error(
            "empty-split", message, split.position, "they are fractions of the rows, such as 0.2 and 0.1"
        )
    assign = _assigner(rows, split, strata, series, random)
    spools = [Spool(np.int64) for _ in SPLITS]
    for positions in _stretches(len(rows)):
        numbers, assigned = rows.take(positions).numbers, assign(positions)
        for index, spool in enumerate(spools):
            spool.append(numbers[assigned == index])
    shares = (1 - split.validation - split.test, split.validation, split.test)
    for name, share, spool in zip(SPLITS, shares, spools, strict=True):
        if share and not spool.rows:
            units = f"the groups of '{split.by}'" if split.by else f"{len(rows):,} rows"
            message = f"the {name} split is empty: {share:.0%} of {units} is too little"
            raise error("empty-split", message, split.at(name), "add data, or change the fractions")
    return {
        name: Selection(rows.source, s.finish()) for name, s in zip(SPLITS, spools, strict=True) if s.rows
    }


def _stretches(count: int) -> Iterator[np.ndarray]:
    parts = -(-count // _ROWS_AT_ONCE)
    return (np.arange(count * part // parts, count * (part + 1) // parts) for part in range(parts))


def _assigner(
    rows: Selection, split: SplitSpec, strata: str | None, series: str | None, random: np.random.Generator
) -> Assign:
    def codes(positions: np.ndarray, name: str | None, known: dict[str, int]) -> np.ndarray:
        if name is None:
            return np.zeros(len(positions), np.int32)
        step = rows.source.slice_rows()
        pieces: Iterator[Rows] = (rows.take(positions[i : i + step]) for i in range(0, len(positions), step))
        return np.concatenate([codes_of(piece.categories(name), known) for piece in pieces])

    if split.by:
        groups: dict[str, int] = {}
        sizes, classes = _group_sizes(rows, split.by, strata, groups)
        order = np.arange(len(sizes)) if split.ordered else _stratified_order(classes, random)
        by_group = np.empty(len(sizes), np.int8)
        by_group[order] = _cut_groups(sizes[order], split)
        return lambda positions: by_group[codes(positions, split.by, groups)]
    if split.ordered and series:
        members = rows.codes(series)
        return _cut(ranks(members), np.bincount(members)[members], split).__getitem__
    if split.ordered:
        return lambda positions: _cut(positions, len(rows), split)

    def at_random(positions: np.ndarray) -> np.ndarray:
        order = _stratified_order(codes(positions, strata, {}), random)
        return _cut(np.argsort(order), len(order), split)

    return at_random


def ranks(codes: np.ndarray) -> np.ndarray:
    """How many earlier rows have the same code."""
    order, counts = np.argsort(codes, kind="stable"), np.bincount(codes)
    found = np.empty(len(codes), np.int64)
    found[order] = np.arange(len(codes)) - np.repeat(np.cumsum(counts) - counts, counts)
    return found


def _stratified_order(classes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A random order, any stretch of which has each class's share. One row of every class comes first."""
    shuffled = random.permutation(len(classes))
    codes = classes[shuffled]
    rank = ranks(codes)
    return shuffled[np.argsort(np.where(rank, (rank + 0.5) / np.bincount(codes)[codes], 0), kind="stable")]


def _cut(rank: np.ndarray, count: np.ndarray | int, split: SplitSpec) -> np.ndarray:
    test = count - np.floor(split.test * count + 0.5)
    validation = test - np.floor(split.validation * count + 0.5)
    return (rank >= validation).astype(np.int8) + (rank >= test)


def _group_sizes(
    rows: Selection, by: str, strata: str | None, groups: dict[str, int]
) -> tuple[np.ndarray, ...]:
    """Each group's number of rows, and the class of one of them."""
    sizes, classes, known = np.zeros(0, np.int64), np.zeros(0, np.int32), dict[str, int]()
    for some in rows.slices():
        some.refuse(some.gaps(by), by, "missing-group", "is missing", "every row needs a group; fill it in")
        members = codes_of(some.categories(by), groups)
        sizes = np.pad(sizes, (0, len(groups) - len(sizes))) + np.bincount(members, minlength=len(groups))
        classes = np.pad(classes, (0, len(groups) - len(classes)))
        classes[members] = codes_of(some.categories(strata), known) if strata else 0
    return sizes, classes


def _cut_groups(sizes: np.ndarray, split: SplitSpec) -> np.ndarray:
    """Cut at the nearest boundary between groups, leaving each split that is asked for at least one."""
    assigned = _cut(np.cumsum(sizes) - sizes / 2, int(sizes.sum()), split)
    test = max(int((assigned == 2).sum()), split.test > 0)
    validation = max(int((assigned == 1).sum()), split.validation > 0)
    test = min(test, max(0, len(sizes) - 1 - (validation > 0)))
    validation = min(validation, len(sizes) - 1 - test)
    return np.repeat([0, 1, 2], [len(sizes) - validation - test, validation, test])
