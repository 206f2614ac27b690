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
from keras.src.saving import saving_lib

from specc.compiler.freezing import named_layers
from specc.compiler.network import Network
from specc.compiler.parts import layers_by_path
from specc.diagnostics import Collector, Position, error, first_sentence
from specc.runs import Run
from specc.spec import Reference

_ARCHIVED_WEIGHTS = "model.weights.h5"
_NOT_WEIGHTS = re.compile("optimizer|seed_gen|_compile_metrics|_loss_tracker")


def load_pretrained(network: Network) -> None:
    for load in network.pretrained:
        load()


def load_weights(
    network: Network, path: Path, position: Position | None = None, fresh: Sequence[Reference] = ()
) -> None:
    """`path` is a run folder, a `.keras` archive or an HDF5 file. Layers in `fresh` are left alone."""
    read_weights(network.model, _file_of(path), position, _layers(network, fresh))


def check_weights(network: Network, path: Path, position: Position, fresh: Sequence[Reference]) -> None:
    """Whether `load_weights` would work, for a network whose weights need not be allocated."""
    _check_file(network.model, _file_of(path), position, _layers(network, fresh))


def _file_of(path: Path) -> Path:
    return Run(path).model if path.is_dir() else path


def _layers(network: Network, references: Sequence[Reference]) -> list[keras.Layer]:
    paths, problems = layers_by_path(network) if references else {}, Collector()
    layers = [layer for reference in references for layer in named_layers(reference, paths, problems)]
    problems.raise_if_failed()
    return [inner for layer in layers for inner in layer._flatten_layers()]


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


def read_weights(
    model: keras.Model, path: Path, position: Position | None, fresh: Sequence[keras.Layer] = ()
) -> None:
    """Only arrays are read: the model that the file describes is never built."""
    _check_file(model, path, position, fresh)
    with _as_mismatch(path, position):
        if is_keras2_file(path):
            with h5py.File(path) as file:
                legacy_h5_format.load_weights_from_hdf5_group(file.get("model_weights", file), model)
        else:
            saving_lib.load_weights_only(model, str(path), objects_to_skip=fresh)


def _check_file(
    model: keras.Model, path: Path, position: Position | None, fresh: Sequence[keras.Layer]
) -> None:
    """Compare the shapes, for Keras loads what the model asks for and says nothing of the rest."""
    if not path.is_file():
        advice = "give a finished run, or a .keras or .h5 file, relative to the spec"
        raise error("missing-file", f"there are no weights at {path}", position, advice)
    with _as_mismatch(path, position):
        if is_keras2_file(path):  # whose arrays may be laid out in other shapes
            if fresh:
                advice = "`specc import MODEL --weights FILE -o SPEC` writes them in Keras 3's"
                raise error(
                    "weights-mismatch", "`except` cannot be used on Keras 2's layout", position, advice
                )
            return
        if not path.name.endswith((".keras", "weights.h5")):
            raise ValueError("Keras reads its own layout only from a name that ends in .keras or weights.h5")
        # Layer by layer, because a wrapper may save the kernel of its layer once more.
        loading = (layer for layer in model._flatten_layers() if layer not in fresh)
        own = (layer._trainable_variables + layer._non_trainable_variables for layer in loading)
        stored, needed = _shapes_in(path), Counter(tuple(each.shape) for weights in own for each in weights)
        for shape in needed - stored:
            raise ValueError(f"the model has weights of the shape {shape} that the file lacks")
        for shape in () if fresh else stored - needed:
            raise ValueError(f"the file has weights of the shape {shape} that the model lacks")


@contextmanager
def _as_mismatch(path: Path, position: Position | None) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, KeyError, zipfile.BadZipFile) as failure:
        message = f"{path.name} does not hold this model's weights: {first_sentence(failure)}"
        advice = "`specc diff` compares with a run; `weights: {path: ..., except: [head]}` leaves layers out"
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
