"""What a layer makes of some examples, as a scatter coloured by class."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from specc.data.encoders.categories import in_order
from specc.diagnostics import error
from specc.report.charts import COLORS, GREY, Chart, Trace
from specc.report.projection import principal_components, tsne

_MOST_VALUES = 8192  # of one example; a larger feature map is averaged over its positions
_RAMP = ("#440154", "#3b528b", "#21918c", "#5ec962", "#e5c800")  # after viridis


def scatter(title: str, outputs: np.ndarray, labels: np.ndarray | None, projection: str) -> Chart:
    vectors = outputs.reshape(len(outputs), -1)
    if vectors.shape[1] > _MOST_VALUES and outputs.ndim > 2:
        vectors = outputs.reshape(len(outputs), -1, outputs.shape[-1]).mean(axis=1)
    if len(vectors) < 3 or not np.isfinite(vectors).all():
        problem = "fewer than three examples" if len(vectors) < 3 else "values that are not finite"
        raise error(
            "no-embedding", f"there is nothing to draw: the layer gives {problem}", None, "check the run"
        )
    points, axes = _projected(vectors, projection)
    groups = [("", np.ones(len(points), bool), COLORS[0])] if labels is None else _groups(labels)
    traces = [Trace(name, points[rows, 0], points[rows, 1], color, "dots") for name, rows, color in groups]
    return Chart(title, *axes, traces, size=(680, 580))


def _projected(vectors: np.ndarray, projection: str) -> tuple[np.ndarray, tuple[str, str]]:
    if vectors.shape[1] == 1:
        return np.c_[vectors, np.random.default_rng(0).random(len(vectors))], ("value", "spread at random")
    if projection == "tsne":
        return tsne(vectors), ("t-SNE 1", "t-SNE 2")
    if vectors.shape[1] == 2:
        return vectors, ("unit 1", "unit 2")
    points, shares = principal_components(vectors)
    return points, (f"PC 1 ({shares[0]:.0%} of the variance)", f"PC 2 ({shares[1]:.0%})")


def _groups(labels: np.ndarray) -> Iterator[tuple[str, np.ndarray, str]]:
    """A name, its rows and its colour. Many different numbers go by ranges, and rare classes together."""
    counts = Counter(labels.tolist())
    if len(counts) > len(COLORS) and labels.dtype.kind == "f":
        edges = np.unique(np.nanquantile(labels, np.linspace(0, 1, len(_RAMP) + 1)))
        ranges = np.where(np.isnan(labels), -1, np.digitize(labels, edges[1:-1]))
        for index, color in zip(range(len(edges) - 1), _RAMP, strict=False):
            yield f"{edges[index]:.4g} to {edges[index + 1]:.4g}", ranges == index, color
        return
    names = in_order([name for name, _ in counts.most_common(len(COLORS))])
    if others := len(counts) - len(names):
        yield f"{others:,} more", ~np.isin(labels, names), GREY
    for name, color in zip(names, COLORS, strict=False):
        yield f"{name:g}" if isinstance(name, float) else name or "(missing)", labels == name, color
