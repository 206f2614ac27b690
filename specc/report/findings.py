"""For each output, the tables and charts that fit its task."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from markupsafe import Markup

from specc.data import Codec
from specc.data.binding import SAME
from specc.data.encoders import Labels
from specc.data.scoring import ClassCounts, Errors, Tally, as_classes
from specc.report.charts import COLORS, GREY, SQUARE, Chart, Trace
from specc.report.class_tables import confusion, per_class
from specc.report.markup import figures, section, side_by_side
from specc.report.mistakes import picture_shape, thumbnail, worst
from specc.report.sampling import Sample
from specc.report.spelling import shortened
from specc.report.thresholds import sweep, threshold_charts

_MOST_OUTPUTS = 8
_MOST_CURVES = 10
_FEWEST_FOR_A_CURVE = 10
_MOST_CURVE_POINTS = 50_000
_MOST_COLUMNS = 4
_MOST_DOTS = 1500


@dataclass(frozen=True, eq=False)
class _Output:
    name: str
    codec: Codec
    sample: Sample

    @property
    def given(self) -> np.ndarray:
        return self.sample.outputs[self.name]

    @property
    def scaled(self) -> np.ndarray:
        """On the scale of a target of 0 to 1, if the output is logits."""
        return np.asarray(tf.sigmoid(self.given)) if self.codec.outputs[self.name].logits else self.given

    @property
    def target(self) -> np.ndarray:
        return self.sample.arrays.targets[self.name]


def findings(sample: Sample, codec: Codec) -> Iterator[Markup]:
    for name in list(sample.arrays.targets)[:_MOST_OUTPUTS]:
        if parts := _parts(_Output(name, codec, sample)):
            yield section(f"Output: {name}", *parts, note=f"On {sample.extent}, with the kept weights.")


def _parts(output: _Output) -> list[Markup]:
    reading = output.codec.outputs[output.name]
    if not np.isfinite(output.given).all():
        return [Markup("<p>Some of the model's outputs are not finite numbers.</p>")]
    if reading.classes is not None or isinstance(reading.encoder, Labels):
        tally = Tally(output.codec)
        tally.add(output.name, output.given, output.target)
        if counts := tally.classes.get(output.name):
            return _labels(output, counts) if reading.classes is None else _classes(output, counts)
    if output.given.size != output.target.size:
        return []  # a custom loss relates them, in a way that only its author knows
    channel = next(
        it for it in output.sample.examples.channels if it.feed.is_target and it.feed.port == output.name
    )
    if shape := picture_shape(channel):
        return [_pictures(output, shape)]
    is_flag = output.target.size == len(output.target) and np.isin(output.target, (0, 1)).all()
    if is_flag and channel.feed.task != "regression":
        names = ["different", "same"] if channel.feed.role == SAME else channel.encoder.class_names
        return _scores(output, names or ["0", "1"])
    return _numbers(output)


def _classes(output: _Output, counts: ClassCounts) -> list[Markup]:
    true, predicted = as_classes(output.codec, output.name, output.given, output.target)
    chances = np.asarray(output.codec.probabilities(output.name, tf.constant(output.given)))
    names, size = counts.names, chances.shape[-1]
    scored = (true >= 0) & (true < size)  # a loss's `ignore_class` lies outside
    every = max(1, int(scored.sum()) // _MOST_CURVE_POINTS)
    sweeps = {
        names[n]: sweep(true[scored][::every] == n, chances[..., n][scored][::every])
        for n in ([1] if size == 2 else _commonest(counts))
    }
    tables = side_by_side([confusion(counts, true, predicted), per_class(counts)])
    parts = [tables, figures(threshold_charts(sweeps))]

    def cells(place: int) -> list[str]:
        """Of a mask, a sequence or a lone class."""
        if true.ndim == 3:
            return [thumbnail(it[place], (0, size - 1)) for it in (true, predicted)]
        spelt = (" ".join(names[n] for n in it[place][scored[place]].flat) for it in (true, predicted))
        return [shortened(text, 120) for text in spelt]

    wrong = (scored & (true != predicted)).reshape(len(true), -1).mean(axis=1)
    if true.size == len(true):
        badness, measure = wrong * chances.reshape(-1, size).max(axis=1), "probability"
    else:
        badness, measure = wrong, "share wrong"
        parts.insert(0, Markup('<p class="note">Every position of an example counts, padding too.</p>'))
    header = ["actual", "predicted", measure]
    return [*parts, worst(output.sample, badness, header, lambda at: [*cells(at), f"{badness[at]:.3f}"])]


def _labels(output: _Output, counts: ClassCounts) -> list[Markup]:
    true, chances = output.target > 0.5, output.scaled
    sweeps = {counts.names[n]: sweep(true[:, n], chances[:, n]) for n in _commonest(counts)}
    badness = (np.abs(chances - true) * (true != (chances > 0.5))).sum(axis=1)

    def cells(place: int) -> list[str]:
        flags = (true[place], chances[place] > 0.5)
        return [shortened(", ".join(counts.names[n] for n in np.flatnonzero(it)), 120) for it in flags]

    mistakes = worst(output.sample, badness, ["actual", "predicted"], cells)
    return [per_class(counts, "label"), figures(threshold_charts(sweeps)), mistakes]


def _commonest(counts: ClassCounts) -> list[int]:
    """Those that get a curve. Among many classes, one with a handful of examples would draw only noise."""
    least = _FEWEST_FOR_A_CURVE if len(counts.names) > _MOST_CURVES else 1
    commonest = np.argsort(-counts.support, kind="stable")[:_MOST_CURVES]
    return sorted(commonest[counts.support[commonest] >= least].tolist())


def _scores(output: _Output, labels: Sequence[str]) -> list[Markup]:
    """One number against two classes, such as the distance within a pair. Either may be the high one."""
    scores, second = output.given.reshape(-1), output.target.reshape(-1) > 0.5
    if second.all() or not second.any():
        return []
    likeness = scores if scores[second].mean() > scores[~second].mean() else -scores
    edges = np.histogram_bin_edges(scores.astype(float), 40)
    steps = [
        Trace(label, edges.repeat(2), np.r_[0, np.histogram(scores[rows], edges)[0].repeat(2), 0], color)
        for label, rows, color in zip(labels, (~second, second), COLORS, strict=False)
    ]
    charts = [Chart(f"{output.name}, by actual class", output.name, "examples", steps, size=SQUARE)]
    charts += threshold_charts({labels[1]: sweep(second, likeness)})
    between = (likeness[second].mean() + likeness[~second].mean()) / 2
    badness = np.where(second, between - likeness, likeness - between)
    header = ["actual", output.name]
    mistakes = worst(
        output.sample, badness, header, lambda at: [labels[int(second[at])], f"{scores[at]:.4g}"]
    )
    return [figures(charts), mistakes]


def _pictures(output: _Output, shape: Sequence[int]) -> Markup:
    target, given = (
        values.reshape(-1, *shape) for values in (output.target.astype(np.float32), output.scaled)
    )
    misses = np.abs(given - target).mean(axis=(1, 2, 3))
    span = (float(target.min()), float(target.max()))

    def cells(place: int) -> list[str]:
        return [f"{misses[place]:.4g}", thumbnail(target[place], span), thumbnail(given[place], span)]

    return worst(output.sample, misses, ["mean absolute error", "actual", "predicted"], cells)


def _numbers(output: _Output) -> list[Markup]:
    target, given = output.target.reshape(output.given.shape).astype(np.float32), output.scaled
    true, predicted = _in_units(output, target), _in_units(output, given)
    columns = list(true)[:_MOST_COLUMNS]
    single = [column for column in columns if true[column].shape[1] == 1]
    misses = np.abs(given - target).reshape(len(given), -1).mean(axis=1)

    def cells(place: int) -> list[str]:
        values = [it[column][place, 0] for column in single for it in (true, predicted)]
        return [f"{value:.6g}" for value in values or [misses[place]]]

    header = [f"{which} {column}" for column in single for which in ("actual", "predicted")]
    charts = [_against(column, true[column].reshape(-1), predicted[column].reshape(-1)) for column in columns]
    return [figures(charts), worst(output.sample, misses, header or ["mean absolute error"], cells)]


def _in_units(output: _Output, values: np.ndarray) -> Mapping[str, np.ndarray]:
    decoded = output.codec.outputs[output.name].decode(output.name, tf.constant(values))
    return {
        column: np.asarray(tensor, float).reshape(len(values), -1)
        for column, tensor in decoded.items()
        if tensor.dtype.is_floating
    }


def _against(column: str, true: np.ndarray, predicted: np.ndarray) -> Chart:
    errors = Errors()
    errors.add(true, predicted)
    scores = {name.upper(): score for name, score in errors.scores().items()}
    if spread := true.var():
        scores["R²"] = float(1 - scores["RMSE"] ** 2 / spread)
    some = np.random.default_rng(0).choice(len(true), min(len(true), _MOST_DOTS), replace=False)
    ends = [true.min(), true.max()]
    legend = ", ".join(f"{name} {score:.4g}" for name, score in scores.items())
    traces = [Trace(legend, true[some], predicted[some], style="dots"), Trace("", ends, ends, GREY, "dashed")]
    return Chart(f"{column}: predicted against actual", "actual", "predicted", traces, size=SQUARE)
