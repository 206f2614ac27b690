"""Diagnostics as a person reads them in a terminal."""

import sys
from collections.abc import Iterable
from unicodedata import east_asian_width

from specc.diagnostics.records import Diagnostic, Position

_SNIPPET_WIDTH = 120


def printable(text: str) -> str:
    """Users' text with its control characters spelt out, so that it cannot drive the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def render(diagnostic: Diagnostic) -> str:
    lines = [f"{diagnostic.severity}[{diagnostic.code}]: {printable(diagnostic.message)}"]
    position = diagnostic.position
    margin = " " * max(2, len(str(position.line)) if position else 0)
    if position:
        place = "".join(f":{number}" for number in (position.line, position.column) if number)
        lines.append(f"{margin}--> {printable(position.file)}{place}")
        if position.text:
            lines += _snippet(position, margin)
    if diagnostic.help:
        lines.append(f"{margin} = help: {printable(diagnostic.help)}")
    return "\n".join(lines)


def announce(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        print(render(diagnostic), end="\n\n", file=sys.stderr)


def _snippet(position: Position, margin: str) -> list[str]:
    start = max(0, position.column - 1)
    first = 0 if start < _SNIPPET_WIDTH - 20 else start - _SNIPPET_WIDTH // 2  # minified JSON is one line
    text = position.text[first : first + _SNIPPET_WIDTH].replace("\t", " ")
    before, marked = text[: start - first], text[start - first :][: position.length]
    return [
        f"{margin} |",
        f"{position.line:>{len(margin)}} | {printable(text)}",
        f"{margin} | {' ' * _width(before)}{'^' * max(1, _width(marked))}",
    ]


def _width(text: str) -> int:
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in printable(text))
