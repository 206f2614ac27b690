"""Putting weights into a built network. A mismatch is an error, in either direction."""

import io
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
import keras
from keras.src.legacy.saving import legacy_h5_format

from specc.compiler.network import Network
from specc.diagnostics import Position, error, first_sentence

_ARCHIVED_WEIGHTS = "model.weights.h5"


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


def require_file(path: Path, position: Position | None) -> None:
    if not path.is_file():
        advice = "give a finished run, or a .keras or .h5 file, relative to the spec"
        raise error("missing-file", f"there are no weights at {path}", position, advice)


def read_weights(model: keras.Model, path: Path, position: Position | None) -> None:
    """Only arrays are read: the model that the file describes is never built."""
    require_file(path, position)
    try:
        if is_keras2_file(path):
            with h5py.File(path) as file:
                legacy_h5_format.load_weights_from_hdf5_group(file.get("model_weights", file), model)
            return
        if (stored := _count_arrays(path)) > len(model.weights):
            raise ValueError(f"the file has {stored} arrays, and the model {len(model.weights)}")
        model.load_weights(str(path))
    except (ValueError, OSError, KeyError, zipfile.BadZipFile) as failure:
        message = f"{path.name} does not hold this model's weights: {first_sentence(failure)}"
        advice = "`specc diff` compares a spec with a run, and `specc import` shows the model in a file"
        raise error("weights-mismatch", message, position, advice) from failure


def _count_arrays(path: Path) -> int:
    """Keras loads what the model asks for, and says nothing of the rest."""
    source: Any = path
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            source = io.BytesIO(archive.read(_ARCHIVED_WEIGHTS))
    names: list[str] = []
    with h5py.File(source) as file:
        file.visit(names.append)
        weights = [name for name in names if "layers/" in name and "optimizer" not in name]
        return sum(isinstance(file[name], h5py.Dataset) and "seed_gen" not in name for name in weights)
