"""Line and scatter charts, drawn by leather, which adds little to a start and writes plain SVG."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal
from xml.etree import ElementTree

import leather
import numpy as np
from resvg_py import svg_to_bytes

from specc.diagnostics import printable
from specc.report.fonts import FAMILIES, spare_font
from specc.report.spelling import shortened

# Paul Tol's bright and muted schemes, which most colour-blind readers tell apart.
COLORS = (
    "#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377",
    "#ee7733", "#332288", "#44aa99", "#663333", "#999933", "#000000",
)  # fmt: skip
GREY = "#a0a7b0"
SQUARE = (520, 440)  # a size that leaves the axes about equally long
_MOST_LINE_POINTS = 400
_LONGEST_NAME = 40
_ZOOM = 3
_LEGEND_ROOM = 48  # leather wraps a legend at the chart's width, though it starts where the axes do


@dataclass(frozen=True)
class Trace:
    name: str  # in the legend, unless it is empty
    x: Any
    y: Any
    color: str = COLORS[0]
    style: Literal["line", "dashed", "dots", "marks"] = "line"


@dataclass(frozen=True)
class Chart:
    title: str
    x_name: str
    y_name: str
    traces: Sequence[Trace]
    whole_x: bool = False  # ticks at whole numbers only
    log_y: bool = False
    size: tuple[int, int] = (520, 340)


def as_svg(charts: Sequence[Chart]) -> str:
    """Side by side, two or three in a row."""
    _set_theme()
    columns = min(len(charts), 2 if len(charts) == 4 else 3)
    width, height = charts[0].size
    whole = {"width": str(columns * width), "height": str(math.ceil(len(charts) / columns) * height)}
    root = ElementTree.Element("svg", whole, xmlns="http://www.w3.org/2000/svg", role="img")
    root.set("viewBox", f"0 0 {whole['width']} {whole['height']}")
    root.set("aria-label", printable("; ".join(chart.title for chart in charts)))
    ElementTree.SubElement(root, "rect", whole, fill="white")
    for index, chart in enumerate(charts):
        group = _drawn(chart).to_svg_group(width - _LEGEND_ROOM, height)
        group.set("transform", f"translate({index % columns * width} {index // columns * height})")
        root.append(group)
    return ElementTree.tostring(root, encoding="unicode")


def draw(charts: Sequence[Chart], form: str) -> bytes:
    """`form` is svg, png or pdf. The PDF holds the pixels of the PNG."""
    svg = as_svg(charts)
    if form == "svg":
        return svg.encode()
    with spare_font() as font:
        png = svg_to_bytes(svg, zoom=_ZOOM, font_files=[str(font)])
    if form == "png":
        return png

    from PIL import Image

    pdf = io.BytesIO()
    Image.open(io.BytesIO(png)).convert("RGB").save(pdf, "pdf", resolution=96 * _ZOOM, quality=95)
    return pdf.getvalue()


def _drawn(chart: Chart) -> leather.Chart:
    drawn = leather.Chart(shortened(printable(chart.title), 60))
    everything = [np.empty((0, 2))]
    for trace in chart.traces:
        points = np.column_stack([np.asarray(trace.x, float), np.asarray(trace.y, float)])
        if chart.log_y:
            points[:, 1] = np.log10(points[:, 1])
        points = points[np.isfinite(points).all(axis=1)]
        if len(points):
            everything.append(points)
            name = shortened(printable(trace.name), _LONGEST_NAME)
            drawn.add_series(
                leather.Series(_thinned(points, trace).tolist(), name=name), _shape(trace, len(points))
            )
    if len(everything) == 1:  # leather refuses a chart without a series, and empty axes say it best
        drawn.add_series(leather.Series([(0, 0)], name=""), _Line(GREY))
    x, y = np.concatenate(everything).T
    drawn.set_x_scale(_Scale(x, whole=chart.whole_x))
    drawn.set_y_scale(_Scale(y, whole=chart.log_y, log=chart.log_y))
    drawn.add_x_axis(name=shortened(printable(chart.x_name), 60) or None)
    drawn.add_y_axis(name=shortened(printable(chart.y_name), 40) or None)
    return drawn


def _thinned(points: np.ndarray, trace: Trace) -> np.ndarray:
    """A long line keeps its ends, and the lowest and the highest point of each stretch."""
    if trace.style not in ("line", "dashed") or len(points) <= _MOST_LINE_POINTS:
        return points
    kept = {0, len(points) - 1}
    for stretch in np.array_split(np.arange(len(points)), _MOST_LINE_POINTS // 2):
        kept.update(stretch[[points[stretch, 1].argmin(), points[stretch, 1].argmax()]].tolist())
    return points[sorted(kept)]


def _shape(trace: Trace, points: int) -> leather.Shape:
    if trace.style == "dots":
        return _Dots(trace.color, 2.5, opacity=0.7)
    if trace.style == "marks" or points == 1:
        return _Dots(trace.color, 4, opacity=1)
    return _Line(trace.color, *((1.3, "5 3") if trace.style == "dashed" else (1.8, None)))


class _Line(leather.Line):
    def legend_to_svg(self, series: leather.Series, palette: Any) -> list[Any]:
        """With a stretch of the line, so that dashes tell two of one colour apart."""
        entries = super().legend_to_svg(series, palette) if series.name else []
        for entry, _ in entries:
            entry[0] = self._new_path(self._stroke_color)
            entry[0].set("d", "M -2 -4 h 13")
        return entries


class _Dots(leather.Dots):
    def __init__(self, color: str, radius: float, opacity: float) -> None:
        super().__init__(color, radius)
        self._opacity = opacity

    def to_svg(self, *arguments: Any) -> ElementTree.Element:
        group = super().to_svg(*arguments)
        group.set("fill-opacity", str(self._opacity))
        return group

    def legend_to_svg(self, series: leather.Series, palette: Any) -> list[Any]:
        entries = super().legend_to_svg(series, palette) if series.name else []
        for entry, _ in entries:
            entry[0].set("rx", "5")
        return entries


class _Scale(leather.Scale):
    """leather's own scale has no whole-number or log ticks, and fails on constant or huge values."""

    def __init__(self, values: np.ndarray, whole: bool, log: bool = False) -> None:
        low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
        if high - low <= 1e-9 * abs(high):
            slack = 1 if whole else abs(high) / 10 or 1
            low, high = low - slack, high + slack
        margin = (high - low) * 0.03
        self._low, self._high, self._log = low - margin, high + margin, log
        least = (self._high - self._low) / 7
        unit = 10.0 ** math.floor(math.log10(least))
        self._step = max(next(unit * n for n in (1, 2, 5, 10) if unit * n >= least), float(whole))

    def contains(self, value: float) -> bool:
        return True

    def project(self, value: float, start: float, end: float) -> float:
        return round(start + (end - start) * (value - self._low) / (self._high - self._low), 1)

    def ticks(self) -> list[float]:
        first, last = math.ceil(self._low / self._step), math.floor(self._high / self._step)
        return [index * self._step for index in range(first, last + 1)]

    def format_tick(self, value: float, index: int, count: int) -> str:
        if self._log:
            return f"{10**value:g}"
        if 1e-4 <= self._step < 1e6:
            return f"{value:,.{max(0, -math.floor(math.log10(self._step) + 1e-9))}f}"
        return f"{value:.4g}"


def _set_theme() -> None:
    theme = leather.theme
    theme.background_color, theme.tick_color, theme.zero_color = "white", "#e8ebee", "#c4cad1"
    theme.title_color = "#1f2328"
    theme.legend_color = theme.label_color = theme.axis_title_color = "#424a53"
    for part, size in (("title", 14), ("legend", 12), ("axis_title", 12), ("tick", 11)):
        setattr(theme, f"{part}_font_family", FAMILIES)
        setattr(theme, f"{part}_font_size", size)
        setattr(theme, f"{part}_font_char_height", size)
        setattr(theme, f"{part}_font_char_width", size * 0.55)
    theme.title_gap, theme.axis_title_gap = 6, 14
