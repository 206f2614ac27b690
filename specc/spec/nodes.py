"""A spec's text as a tree in which every value knows where it was written."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from specc.diagnostics import Position, error
from specc.spec.limits import MAX_DEPTH, MAX_VALUES


@dataclass(frozen=True)
class Pending:
    """A value that is not known: a `$data` size before the data are read, or what is left of a mistake.

    Later checks accept it, so that one mistake gives one message.
    """

    text: str = "$"


@dataclass(eq=False, slots=True)
class Node:
    value: Any  # a scalar, a `Pending`, a list of nodes, or a dict of nodes by text
    position: Position
    folder: Path  # what a path here is relative to
    key: Position | None = None  # in a mapping, where its key is
    lines: tuple[tuple[int, Position], ...] = ()  # where the lines of a quoted or folded text start
    origin: Node | None = None  # the param that this value came from
    size: int = field(init=False, default=1)
    depth: int = field(init=False, default=1)

    def __post_init__(self) -> None:
        # Aliases and params share nodes, so a short text can stand for a huge tree. Counting catches that.
        if isinstance(self.value, dict | list) and (children := self.children):
            self.size = 1 + sum(child.size for child in children)
            self.depth = 1 + max(child.depth for child in children)
            check_extent(self.size, self.depth, self.position)

    @property
    def children(self) -> list[Node]:
        return [*self.entries.values()] or self.items

    @property
    def entries(self) -> dict[str, Node]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def items(self) -> list[Node]:
        return self.value if isinstance(self.value, list) else []

    @property
    def known(self) -> bool:
        return self.value is not None and not isinstance(self.value, Pending)

    @property
    def place(self) -> Position:
        """The best spot to point at: a collection is shown by its key."""
        return self.key if self.key and (self.children or self.value is None) else self.position

    @property
    def key_place(self) -> Position:
        return self.key or self.position

    def get(self, key: str) -> Node | None:
        """The entry, unless it is missing, null or pending."""
        node = self.entries.get(key)
        return node if node and node.known else None

    def setting(self, key: str, default: Any = None) -> Any:
        node = self.get(key)
        return node.plain() if node else default

    def listed(self) -> list[Node]:
        """The known items of a list, or a lone value as a list of one."""
        return [node for node in (self.value if isinstance(self.value, list) else [self]) if node.known]

    def placed(self) -> dict[str, Any]:
        """The keyword arguments that give a record this mapping's positions."""
        return {"position": self.place, "positions": {key: node.place for key, node in self.entries.items()}}

    def holding(self, value: Any) -> Node:
        return replace(self, value=value)

    def without(self, *keys: str) -> Node:
        if not any(key in self.entries for key in keys):
            return self
        return self.holding({key: node for key, node in self.entries.items() if key not in keys})

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def plain(self, leaf: Callable[[Node], Any] | None = None) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain(leaf) for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain(leaf) for node in self.value]
        if isinstance(self.value, Pending):
            return self.value.text
        return leaf(self) if leaf else self.value


def check_extent(size: int, depth: int, position: Position) -> None:
    if size > MAX_VALUES:
        message = f"a spec may hold {MAX_VALUES:,} values, with its aliases and params written out"
        raise error("limit", message, position, "use `blocks` and `repeat` for what recurs")
    if depth > MAX_DEPTH:
        raise error("limit", f"values may nest {MAX_DEPTH} deep", position, "look for a bracket left open")
