"""The models of `keras.applications`, built without a download and with their own preprocessing."""

import contextlib
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import keras
from keras.src.models import Functional
from keras.src.utils import file_utils

from specc.compiler.code import Code
from specc.compiler.kinds import blaming
from specc.compiler.weights import read_weights
from specc.diagnostics import error, first_sentence
from specc.spec import Kind

_COLOURS = 3


@dataclass(frozen=True)
class Application:
    whole: keras.Model
    load: Callable[[], None] | None  # fetches and loads its pretrained weights

    def with_outputs(self, layers: Sequence[str | None], name: str) -> keras.Model:
        """The part of it that leads to these layers, where `None` stands for its own output."""
        whole = self.whole
        outputs = [whole.get_layer(layer).output if layer else whole.outputs[0] for layer in layers]
        return keras.Model(whole.inputs[0], outputs if len(outputs) > 1 else outputs[0], name=name)


def build_application(kind: Kind, shape: tuple[int | None, ...], code: Code) -> Application:
    """`shape` is that of one image. Keras's errors about it are left to the caller."""
    function = getattr(keras.applications, kind.name)
    arguments = dict(kind.arguments)
    weights = arguments.pop("weights", "imagenet")
    if len(shape) != 3:
        raise ValueError("it takes images with a height, a width and channels")
    pixels = keras.Input(shape, name="pixels")
    colour = keras.ops.concatenate([pixels] * _COLOURS, axis=-1) if shape[-1] == 1 else pixels
    prepared = sys.modules[function.__module__].preprocess_input(colour)
    # `weights=None` would not do: some graphs differ with ImageNet's weights, and only Keras knows the URLs.
    with mock.patch.object(file_utils, "get_file") as fetch, mock.patch.object(Functional, "load_weights"):
        named = "imagenet" if weights == "imagenet" else None
        whole = function(weights=named, input_tensor=prepared, input_shape=prepared.shape[1:], **arguments)
    if weights == "imagenet":
        download = partial(file_utils.get_file, *fetch.call_args.args, **fetch.call_args.kwargs)
        return Application(whole, partial(_load_imagenet, whole, download, kind, code))
    return Application(whole, partial(read_weights, whole, weights, kind.at("weights")) if weights else None)


def _load_imagenet(model: keras.Model, download: Callable[[], Any], kind: Kind, code: Code) -> None:
    try:
        with contextlib.redirect_stdout(sys.stderr):  # Keras draws its progress bar among the results
            path = Path(download())
    except Exception as failure:  # Keras raises the base class
        message = f"the ImageNet weights of `{kind.name}` could not be downloaded: {first_sentence(failure)}"
        advice = "put that file in ~/.keras/models, or give its path as `weights`, or write `weights: null`"
        raise error("download-failed", message, kind.at("weights"), advice) from failure
    with blaming(kind, code):
        model.load_weights(path)
