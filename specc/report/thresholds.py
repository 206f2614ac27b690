"""ROC and precision-recall curves: how a score does at every threshold."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from specc.report.charts import COLORS, GREY, SQUARE, Chart, Trace
from specc.report.spelling import shortened


@dataclass(frozen=True, eq=False)
class Sweep:
    """One point for each distinct score, from the highest down."""

    recall: np.ndarray
    false_alarms: np.ndarray  # the share of the negatives
    precision: np.ndarray

    @property
    def area(self) -> float:
        return float(np.trapezoid(np.r_[0, self.recall], np.r_[0, self.false_alarms]))

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision)


def sweep(positive: np.ndarray, scores: np.ndarray) -> Sweep | None:
    """None unless there are both positives and negatives."""
    if positive.all() or not positive.any() or not np.isfinite(scores).all():
        return None
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.r_[np.diff(scores[order]) != 0, True])  # equal scores pass a threshold together
    hits = np.cumsum(positive[order])[ends]
    alarms = ends + 1 - hits
    return Sweep(hits / hits[-1], alarms / alarms[-1], hits / (ends + 1))


def threshold_charts(sweeps: Mapping[str, Sweep | None]) -> list[Chart]:
    roc, precision = [Trace("", [0, 1], [0, 1], GREY, "dashed")], [Trace("", [0, 1], [0, 0], GREY, "dashed")]
    for (name, it), color in zip(sweeps.items(), COLORS, strict=False):
        if it:
            name = shortened(name, 24)
            roc.append(
                Trace(f"{name} ({it.area:.3f})", np.r_[0, it.false_alarms], np.r_[0, it.recall], color)
            )
            steps = np.r_[0, it.recall].repeat(2)[1:-1], it.precision.repeat(2)
            precision.append(Trace(f"{name} ({it.average_precision:.3f})", *steps, color))
    if len(roc) == 1:
        return []
    return [
        Chart("ROC, with the area under it", "false positive rate", "true positive rate", roc, size=SQUARE),
        Chart(
            "Precision and recall, with the average precision", "recall", "precision", precision, size=SQUARE
        ),
    ]
