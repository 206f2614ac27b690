"""Hints that keep the trunk of a graph on one line. Left alone, dot steps sideways at each fork."""

from dataclasses import dataclass
from functools import reduce
from operator import and_

from specc.report.diagram import Diagram, Group

Arrow = tuple[str, str]


@dataclass(frozen=True)
class Hints:
    skips: set[Arrow]  # arrows past other boxes, which may bend
    spines: dict[str, Arrow]  # by the box to its left: an unseen line between two branches, fork to join


def hints_for(diagram: Diagram) -> Hints:
    """Relies on the arrows being in the order of the layers they lead to."""
    ends = list(dict.fromkeys(end for _, end in diagram.arrows))
    bits = {key: 1 << index for index, key in enumerate(ends)}
    reach, following = dict(bits), dict[str, list[str]]()  # sets of boxes, as bits
    for start, end in reversed(diagram.arrows):
        reach[start] = reach.get(start, 0) | reach[end]
        following.setdefault(start, []).insert(0, end)
    groups = _groups(diagram.root)
    hints = Hints(set(), {})
    for start, branches in following.items():
        passed = 0
        for end in branches:
            if passed & bits[end]:
                hints.skips.add((start, end))
            passed |= reach[end]
        branches = [end for end in branches if (start, end) not in hints.skips]
        joins = reduce(and_, (reach[end] for end in branches))
        parallel = all(len(following.get(end, ())) == 1 for end in branches)
        if joins and parallel and len(branches) % 2 == 0 and len({groups[end] for end in branches}) == 1:
            first_join = ends[(joins & -joins).bit_length() - 1]
            hints.spines.setdefault(branches[len(branches) // 2 - 1], (start, first_join))
    return hints


def _groups(group: Group) -> dict[str, str]:
    found = {box.key: group.key for box in group.boxes}
    for inner in group.groups:
        found |= _groups(inner)
    return found
