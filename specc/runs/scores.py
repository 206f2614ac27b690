"""Scores as a person reads them."""

from collections.abc import Mapping, Sequence
from typing import Any

from specc.diagnostics import printable

_MOST_ITEMS = 6


def shown(score: Any) -> str:
    if isinstance(score, list):  # a metric with a value for each class or threshold
        return f"[{' '.join(map(shown, score[:_MOST_ITEMS]))}{' ...' * (len(score) > _MOST_ITEMS)}]"
    if not isinstance(score, float):
        return str(score)
    return f"{score:.4f}" if score == 0 or 1e-3 <= abs(score) < 1e6 else f"{score:.3e}"


def scores_in_line(scores: Mapping[str, Any]) -> str:
    return "  ".join(f"{key} {shown(score)}" for key, score in scores.items())


def aligned(rows: Sequence[Sequence[str]]) -> str:
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
