"""Diagnostics for programs: JSON, GitHub's annotations, and SARIF."""

import json
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from specc import __version__
from specc.diagnostics.records import Diagnostic, Position
from specc.diagnostics.text import render

_NOWHERE = Position("")
_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def as_text(diagnostics: Sequence[Diagnostic]) -> str:
    return "".join(f"{render(found)}\n\n" for found in diagnostics)


def as_json(diagnostics: Sequence[Diagnostic]) -> str:
    def record(found: Diagnostic) -> dict[str, Any]:
        at = found.position or _NOWHERE
        place = {"file": at.file, "line": at.line or 1, "column": at.column or 1}
        return place | {
            "severity": found.severity,
            "code": found.code,
            "message": found.message,
            "help": found.help,
        }

    return json.dumps(list(map(record, diagnostics)), indent=2) + "\n"


def as_github(diagnostics: Sequence[Diagnostic]) -> str:
    def annotation(found: Diagnostic) -> str:
        at = found.position or _NOWHERE
        place = {
            "file": at.file,
            "line": at.line,
            "col": at.column,
            "endColumn": at.column and at.column + at.length,
        }
        values = {**place, "title": f"specc {found.code}"}
        properties = ",".join(f"{key}={_escaped(str(value), ':,')}" for key, value in values.items() if value)
        level = "notice" if found.severity == "note" else found.severity
        return f"::{level} {properties}::{_escaped(_with_help(found))}\n"

    return "".join(map(annotation, diagnostics))


def as_sarif(diagnostics: Sequence[Diagnostic]) -> str:
    rules = [{"id": code} for code in sorted({found.code for found in diagnostics})]
    run = {
        "tool": {"driver": {"name": "specc", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": list(map(_sarif_result, diagnostics)),
    }
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


FORMATS: dict[str, Callable[[Sequence[Diagnostic]], str]] = {
    "text": as_text,
    "json": as_json,
    "github": as_github,
    "sarif": as_sarif,
}


def _sarif_result(found: Diagnostic) -> dict[str, Any]:
    # SARIF reads `[text](link)` in a message as a link.
    text = _with_help(found).replace("](", "] (")
    result: dict[str, Any] = {"ruleId": found.code, "level": found.severity, "message": {"text": text}}
    if at := found.position:
        path = PurePath(at.file)
        uri = path.as_uri() if path.is_absolute() else quote(path.as_posix())
        column = at.column or 1
        region = {"startLine": at.line or 1, "startColumn": column, "endColumn": column + at.length}
        result["locations"] = [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}]
    return result


def _with_help(found: Diagnostic) -> str:
    return f"{found.message}\nhelp: {found.help}" if found.help else found.message


def _escaped(text: str, also: str = "") -> str:
    """A line break in users' text would let it write workflow commands of its own."""
    return "".join(f"%{ord(letter):02X}" if letter in "%\r\n" + also else letter for letter in text)
