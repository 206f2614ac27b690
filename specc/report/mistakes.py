"""The examples that a model got most wrong, with what they look like and where they are in the data."""

import base64
import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from markupsafe import Markup

from specc.data.channels import Channel
from specc.report.markup import panel
from specc.report.sampling import Sample
from specc.report.spelling import shortened
from specc.report.tables import Table

_MOST_EXAMPLES = 10
_MOST_FIELDS = 8
_MOST_VALUES = 16  # of one field
_LONGEST_TEXT = 240
_THUMBNAIL = 96  # pixels


def worst(
    sample: Sample, badness: np.ndarray, header: Sequence[str], cells: Callable[[int], Sequence[str]]
) -> Markup:
    """`cells` gives the columns of `header` for a place in the sample. A badness of 0 is no mistake."""
    places = [place for place in np.argsort(-badness, kind="stable")[:_MOST_EXAMPLES] if badness[place] > 0]
    if not places:
        return panel("Worst mistakes", Markup("<p>There are none among these examples.</p>"))
    inputs = [
        (channel.feed.port, shown)
        for channel in sample.examples.channels
        if not channel.feed.is_target and (shown := list(_shown(sample, channel, np.array(places))))
    ]
    rows = [
        [*cells(place), *(shown[row] for _, shown in inputs), _where(sample, place)]
        for row, place in enumerate(places)
    ]
    return panel("Worst mistakes", Table([*header, *(name for name, _ in inputs), "where"], rows).html())


def picture_shape(channel: Channel) -> tuple[int, ...] | None:
    """If its rows are pictures, even flattened ones. Without a channel axis, only bytes pass for pixels."""
    raw = tuple(getattr(channel.encoder, "raw_shape", ()))
    is_bytes = getattr(channel.encoder, "dtype", "") == "uint8"
    for shape in (channel.shape, raw, (*raw, 1) if is_bytes else ()):
        is_picture = len(shape) == 3 and shape[2] in (1, 3, 4) and min(shape[:2]) >= 8
        if is_picture and np.prod(shape) == np.prod(channel.shape):
            return shape
    return None


def thumbnail(pixels: np.ndarray, span: tuple[float, float] | None = None) -> Markup:
    """`span` is the values of black and white; by default bytes are as they are, and the rest stretched."""
    from PIL import Image

    values = np.nan_to_num(pixels.astype(np.float32))
    is_bytes = pixels.dtype == np.uint8 and pixels.max() > 1
    low, high = span or ((0, 255) if is_bytes else (values.min(), values.max()))
    levels = np.clip((values - low) * 255 / (high - low or 1), 0, 255).astype(np.uint8)
    picture = Image.fromarray(levels[..., 0] if levels.shape[2:] == (1,) else levels)
    picture.thumbnail((_THUMBNAIL, _THUMBNAIL))
    picture.save(file := io.BytesIO(), "png")
    return Markup('<img alt="" src="data:image/png;base64,{}">').format(
        base64.b64encode(file.getvalue()).decode()
    )


def _shown(sample: Sample, channel: Channel, places: np.ndarray) -> Iterator[str]:
    """A picture, or the first raw fields. Nothing for a window or another long row of numbers."""
    if sample.examples.sampler.length > 1:
        return
    if shape := picture_shape(channel):
        yield from map(thumbnail, sample.arrays.inputs[channel.feed.port][places].reshape(-1, *shape))
        return
    columns = sample.examples.selection.source.columns
    short = {name for name, column in columns.items() if np.prod(column.shape) <= _MOST_VALUES}
    names = [name for name in channel.encoder.fields if name in short]
    if names:
        rows = sample.rows(channel.feed.role, places)
        fields = {name: rows[name].reshape(len(places), -1) for name in names[:_MOST_FIELDS]}
        for row in range(len(places)):
            words = [
                f"{name}: " * (len(names) > 1) + " ".join(map(_value, column[row]))
                for name, column in fields.items()
            ]
            yield shortened(", ".join(words) + ", …" * (len(names) > _MOST_FIELDS), _LONGEST_TEXT)


def _value(value: object) -> str:
    if value == "" or value != value:
        return "(missing)"
    return f"{value:.6g}" if isinstance(value, float | np.floating) else str(value)


def _where(sample: Sample, place: int) -> str:
    """The page gets passed on, so it does not spell out the folders above the data."""
    return "/".join(Path(sample.examples.place(int(sample.numbers[place]))).parts[-2:])
