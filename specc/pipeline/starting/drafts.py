"""The pieces of text that starter specs are made of."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from specc.diagnostics import Diagnostic, printable

EXAMPLE = """\
# Made-up data: is a point inside a circle? `specc init DATA --target COLUMN` starts from your own.
data:
  source:
    synthetic:
      rows: 2000
      fields:
        point: uniform(-1, 1, shape=[2])
        inside: sum(square(point), axis=1) < 0.6
  inputs: {point: point}
  targets: {inside: inside}
  split: {validation: 0.2, test: 0.1}

model:
  layers:
    - Dense: {units: 32, activation: relu}
    - Dense: {units: 32, activation: relu}
    - Dense: {units: 1, activation: sigmoid}

loss: binary_crossentropy
metrics: [accuracy]
train: {epochs: 50, batch_size: 32}
"""
WORDS = """\
    - Dense: {units: 32, activation: relu}
    - Dropout: 0.5"""

_FEWEST_TO_SPLIT, _FEWEST_TO_TEST = 10, 30
_LONGEST_PATIENCE = 30


@dataclass(frozen=True)
class Draft:
    text: str
    notes: list[Diagnostic] = field(default_factory=list)


def flow(value: Any) -> str:
    """A value as YAML on one line, which reads back as itself."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {flow(item)}' for key, item in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(flow, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    if re.fullmatch(r"([A-Za-z_/]|\.\./)[\w./-]*", value) and value.lower() not in ("true", "false", "null"):
        return value
    return json.dumps("$" * value.startswith("$") + value, ensure_ascii=not value.isprintable())


def comment(text: str, indent: int = 0) -> str:
    return f"{' ' * indent}# {printable(text)}"


def path_from(home: Path, path: Path) -> str:
    """Relative where the two can move together."""
    relative = Path(os.path.relpath(path, home)).as_posix()
    return str(path) if path.is_absolute() and relative.startswith("../") else re.sub("^~", "./~", relative)


def split_for(rows: int, validation: bool = True, test: bool = True) -> list[str]:
    shares = {"validation": 0.15} if validation and rows >= _FEWEST_TO_SPLIT else {}
    shares |= {"test": 0.15} if test and rows >= _FEWEST_TO_TEST else {}
    return [f"  split: {flow(shares)}"] if shares else []


def ending(output: str, classes: bool, rows: int, rate: float = 0.001) -> str:
    """The last layer and the training. Few rows make short epochs, and so need more patience."""
    last = f"{{units: $data.{output}.classes, activation: softmax}}" if classes else "1"
    patience = max(5, min(_LONGEST_PATIENCE, 10_000 // rows))
    return f"""\
    - Dense: {last}
      name: {output}

loss: {"sparse_categorical_crossentropy" if classes else "mse"}
metrics: [{"accuracy" if classes else "mae"}]
optimizer: {{Adam: {{learning_rate: {rate}}}}}
train: {{epochs: {10 * patience}, batch_size: 32}}
callbacks:
  - EarlyStopping: {{patience: {patience}}}  # stops once the loss has not improved for this many epochs
"""
