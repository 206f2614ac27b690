"""Learning curves of one run or several."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from specc.diagnostics import Position, error
from specc.report.charts import COLORS, GREY, Chart, Trace
from specc.runs import Run

_NOT_CURVES = ("epoch", "seconds", "phase")
_LOG_FROM = 300  # a curve whose ends are this many times apart hides its tail on a linear axis

History = Sequence[dict[str, Any]]


def curves(runs: Sequence[Run]) -> list[Chart]:
    """A chart for the loss and for each metric, and one for the learning rate if that changed."""
    if len(runs) > len(COLORS):
        message = f"curves tell up to {len(COLORS)} runs apart, and there are {len(runs)}"
        raise error("limit", message, None, "name the runs to draw; `specc runs` ranks them")
    histories = [run.history() for run in runs]
    if not any(histories):
        advice = "wait for its first epoch, or carry it on with `specc train --resume`"
        raise error("no-history", "this run has not finished an epoch", Position(str(runs[0].folder)), advice)
    kept = [run.record().kept_epoch for run in runs]
    charts = []
    for key in _keys(histories):
        if len(runs) == 1:
            traces = list(_one_run(histories[0], key, kept[0]))
        else:
            traces = list(_several_runs(_labels(runs), histories, key, kept))
        x_name = "epoch"
        if len(runs) > 1 and any(trace.style == "dashed" for trace in traces):
            x_name += " (solid: validation; dashed: training; dot: kept)"
        values = np.concatenate([trace.y for trace in traces])
        values = values[np.isfinite(values)]
        spread = len(values) > 0 and 0 < values.min() < values.max() / _LOG_FROM
        log = bool(spread) and "accuracy" not in key
        charts.append(
            Chart(f"{key} (log scale)" if log else key, x_name, "", traces, whole_x=True, log_y=log)
        )
    return charts


def _keys(histories: Sequence[History]) -> list[str]:
    rows = [row for history in histories for row in history]
    logged = {key.removeprefix("val_"): None for row in rows for key in row if _is_number(row[key])}
    steady = all(len({str(row.get("learning_rate")) for row in history}) <= 1 for history in histories)
    keys = [key for key in logged if key not in _NOT_CURVES and not (steady and key == "learning_rate")]
    return sorted(keys, key=lambda key: (key != "loss", key == "learning_rate"))


def _one_run(history: History, key: str, kept: int | None) -> Iterator[Trace]:
    training, validation = _points(history, key), _points(history, f"val_{key}")
    yield Trace("training" if key != "learning_rate" else "", *training)
    yield Trace("validation", *validation, COLORS[1])
    values = np.array([*training[1], *validation[1]], float)
    if kept and len(values := values[np.isfinite(values)]):
        yield Trace(f"kept: epoch {kept}", [kept, kept], [values.min(), values.max()], GREY, "dashed")
    yield _mark(validation if validation[0] else training, kept, COLORS[bool(validation[0])])


def _several_runs(
    labels: Sequence[str], histories: Sequence[History], key: str, kept: Sequence[int | None]
) -> Iterator[Trace]:
    """Validation where a run has it, and then its training as a dashed line."""
    for label, history, epoch, color in zip(labels, histories, kept, COLORS, strict=False):
        training, validation = _points(history, key), _points(history, f"val_{key}")
        main = validation if validation[0] else training
        yield Trace(label, *main, color)
        yield _mark(main, epoch, color)
        if validation[0]:
            yield Trace("", *training, color, "dashed")


def _mark(points: tuple[list[int], list[float]], epoch: int | None, color: str) -> Trace:
    marked = [value for at, value in zip(*points, strict=True) if at == epoch]
    return Trace("", [epoch] * len(marked), marked, color, "marks")


def _points(history: History, key: str) -> tuple[list[int], list[float]]:
    rows = [(row.get("epoch", n), row[key]) for n, row in enumerate(history, 1) if _is_number(row.get(key))]
    return [epoch for epoch, _ in rows], [value for _, value in rows]


def _is_number(value: Any) -> bool:
    """A metric with a value for each class is a list, and has no curve."""
    return isinstance(value, int | float)


def _labels(runs: Sequence[Run]) -> list[str]:
    """As few of the folders' last names as tell them apart; two if the last is only a number."""
    paths = [run.folder.absolute().parts for run in runs]
    length = 2 if any(path[-1].isdecimal() for path in paths) else 1
    while len({path[-length:] for path in paths}) < len(set(paths)):
        length += 1
    return ["/".join(path[-length:]) for path in paths]
