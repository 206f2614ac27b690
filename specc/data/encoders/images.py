"""The `image` encoder: pixels of one size, from arrays or from files."""

import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import PIL.Image
import tensorflow as tf

from specc.data.binding import Feed
from specc.data.encoders.base import Standardized, Tensor, Tensors, common, moments, numbers
from specc.data.fields import Rows, Selection, Want
from specc.data.sources.images import open_image
from specc.data.sources.paths import shown
from specc.diagnostics import Position, error


@dataclass(frozen=True, kw_only=True)
class Image(Standardized):
    kind = "image"

    size: Sequence[int]
    channels: int
    interpolation: str = "bilinear"
    dtype: str = "uint8"
    files: bool = True
    resizes: bool = True  # false where `size` is only that of the first file
    is_mask: bool = False  # a palette's indexes are then classes, not colours

    @classmethod
    def fit(cls, feed: Feed, train: Selection) -> Self:
        name, first = feed.fields[0], train.first()
        is_mask = feed.is_target and feed.task != "regression" and name not in feed.shared
        files = train.source.columns[name].kind != "number"
        size, channels = stated_shape(feed)
        blank = cls(**common(feed), size=(), channels=channels or 3, is_mask=is_mask)
        example = blank._open(first, 0) if files else _with_channels(first, name)[0]
        own = example.shape[2] if not files or (feed.is_target and name not in feed.shared) else 3
        plain = replace(
            blank,
            size=size or list(example.shape[:2]),
            channels=channels or own,
            interpolation=feed.option("interpolation", "nearest" if is_mask else "bilinear"),
            dtype="uint8" if example.dtype == np.uint8 else "float32",
            files=files,
            resizes=size is not None,
        )
        if not feed.option("standardize"):
            return plain
        slices = train.slices(8 * math.prod(plain.size) * plain.channels)
        mean, deviation = moments(plain.encode(plain.read(rows)).numpy() for rows in slices)
        return replace(plain, mean=mean, deviation=deviation)

    @property
    def wants(self) -> dict[str, Want]:
        return {self.fields[0]: "text"}

    @property
    def cheap(self) -> bool:
        return not self.files

    def signature(self) -> dict[str, tf.TensorSpec]:
        return {self.fields[0]: tf.TensorSpec([None, None, None, self.channels], self.dtype)}

    def read(self, rows: Rows) -> dict[str, np.ndarray]:
        name = self.fields[0]
        if rows.source.columns[name].kind == "number":
            return {name: _with_channels(rows, name)}
        pixels = np.empty((len(rows), *self.size, self.channels), self.dtype)
        paths, resize = rows[name], self._resize_one

        def load(index: int) -> None:
            image = self._open(rows, index, paths)
            if image.shape == pixels.shape[1:]:
                pixels[index] = image
            elif self.resizes or image.shape[:2] == pixels.shape[1:3]:
                pixels[index] = resize[image.shape[2]](tf.constant(image))
            else:
                message = f"this image is {_by(image.shape)} pixels, but the first is {_by(self.size)}"
                help = f"give the encoder a size: `{{image: {{field: {name}, size: {list(self.size)}}}}}`"
                raise error("data-shape", message, Position(shown(paths[index])), help)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(load, range(len(rows))))
        return {name: pixels}

    def encode(self, fields: Tensors) -> Tensor:
        pixels = tf.convert_to_tensor(fields[self.fields[0]])
        if pixels.dtype == tf.string:
            return tf.map_fn(
                self._decode_one,
                pixels,
                fn_output_signature=tf.TensorSpec([*self.size, self.channels], self.dtype),
            )
        if list(pixels.shape[1:3]) != list(self.size):
            pixels = tf.image.resize(pixels, self.size, self.interpolation)
        if pixels.shape[3] != self.channels:
            pixels = _recoloured(tf.cast(pixels, tf.float32), self.channels)
        if self.dtype == "uint8" and pixels.dtype.is_floating:
            return tf.saturate_cast(pixels + 0.5, tf.uint8)
        return tf.cast(pixels, self.dtype)

    def _decode_one(self, data: Tensor) -> Tensor:
        pixels = tf.io.decode_image(data, max(3, self.channels), expand_animations=False)
        return self.encode({self.fields[0]: pixels[None]})[0]

    @cached_property
    def _resize_one(self) -> dict[int, Any]:
        """By channels. One graph call holds the interpreter's lock for less time than eager operations."""

        def resize(image: Tensor) -> Tensor:
            return self.encode({self.fields[0]: image[None]})[0]

        specs = {channels: tf.TensorSpec([None, None, channels], tf.uint8) for channels in (1, 3, 4)}
        return {
            n: tf.function(resize, autograph=False).get_concrete_function(spec) for n, spec in specs.items()
        }

    def _open(self, rows: Rows, index: int, paths: np.ndarray | None = None) -> np.ndarray:
        name = self.fields[0]
        path = (rows[name] if paths is None else paths)[index]
        if not os.path.isfile(path):
            help = 'a name in a table is relative to the table; `path: "images/{}.png"` completes it'
            raise rows.fault(index, name, "missing-file", f"names {shown(path)}, which does not exist", help)
        with open_image(path) as image:
            return self._pixels(image)

    def _pixels(self, image: PIL.Image.Image) -> np.ndarray:
        if image.mode.startswith("I"):  # 16 bits, which PIL would clip rather than scale
            deep = np.asarray(image)
            return (deep if self.is_mask and deep.max() < 256 else deep >> 8).astype(np.uint8)[..., None]
        if image.mode == "P" and self.is_mask:
            return np.asarray(image)[..., None]
        mode = "RGBA" if self.channels == 4 else "L" if image.mode in ("1", "L", "LA", "F") else "RGB"
        image = image.convert("RGBA") if image.mode == "P" else image
        return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))


def stated_shape(feed: Feed) -> tuple[list[int] | None, int | None]:
    """The size and the channels, as the encoder or else the model's input gives them."""
    declared = feed.shape if feed.shape and len(feed.shape) == 3 and not feed.option("then") else (None,) * 3
    height, width, channels = (size if isinstance(size, int) else None for size in declared)
    size = feed.option("size", [height, width] if height and width else None)
    return [size] * 2 if isinstance(size, int) else size and list(size), feed.option("channels", channels)


def _by(shape: Sequence[int]) -> str:
    return f"{shape[0]} by {shape[1]}"


def _with_channels(rows: Rows, name: str) -> np.ndarray:
    pixels = numbers(rows, name, "pixels must be numbers from 0 to 255")
    pixels = pixels[..., None] if pixels.ndim == 3 else pixels
    if pixels.ndim != 4 or pixels.shape[3] > min(pixels.shape[1:3]) > 0 and pixels.shape[1] in (1, 3):
        problem = (
            f"has the shape {list(rows[name].shape[1:])}, not [height, width] or [height, width, channels]"
        )
        help = 'use `array`, with `reshape: [28, 28, 1]` or `then: "transpose(x, [1, 2, 0])"`'
        raise rows.fault(0, name, "data-shape", problem, help)
    return pixels


def _recoloured(pixels: Tensor, channels: int) -> Tensor:
    colours = tf.image.grayscale_to_rgb(pixels) if pixels.shape[3] == 1 else pixels[..., :3]
    if channels == 1:
        return tf.reduce_sum(colours * [0.299, 0.587, 0.114], axis=-1, keepdims=True)
    return colours if channels == 3 else tf.pad(colours, [[0, 0]] * 3 + [[0, 1]], constant_values=255)
