"""The `image` encoder: pixels of one size, from arrays or from files."""

import math
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import PIL.Image
import tensorflow as tf

from specc.data.binding import Feed
from specc.data.encoders.base import Standardized, Tensor, Tensors, common, moments, numbers
from specc.data.fields import Rows, Selection, Want
from specc.data.sources.images import open_image, plain_size
from specc.data.sources.paths import shown
from specc.diagnostics import Position, error
from specc.expr.functions import ELEMENTWISE, OWN

_FILES_IN_A_CALL, _MOST_THREADS = 12, 16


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
        example = blank._open(_files(first, name)[0]) if files else _with_channels(first, name)[0]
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
        mean, deviation = moments(plain.encode_values(plain.read(rows)) for rows in slices)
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
        paths, decode = _files(rows, name), self._decode_files

        def load(start: int) -> None:
            group = range(start, min(start + _FILES_IN_A_CALL, len(paths)))
            plain = [index for index in group if self._is_plain(paths[index])]
            try:
                if contents := [Path(paths[index]).read_bytes() for index in plain]:
                    pixels[plain] = decode(tf.constant(contents))
            except tf.errors.InvalidArgumentError:
                plain = []  # PIL will say which file is damaged
            for index in (index for index in group if index not in plain):
                pixels[index] = self._fitted(paths[index])

        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS) + 1) as pool:
            list(pool.map(load, range(0, len(rows), _FILES_IN_A_CALL)))
        return {name: pixels}

    def encode(self, fields: Tensors) -> Tensor:
        pixels = tf.convert_to_tensor(fields[self.fields[0]])
        if (given := pixels.dtype) == tf.string:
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
            in_range = given == tf.uint8 and self.interpolation not in (
                "bicubic",
                "lanczos3",
            )  # they overshoot
            return (tf.cast if in_range else tf.saturate_cast)(pixels + 0.5, tf.uint8)
        return tf.cast(pixels, self.dtype)

    def encode_values(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        pixels = values[
            self.fields[0]
        ]  # those from files are ready, and large enough to be worth not copying
        ready = pixels.shape[1:] == (*self.size, self.channels) and pixels.dtype == self.dtype
        return pixels if ready else super().encode_values(values)

    def _decode_one(self, data: Tensor) -> Tensor:
        pixels = tf.io.decode_image(data, max(3, self.channels), expand_animations=False)
        return self.encode({self.fields[0]: pixels[None]})[0]

    @cached_property
    def _decode_files(self) -> Any:
        """The serving graph, which runs without the interpreter's lock."""
        decode = tf.function(lambda data: self.encode({self.fields[0]: data}), autograph=False)
        with tf.device("CPU"):
            return decode.get_concrete_function(tf.TensorSpec([None], tf.string))

    def _is_plain(self, path: str) -> bool:
        size = plain_size(path)
        return size is not None and self.channels < 4 and (self.resizes or size == list(self.size))

    def _fitted(self, path: str) -> np.ndarray:
        image = self._open(path)
        if not self.resizes and list(image.shape[:2]) != list(self.size):
            message = f"this image is {_by(image.shape)} pixels, but the first is {_by(self.size)}"
            help = (
                f"give the encoder a size: `{{image: {{field: {self.fields[0]}, size: {list(self.size)}}}}}`"
            )
            raise error("data-shape", message, Position(shown(path)), help)
        fits = image.shape == (*self.size, self.channels)
        return image if fits else self.encode({self.fields[0]: image[None]})[0]

    def _open(self, path: str) -> np.ndarray:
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
    calls = feed.option("then").terms("call") if feed.option("then") else ()
    kept = all(call.value in ELEMENTWISE | OWN for call in calls)  # any other may change the shape
    declared = feed.shape if feed.shape and len(feed.shape) == 3 and kept else (None,) * 3
    height, width, channels = (size if isinstance(size, int) else None for size in declared)
    size = feed.option("size", [height, width] if height and width else None)
    return [size] * 2 if isinstance(size, int) else size and list(size), feed.option("channels", channels)


def _files(rows: Rows, name: str) -> list[str]:
    paths = rows[name].tolist()
    for index, path in enumerate(paths):
        if not os.path.isfile(path):
            help = 'a name in a table is relative to the table; `path: "images/{}.png"` completes it'
            raise rows.fault(
                index, name, "missing-file", f"names {shown(path[:200])}, which does not exist", help
            )
    return paths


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
