"""A parsed expression."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from specc.diagnostics import Position


@dataclass(frozen=True)
class Term:
    """`value` is the constant, the name or the function. Operators and indexing are calls too."""

    form: Literal["constant", "name", "param", "list", "slice", "call"]
    value: Any
    start: int
    length: int
    operands: tuple[Term, ...] = ()
    keywords: tuple[tuple[str, Term], ...] = ()

    def walk(self) -> Iterator[Term]:
        waiting = [self]
        while waiting:
            term = waiting.pop()
            yield term
            waiting += reversed([*term.operands, *(value for _, value in term.keywords)])


@dataclass(frozen=True)
class Source:
    """The text of an expression, and where in the spec each of its lines starts."""

    text: str
    lines: tuple[tuple[int, Position], ...]  # (offset in `text`, position of that character)

    def at(self, start: int, length: int = 1) -> Position:
        offset, position = next((line for line in reversed(self.lines) if line[0] <= start), self.lines[0])
        return replace(position, column=position.column + max(0, start - offset), length=length)


@dataclass(frozen=True)
class Expression:
    source: Source = field(compare=False)
    assignments: tuple[tuple[str, Term], ...]
    result: Term
    params: Mapping[str, Any] = field(default_factory=dict)  # the value of each `$name` in it

    @property
    def text(self) -> str:
        return self.source.text

    @property
    def names(self) -> dict[str, Position]:
        """The names that it reads from outside, each with its first place."""
        found: dict[str, Position] = {}
        local: set[str] = set()
        for target, statement in (*self.assignments, ("", self.result)):
            for term in statement.walk():
                if term.form == "name" and term.value not in local:
                    found.setdefault(term.value, self.at(term))
            local.add(target)
        return found

    def terms(self, form: str) -> Iterator[Term]:
        for _, statement in (*self.assignments, ("", self.result)):
            yield from (term for term in statement.walk() if term.form == form)

    def calls(self, function: str) -> bool:
        return any(term.value == function for term in self.terms("call"))

    def at(self, term: Term) -> Position:
        return self.source.at(term.start, term.length)
