"""What each column of an unknown table holds."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from specc.data.fields import Needs, category_name
from specc.data.sources.cells import BadCell, Spelling
from specc.data.sources.grid import Cells, Grid
from specc.data.sources.paths import shown
from specc.data.sources.tables import decimal_of, open_grid
from specc.spec import Kind

_MOST_COUNTED = 20_000  # distinct values of one column
_MOST_MARKERS = 3
_ID_NAME = re.compile(
    r"(?i:^|.*[\W_])(?i:id|uuid|guid|key|index)|.*[a-z](Id|ID)|(?i:row(id| ?number)?|no\.?|#|unnamed: 0)"
)
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T]\d\d?:\d\d.*)?")


@dataclass
class Profile:
    name: str
    numeric: bool
    rows: int = 0
    gaps: int = 0
    counts: Counter[str] = field(default_factory=Counter)  # of the values in the first `counted` rows
    counted: int = 0
    markers: set[str] = field(default_factory=set)  # what a numeric column holds besides numbers
    whole: bool = True

    def add(self, cells: Cells, spelling: Spelling) -> None:
        self.rows += len(cells)
        if self.numeric:
            numbers = self._numbers(cells, spelling)
            values = numbers[~np.isnan(numbers)].tolist()
            self.whole = self.whole and all(map(float.is_integer, values))
        else:
            values = list(filter(None, map(spelling.text, cells)))
        self.gaps += len(cells) - len(values)
        if len(self.counts) < _MOST_COUNTED:
            self.counted += len(values)
            self.counts.update({category_name(value): count for value, count in Counter(values).items()})

    def _numbers(self, cells: Cells, spelling: Spelling) -> np.ndarray:
        while len(self.markers) <= _MOST_MARKERS:
            try:
                return Spelling(spelling.decimal, frozenset(self.markers)).numbers(cells)
            except BadCell as bad:
                self.markers.add(cells[bad.index].strip())
        return np.empty(0)

    @property
    def mixed(self) -> bool:
        """Whether it has more than numbers and a few words for a gap."""
        return len(self.markers) > _MOST_MARKERS or any(re.search(r"\d", cell) for cell in self.markers)

    @property
    def is_id(self) -> bool:
        distinct = len(self.counts)
        if _ID_NAME.fullmatch(self.name) and self.whole and (distinct > 50 or distinct == self.counted):
            return True
        if not self.numeric:
            return 2 * distinct > self.counted and distinct > 20 and not (self.is_text or self.is_date)
        numbers = list(map(float, self.counts))  # in the order of the file
        return self.whole and distinct == self.counted > 20 and bool((np.diff(numbers) == 1).mean() > 0.9)

    @property
    def is_text(self) -> bool:
        words = sum(len(value.split()) for value in self.counts)
        varied = len(self.counts) > min(100, self.counted / 3)
        return not self.numeric and varied and words >= 2.5 * len(self.counts)

    @property
    def is_date(self) -> bool:
        return 2 * sum(_DATE.fullmatch(value) is not None for value in self.counts) > len(self.counts)


def profile_table(path: Path, kind: Kind, target: str | None) -> tuple[Grid, list[Profile]]:
    grid = open_grid(path, kind, Needs(expected=(target,) if target else ()))
    names = [name for name in grid.names if name]
    numeric = {name: Spelling().holds_numbers(grid.sample[name]) for name in names}
    spelling = Spelling(decimal_of(grid, numeric, kind.arguments.get("decimal"), None, shown(path)))
    profiles = [Profile(name, numeric[name]) for name in names]
    for piece in grid.pieces(numeric, spelling.decimal):
        for profile in profiles:
            profile.add(piece.cells[profile.name], spelling)
    return grid, profiles
