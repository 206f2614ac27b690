"""From a split's rows to its examples: one row each, or pairs, triplets or windows of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from specc.data.binding import SAME, samplers, windows_of
from specc.data.fields import Selection
from specc.data.seeds import generator
from specc.diagnostics import error
from specc.spec import DataSpec, Kind

WINDOW = "window"


@dataclass(frozen=True)
class Sampler:
    count: int
    # Examples and an epoch, to the rows that play each role. The role "" holds an example's weight, and in
    # `windows` its targets; a WINDOW has a second axis; for SAME the "row" is 0 or 1.
    draw: Callable[[np.ndarray, int], dict[str, np.ndarray]]
    plain: bool = False  # example `i` is row `i`
    length: int = 1  # rows in one input


def sampler_for(data: DataSpec, rows: Selection, split: str, seed: int) -> Sampler:
    if len(kinds := samplers(data)) > 1:
        message = f"`{kinds[0].name}` and `{kinds[1].name}` cannot be combined"
        raise error("conflict", message, kinds[1].position, "keep one of them")
    if kind := windows_of(data):
        return windows(kind, rows, f"the {split} split")
    if kinds:
        return _contrasts(kinds[0], rows, split, seed, triplets=data.triplets is not None)
    return Sampler(len(rows), lambda examples, _: {"": examples}, plain=True)


def windows(
    kind: Kind, rows: Selection, called: str, horizon: int | None = None, stride: int | None = None
) -> Sampler:
    length, stride = kind.arguments["length"], stride or kind.arguments.get("stride", 1)
    reach = length - 1 + (kind.arguments.get("horizon", 1) if horizon is None else horizon)
    offsets = np.arange(length)
    if "by" in kind.arguments:
        series = rows.codes(str(kind.arguments["by"]))
        order, sizes = np.argsort(series, kind="stable"), np.bincount(series)
        ends = np.cumsum(sizes)
        starts = np.concatenate(
            [np.arange(end - size, end - reach, stride) for end, size in zip(ends, sizes, strict=True)]
        )
        starts, longest = starts[np.argsort(order[starts + reach])], int(sizes.max())

        def draw(examples: np.ndarray, epoch: int) -> dict[str, np.ndarray]:
            return {WINDOW: order[starts[examples, None] + offsets], "": order[starts[examples] + reach]}

        count = len(starts)
    else:

        def draw(examples: np.ndarray, epoch: int) -> dict[str, np.ndarray]:
            return {WINDOW: examples[:, None] * stride + offsets, "": examples * stride + reach}

        count, longest = len(range(0, len(rows) - reach, stride)), len(rows)
    if not count:
        message = f"{called} has {longest:,} rows in a series, and one window needs {reach + 1:,}"
        raise error("empty-split", message, kind.at("length"), "shorten the window, or give it more rows")
    return Sampler(count, draw, length=length)


def _contrasts(kind: Kind, rows: Selection, split: str, seed: int, triplets: bool) -> Sampler:
    """Each row that has a partner of its class leads one example an epoch."""
    by = str(kind.arguments["by"])
    for some in rows.slices():
        some.refuse(
            some.gaps(by),
            by,
            "missing-target",
            "is missing",
            f"every row needs one to be drawn into {kind.name}",
        )
    classes = rows.codes(by)
    order, counts = np.argsort(classes, kind="stable"), np.bincount(classes)
    places = np.flatnonzero(counts[classes[order]] > 1)  # in `order`, where each class is one stretch
    places = places[np.argsort(order[places])]
    if len(counts) < 2 or not len(places):
        lack = "only one value" if len(counts) < 2 else "no two rows with the same value"
        message = f"the {split} split has {lack} of '{by}', so it gives no {kind.name}"
        raise error("empty-split", message, kind.at("by"), f"give it more rows, or split with `by: {by}`")
    leaders = order[places]
    sizes, starts = counts[classes[leaders]], (np.cumsum(counts) - counts)[classes[leaders]]

    @lru_cache(1)
    def drawn(epoch: int) -> dict[str, np.ndarray]:
        random = generator(seed, f"{kind.name} {split}", epoch)
        alike = order[starts + (places - starts + random.integers(1, sizes)) % sizes]
        unlike = order[(starts + sizes + random.integers(len(order) - sizes)) % len(order)]
        if triplets:
            return {"": leaders, "anchor": leaders, "positive": alike, "negative": unlike}
        same = random.permutation(len(leaders)) % 2
        return {"": leaders, "left": leaders, "right": np.where(same, alike, unlike), SAME: same}

    return Sampler(
        len(leaders), lambda examples, epoch: {role: at[examples] for role, at in drawn(epoch).items()}
    )
