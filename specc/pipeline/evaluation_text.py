"""An evaluation as a person reads it, and as a program does."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from specc.diagnostics import printable
from specc.pipeline.evaluating import Evaluation
from specc.runs import aligned, shown
from specc.runs.atomic import without_nan

_MOST_ROWS, _MOST_COLUMNS = 100, 26


def as_json(found: Evaluation) -> str:
    return json.dumps(without_nan(asdict(found)), indent=2)


def as_text(found: Evaluation) -> str:
    return "\n\n".join(_sections(found))


def _sections(found: Evaluation) -> Iterator[str]:
    yield printable(f"{found.data}: {found.rows:,} rows")
    yield aligned([[name, shown(score)] for name, score in found.metrics.items()])
    if found.errors:
        yield _table("in its own unit", found.errors)
    for output, scores in found.classes.items():
        per_class, matrix = scores["per_class"], scores["confusion_matrix"]
        if len(per_class) > _MOST_ROWS:
            commonest = sorted(per_class, key=lambda name: -per_class[name]["support"])[:_MOST_ROWS]
            yield _table(output, {name: per_class[name] for name in commonest})
            yield f"These are the commonest of {len(per_class):,} classes; `--format json` has all."
            continue
        yield _table(output, per_class)
        if matrix and len(matrix) > _MOST_COLUMNS:
            yield "The confusion matrix is too wide to show; `--format json` has it."
        elif matrix:
            rows = {
                name: dict(zip(per_class, row, strict=True))
                for name, row in zip(per_class, matrix, strict=True)
            }
            yield "Confusion matrix\n" + _table("true \\ predicted", rows)


def _table(corner: str, rows: Mapping[str, Mapping[str, Any]]) -> str:
    header = [corner, *next(iter(rows.values()))]
    return aligned([header, *([name, *map(shown, row.values())] for name, row in rows.items())])
