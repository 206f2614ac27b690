"""The one record that every mistake becomes, and the exception that carries such records."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True, slots=True)
class Position:
    """A span on one line. Lines and columns count from 1; line 0 stands for the whole file."""

    file: str
    line: int = 0
    column: int = 0
    length: int = 1
    text: str = field(default="", compare=False, repr=False)  # the line itself, for the snippet


@dataclass(frozen=True)
class Diagnostic:
    code: str
    message: str
    position: Position | None = None
    help: str | None = None
    severity: Severity = "error"


class SpeccError(Exception):
    """The spec, the data or the run is at fault. Users see the diagnostics, never a traceback."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        from specc.diagnostics.text import render

        return "\n\n".join(map(render, self.diagnostics))


def error(code: str, message: str, position: Position | None = None, help: str | None = None) -> SpeccError:
    """An exception for one mistake: `raise error(...)`."""
    return SpeccError([Diagnostic(code, message, position, help)])


def warning(code: str, message: str, position: Position | None, help: str | None = None) -> Diagnostic:
    """Something that is probably wrong: `yield warning(...)`."""
    return Diagnostic(code, message, position, help, "warning")


class Collector:
    """Gathers independent mistakes, so that one run reports them all."""

    def __init__(self) -> None:
        # Keyed by place and code: a mistake inside a block is one mistake, however often the block is used.
        self._found: dict[object, Diagnostic] = {}

    def add(self, *diagnostics: Diagnostic) -> None:
        for found in diagnostics:
            on_a_line = found.position is not None and found.position.line > 0
            self._found.setdefault((found.code, found.position) if on_a_line else found, found)

    def error(self, code: str, message: str, position: Position | None, help: str | None = None) -> None:
        self.add(Diagnostic(code, message, position, help))

    def warning(self, code: str, message: str, position: Position | None, help: str | None = None) -> None:
        self.add(Diagnostic(code, message, position, help, "warning"))

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Record what the block raises, and carry on after it."""
        try:
            yield
        except SpeccError as failure:
            self.add(*failure.diagnostics)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """In the order of the source."""
        return sorted(self._found.values(), key=_source_order)

    @property
    def failed(self) -> bool:
        return any(found.severity == "error" for found in self._found.values())

    def raise_if_failed(self) -> None:
        if self.failed:
            raise SpeccError(self.diagnostics)


def _source_order(diagnostic: Diagnostic) -> tuple[str, int, int]:
    position = diagnostic.position or Position("")
    return position.file, position.line, position.column
