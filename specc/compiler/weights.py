"""Putting weights into a built network. A mismatch is an error, in either direction."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import h5py
import keras
from keras.src.legacy.saving import legacy_h5_format

from specc.compiler.network import Network
from specc.diagnostics import Position, error, first_sentence

_ARCHIVED_WEIGHTS = "model.weights.h5"
_NOT_WEIGHTS = re.compile("optimizer|seed_gen|_compile_metrics|_loss_tracker")


def load_pretrained(network: Network) -> None:
    for load in network.pretrained:
        load()


def load_weights(network: Network, path: Path, position: Position | None = None) -> None:
    """`path` is a run folder, a `.keras` archive or an HDF5 file."""
    read_weights(network.model, path / "model.keras" if path.is_dir() else path, position)


def assign_weights(model: keras.Model, values: Sequence[Any]) -> None:
    """`set_weights`, after which a `Normalization` layer would still use its old statistics."""
    model.set_weights(values)
    for layer in model._flatten_layers():
        if isinstance(layer, keras.layers.Normalization):
            layer.finalize_state()


def is_keras2_file(path: Path) -> bool:
    if not path.is_file() or not h5py.is_hdf5(path):
        return False
    with h5py.File(path) as file:
        return "layer_names" in file.attrs or "model_weights" in file


def read_weights(model: keras.Model, path: Path, position: Position | None) -> None:
    """Only arrays are read: the model that the file describes is never built."""
    check_weights_file(model, path, position)
    with _as_mismatch(path, position):
        if is_keras2_file(path):
            with h5py.File(path) as file:
                legacy_h5_format.load_weights_from_hdf5_group(file.get("model_weights", file), model)
        else:
            model.load_weights(str(path))


def check_weights_file(model: keras.Model, path: Path, position: Position | None) -> None:
    """Compare the shapes, for Keras loads what the model asks for and says nothing of the rest."""
    if not path.is_file():
        advice = "give a finished run, or a .keras or .h5 file, relative to the spec"
        raise error("missing-file", f"there are no weights at {path}", position, advice)
    with _as_mismatch(path, position):
        if is_keras2_file(path):  # whose arrays may be laid out in other shapes
            return
        # A wrapper may save the kernel of its layer once more.
        own = (
            layer._trainable_variables + layer._non_trainable_variables for layer in model._flatten_layers()
        )
        stored, needed = (
            _shapes_in(path),
            Counter(tuple(weight.shape) for weights in own for weight in weights),
        )
        for shape in needed - stored:
            raise ValueError(f"the model has weights of the shape {shape} that the file lacks")
        for shape in stored - needed:
            raise ValueError(f"the file has weights of the shape {shape} that the model lacks")


@contextmanager
def _as_mismatch(path: Path, position: Position | None) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, KeyError, zipfile.BadZipFile) as failure:
        message = f"{path.name} does not hold this model's weights: {first_sentence(failure)}"
        advice = "`specc diff` compares a spec with a run, and `specc import` shows the model in a file"
        raise error("weights-mismatch", message, position, advice) from failure


def _shapes_in(path: Path) -> Counter[tuple[int, ...]]:
    with ExitStack() as opened:
        source: Any = path
        if zipfile.is_zipfile(path):
            source = opened.enter_context(opened.enter_context(zipfile.ZipFile(path)).open(_ARCHIVED_WEIGHTS))
        file, names = opened.enter_context(h5py.File(source)), list[str]()
        file.visit(names.append)
        held = (file[name] for name in names if "layers/" in name and not _NOT_WEIGHTS.search(name))
        return Counter(item.shape for item in held if isinstance(item, h5py.Dataset))
