"""Places in an imported spec that only its author can fill, each with a comment that says how."""

import re
import uuid
from dataclasses import dataclass
from typing import Any

from specc.diagnostics import Diagnostic, Position, printable
from specc.spec import to_yaml

FILL_IN = "FILL_IN"


@dataclass(frozen=True, eq=False)
class Mark:
    text: str  # what stands in the spec
    problem: str
    advice: str


def code_mark(name: str, problem: str, what: str = "class") -> Mark:
    name = re.sub(r"\W", "_", name.rpartition(">")[2])  # a registered name is `Package>Name`
    return Mark(
        f"code.{name}", problem, f"put the {what} `{name}` in a Python file, and give that as `--code`"
    )


def marked_yaml(settings: dict[str, Any], file: str) -> tuple[str, list[Diagnostic]]:
    """The spec's text with a comment above each mark, and a warning that points at each."""
    marks: list[Mark] = []
    tag = f"_{uuid.uuid4().hex[:8]}_"  # in no text of the model's

    def tagged(value: Any) -> Any:
        if isinstance(value, dict):
            return {tagged(key): tagged(item) for key, item in value.items()}
        if isinstance(value, list):
            return [tagged(item) for item in value]
        if not isinstance(value, Mark):
            return value
        marks.append(value)
        return f"{value.text}{tag}{len(marks) - 1}"

    lines: list[str] = []
    warnings = []
    for written in to_yaml(tagged(settings)).splitlines():
        here = [marks[int(number)] for number in re.findall(rf"{tag}(\d+)", written)]
        line = re.sub(rf"{tag}\d+", "", written)
        margin = line[: len(line) - len(line.lstrip())]
        lines += [
            f"{margin}# {printable(part)}" for mark in here for part in (f"{mark.problem}:", mark.advice)
        ]
        lines.append(line)
        for mark in here:
            place = Position(file, len(lines), line.index(mark.text) + 1, len(mark.text), line)
            warnings.append(Diagnostic("fill-in", mark.problem, place, mark.advice, "warning"))
    return "\n".join(lines) + "\n", warnings
