"""Model files on disk (YAML, JSON, HDF5 and `.keras`), opened as untrusted data."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py

from specc.diagnostics import Position, SpeccError, error
from specc.interop.documents import MOST_BYTES, parse, too_large

MOST_EXPANSION = 100  # trained weights hardly compress at all
_FREE_BYTES = 64 * 2**20  # below this, any expansion is harmless


@dataclass(frozen=True)
class ModelFile:
    document: Any
    training: Any = None  # the loss, metrics and optimizer, as Keras stored them
    has_weights: bool = False


def open_model_file(path: Path) -> ModelFile:
    """Known by its content: TensorFlow once wrote HDF5 under the name `.keras`."""
    if path.is_dir():
        advice = 'give a YAML, JSON, .h5 or .keras file; Keras writes one with `model.save("model.h5")`'
        raise error("model-file", "this is a folder, not a model file", Position(str(path)), advice)
    if h5py.is_hdf5(path):
        return _from_hdf5(path)
    with path.open("rb") as stream:
        start = stream.read(MOST_BYTES + 1)
    if start.startswith(b"PK\x03\x04"):
        with open_archive(path) as archive:
            with archive.open("config.json") as stream:
                document = _parse_bytes(stream.read(MOST_BYTES + 1), path)
            return ModelFile(document, _training_in(document), "model.weights.h5" in archive.namelist())
    document = _parse_bytes(start, path)
    return ModelFile(document, _training_in(document))


@contextmanager
def located(file: Path | str) -> Iterator[None]:
    """Say which file a failure is about, where it does not say so itself."""
    try:
        yield
    except SpeccError as failure:
        place = Position(str(file))
        raise SpeccError(replace(d, position=d.position or place) for d in failure.diagnostics) from None


@contextmanager
def open_hdf5(path: Path, source: Any = None) -> Iterator[h5py.File]:
    """`path`, or the stream `source` within it, once it is known to hold nothing but its own data."""
    size = path.stat().st_size
    try:
        with h5py.File(source or path, "r") as file:
            if name := file.visititems_links(_unless_hard_link):
                raise _points_outside(name, path)
            datasets: list[h5py.Dataset] = []
            file.visititems(lambda _, item: datasets.append(item) if isinstance(item, h5py.Dataset) else None)
            for dataset in datasets:
                if dataset.external or dataset.is_virtual:
                    raise _points_outside(dataset.name, path)
            _check_expansion(sum(dataset.nbytes for dataset in datasets), size, path)
            yield file
    except (OSError, KeyError, RuntimeError, UnicodeError) as failure:
        raise _damaged("HDF5 file", failure, path) from None


@contextmanager
def open_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_expansion(sum(item.file_size for item in archive.infolist()), path.stat().st_size, path)
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError) as failure:
        raise _damaged(".keras archive", failure, path) from None


def text_attribute(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def _from_hdf5(path: Path) -> ModelFile:
    with open_hdf5(path) as file:
        if "model_config" not in file.attrs:
            advice = f"give the model's YAML or JSON file, and add `--weights {path}`"
            raise error("model-file", "this file holds weights, but no model", Position(str(path)), advice)
        document, training = (
            parse(text_attribute(file.attrs[key]), str(path)) if key in file.attrs else None
            for key in ("model_config", "training_config")
        )
        if isinstance(document, dict) and "keras_version" in file.attrs:
            document["keras_version"] = text_attribute(file.attrs["keras_version"])
        return ModelFile(document, training, "model_weights" in file)


def _parse_bytes(data: bytes, path: Path) -> Any:
    if len(data) > MOST_BYTES:
        raise too_large(f"{MOST_BYTES >> 20} MiB of text", str(path))
    try:
        return parse(data.decode(), str(path))
    except UnicodeDecodeError:
        advice = "give a Keras model as UTF-8 YAML or JSON, or as a .h5 or .keras file"
        raise error("model-file", "this file is not UTF-8 text", Position(str(path)), advice) from None


def _training_in(document: Any) -> Any:
    if not isinstance(document, dict):
        return None
    return document if "loss" in document else document.get("compile_config")  # early Keras 1; Keras 3


def _unless_hard_link(name: str, link: Any) -> str | None:
    return None if isinstance(link, h5py.HardLink) else name


def _check_expansion(unpacked: int, packed: int, path: Path) -> None:
    if unpacked > max(_FREE_BYTES, MOST_EXPANSION * packed):
        raise too_large(f"{MOST_EXPANSION} times its own size, once unpacked", str(path))


def _points_outside(name: str, path: Path) -> SpeccError:
    message = f"'{name}' in this file is a link to other data, which specc does not follow"
    return error("model-link", message, Position(str(path)), "Keras writes no links: save the file again")


def _damaged(what: str, failure: Exception, path: Path) -> SpeccError:
    advice = "if the file was cut short, copy or save it again"
    return error("model-file", f"this is not a whole {what}: {failure}", Position(str(path)), advice)
