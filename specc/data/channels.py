"""A feed with its fitted encoder and its augmentation: all that turns rows into one tensor of the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import tensorflow as tf

from specc.compiler import Code
from specc.data.augmenting import Augmenter
from specc.data.binding import SAME, Feed
from specc.data.encoders import ENCODERS, Array, Encoder, Image, restore_encoder
from specc.data.encoders.then import Then
from specc.data.fields import Column, Rows, Selection, Source
from specc.diagnostics import Collector, error


@dataclass(frozen=True, eq=False)
class Channel:
    feed: Feed
    encoder: Encoder
    shape: tuple[int, ...]  # of one finished row
    encoded_bytes: int
    finished_bytes: int
    augmenter: Augmenter | None = None
    leader: str = ""  # the input whose augmentation this is

    @property
    def row_bytes(self) -> int:
        """At its largest along the way: augmentation makes floats of pixels."""
        return max(self.finished_bytes, self.encoded_bytes * (4 if self.augmenter else 1))

    @property
    def random(self) -> bool:
        return self.augmenter is not None or self.encoder.noisy


def rows_of(feed: Feed, rows: Selection) -> Selection:
    """The rows that a feed reads: `same` is not a field of the source, but a table of its two values."""
    if feed.role != SAME:
        return rows
    return Selection(Source({SAME: Column.of(np.arange(2))}, 2, lambda *_: (feed.kind.position, "a value")))


def fit_encoders(feeds: Sequence[Feed], train: Selection, inherited: Mapping[str, Any]) -> list[Encoder]:
    encoders, mistakes = [], Collector()
    for feed in feeds:
        saved = None if feed.is_target else inherited.get(feed.port)
        if saved and set((encoder := restore_encoder(saved)).fields) == set(feed.fields):
            encoders.append(encoder)
            continue
        with mistakes.catching():
            encoders.append(ENCODERS[feed.kind.name].fit(feed, rows_of(feed, train)))
    mistakes.raise_if_failed()
    return encoders


def make_channels(
    feeds: Sequence[Feed], encoders: Sequence[Encoder], rows: Selection, code: Code
) -> list[Channel]:
    """Try every step on one row, which finds the shapes, and mistakes in `augment` and `then`."""
    channels: list[Channel] = []
    leaders: list[tuple[Feed, tuple[int, ...]]] = []
    for feed, encoder in zip(feeds, encoders, strict=True):
        example = _first(encoder, rows_of(feed, rows).first())
        augmenter, leader = _augmenter(feed, encoder, example, leaders, code)
        if augmenter:
            leaders += [] if feed.is_target else [(feed, example.shape[1:3])]
            size = list(augmenter(example, 0).shape[1:3])
            encoder = replace(encoder, crop=_crop(size, example.shape[1:3], feed))
        if then := feed.option("then"):  # the spec's own expression knows where it was written
            Then(then).on_one(replace(encoder, then=None).finish(tf.constant(example))[0])
        finished = encoder.finish(tf.constant(example)).numpy()
        if not finished.size:
            message = f"`then` leaves nothing of '{feed.name}', whose shape is {list(example.shape[1:])}"
            raise error("data-shape", message, feed.kind.at("then"), "`x` is one example, with no batch axis")
        channels.append(
            Channel(feed, encoder, finished.shape[1:], example.nbytes, finished.nbytes, augmenter, leader)
        )
    return channels


def _first(encoder: Encoder, row: Rows) -> np.ndarray:
    return encoder.encode_values(encoder.read(row))


def _augmenter(
    feed: Feed,
    encoder: Encoder,
    example: np.ndarray,
    leaders: Sequence[tuple[Feed, tuple[int, ...]]],
    code: Code,
) -> tuple[Augmenter | None, str]:
    if feed.option("augment") and feed.is_target:
        message = "a target is not augmented by itself: it follows its input's flips and warps"
        raise error("bad-augment", message, feed.kind.at("augment"), "move `augment` to the input")
    if feed.option("augment"):
        return Augmenter(feed.option("augment"), code), feed.port
    for leader, size in leaders if feed.is_target else ():
        pictured = isinstance(encoder, Image) or (isinstance(encoder, Array) and example.shape[1:3] == size)
        if pictured and leader.role == feed.role:
            kinds = leader.option("augment")
            if example.shape[1:3] != size and any(k.name in ("RandomCrop", "ZeroPadding2D") for k in kinds):
                message = f"'{feed.name}' cannot follow the crops of '{leader.name}', which has another size"
                raise error("bad-augment", message, leader.kind.at("augment"), "give both one `size`")
            blends = (
                encoder.interpolation != "nearest"
                if isinstance(encoder, Image)
                else feed.task == "regression"
            )
            return Augmenter(kinds, code, follower=True, nearest=not (blends or feed.shared)), leader.port
    return None, ""


def _crop(augmented: list[int], size: Sequence[int], feed: Feed) -> list[int] | None:
    if any(after > before for after, before in zip(augmented, size, strict=True)):
        message = (
            f"`augment` turns images of {list(size)} into {augmented}, larger than those it does not touch"
        )
        raise error("bad-augment", message, feed.kind.at("augment"), "end it with a RandomCrop")
    return None if augmented == list(size) else augmented
