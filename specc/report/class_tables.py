"""The confusion matrix and the scores of each class, kept to a size that can be read."""

import numpy as np
from markupsafe import Markup

from specc.data.scoring import ClassCounts
from specc.diagnostics import printable
from specc.report.markup import joined, panel
from specc.report.spelling import shortened
from specc.report.tables import Table

_MOST_CLASSES = 26
_LONGEST_NAME = 24


def per_class(counts: ClassCounts, noun: str = "class") -> Markup:
    scores, note = list(counts.per_class().items()), ""
    if len(scores) > _MOST_CLASSES:
        present = [(name, it) for name, it in scores if it["support"]]
        scores = sorted(present, key=lambda item: (item[1]["f1"], -item[1]["support"]))[:_MOST_CLASSES]
        note = f"The {len(scores)} with the lowest F1, of {len(counts.names):,}; `specc evaluate` gives all."
    rows = [
        [
            shortened(name, 60),
            *(f"{it[key]:.3f}" for key in ("precision", "recall", "f1")),
            f"{it['support']:,}",
        ]
        for name, it in scores
    ]
    table = Table([noun, "precision", "recall", "F1", "support"], rows, numeric=range(1, 5))
    return panel(f"Scores for each {noun}", table.html(), note)


def confusion(counts: ClassCounts, true: np.ndarray, predicted: np.ndarray) -> Markup:
    """With many classes, the commonest confusions say more than a matrix."""
    if counts.matrix is not None and len(counts.names) <= _MOST_CLASSES:
        note = "Actual class by row, predicted by column; shaded by share of the row."
        return panel("Confusion matrix", _matrix(counts.names, counts.matrix), note)
    size = len(counts.names)
    wrong = (true != predicted) & (true >= 0) & (true < size)
    pairs, times = np.unique(true[wrong] * size + predicted[wrong], return_counts=True)
    rows = [
        [*(shortened(counts.names[number], 60) for number in divmod(pairs[place], size)), f"{times[place]:,}"]
        for place in np.argsort(-times, kind="stable")[:_MOST_CLASSES]
    ]
    return panel("Commonest confusions", Table(["actual", "predicted", "times"], rows, numeric=[2]).html())


def _matrix(names: list[str], matrix: np.ndarray) -> Markup:
    labels = [shortened(printable(name), _LONGEST_NAME) for name in names]
    upright = len(labels) * max(map(len, labels)) > 50
    header = Markup('<th class="upright"><span>{}</span></th>' if upright else "<th>{}</th>")
    rows = [Markup("<tr><td></td>{}</tr>").format(Markup().join(map(header.format, labels)))]
    for label, row in zip(labels, matrix.tolist(), strict=True):
        cells = Markup().join(_cell(count, count / max(sum(row), 1)) for count in row)
        rows.append(Markup('<tr><th class="number">{}</th>{}</tr>').format(label, cells))
    return Markup('<div class="wide"><table class="matrix">{}</table></div>').format(joined(rows))


def _cell(count: int, share: float) -> Markup:
    shade = share**0.6  # mistakes are small shares, and should still show
    ink = "#fff" if shade > 0.7 else "inherit" if count else "#afb8c1"
    return Markup('<td style="background:rgba(38,92,155,{:.2f});color:{}">{:,}</td>').format(
        shade, ink, count
    )
