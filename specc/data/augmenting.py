"""`augment`: Keras's image layers on training images, with the same moves for the images' masks."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import tensorflow as tf

from specc.compiler import Code, instantiate
from specc.diagnostics import error, first_sentence
from specc.spec import Kind

_WARPS = (
    "RandomRotation", "RandomTranslation", "RandomZoom", "RandomShear", "RandomPerspective",
    "RandomElasticTransform",
)  # fmt: skip
_MOVES = (*_WARPS, "RandomFlip", "RandomCrop", "ZeroPadding2D")
_REFUSED = {
    **dict.fromkeys(("MixUp", "CutMix", "Mosaic"), "it mixes examples, and their targets would not follow"),
    **dict.fromkeys(
        ("Rescaling", "Normalization", "Resizing", "CenterCrop", "Cropping2D"),
        "it would change the training images only; make it a layer of the model",
    ),
}


class Augmenter:
    """Each layer starts from a seed that depends only on its place in the list and on the caller's seed."""

    def __init__(
        self, kinds: Sequence[Kind], code: Code, follower: bool = False, nearest: bool = False
    ) -> None:
        """A follower only moves its pixels; with `nearest` it never blends two classes."""
        self._steps: list[tuple[int, Kind, Any]] = []
        self._lock = threading.Lock()  # the layers hold their seeds
        for place, kind in enumerate(kinds):
            _check(kind, follower)
            if nearest and kind.name in _WARPS:
                kind = replace(kind, arguments={**kind.arguments, "interpolation": "nearest"})
            if kind.name in _MOVES or not follower:
                self._steps.append((place, kind, instantiate("layer", kind, code, dtype="float32")))

    def __call__(self, images: np.ndarray, seed: int) -> Any:
        flat = images.ndim == 3
        moved = tf.cast(images[..., None] if flat else images, tf.float32)
        with self._lock:
            for place, kind, layer in self._steps:
                moved = _apply(kind, layer, moved, np.random.default_rng([seed, place]))
        return moved[..., 0] if flat else moved


def _check(kind: Kind, follower: bool) -> None:
    if kind.name in _REFUSED:
        raise error("bad-augment", f"{kind.name} cannot augment", kind.position, _REFUSED[kind.name])
    if follower and (kind.name in ("RandAugment", "AugMix", "Pipeline") or kind.is_code):
        message = f"an image target cannot follow what {kind.name} does to its input"
        raise error("bad-augment", message, kind.position, "list the single layers, such as RandomFlip")


def _apply(kind: Kind, layer: Any, images: Any, random: np.random.Generator) -> Any:
    if kind.name == "RandomCrop":
        return _crop(kind, images.numpy(), layer.height, layer.width, random)
    try:
        if not layer.built:
            layer(images[:1], training=True)
        for state in layer.variables:
            if state.name == "seed_generator_state":
                state.assign([random.integers(2**30), 0])
        return layer(images, training=True)
    except Exception as failure:
        message = (
            f"{kind.name} fails on images of the shape {list(images.shape[1:])}: {first_sentence(failure)}"
        )
        raise error("bad-augment", message, kind.position) from failure


def _crop(kind: Kind, images: np.ndarray, height: int, width: int, random: np.random.Generator) -> Any:
    """Keras's layer would cut all the images at one place."""
    if height > images.shape[1] or width > images.shape[2]:
        message = (
            f"a crop of {height} by {width} does not fit images of {images.shape[1]} by {images.shape[2]}"
        )
        raise error(
            "bad-augment", message, kind.position, "raise the encoder's `size`, or put ZeroPadding2D first"
        )
    corners = random.integers(
        (images.shape[1] - height + 1, images.shape[2] - width + 1), size=(len(images), 2)
    )
    crops = [image[y : y + height, x : x + width] for image, (y, x) in zip(images, corners, strict=True)]
    return tf.constant(np.stack(crops))
