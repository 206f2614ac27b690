"""Weights in Keras 2's HDF5 layout: a group for each layer, listed in the model's order."""

import itertools
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import h5py
import keras
import numpy as np
from keras.src.saving import saving_lib

from specc.compiler import assign_weights
from specc.diagnostics import Position, SpeccError, error
from specc.interop import hard_sigmoid
from specc.interop.building import Twin
from specc.interop.files import open_archive, open_hdf5, text_attribute
from specc.interop.graphs import Component, Graph, Layer
from specc.interop.weight_layouts import Origin, gate_factors, stored_count, upgrade
from specc.interop.wiring import layer_name

_ATTRIBUTE_BYTES = 64_000  # HDF5 limits an attribute to 64 KiB, so Keras spreads a long list over several
Stored = list[tuple[str, h5py.Dataset]]


def save_weights(twin: Twin, version: str, path: Path) -> None:
    ratio = 1 / hard_sigmoid.RATIO if version < "3" else 1
    with h5py.File(path, "w") as file:
        file.attrs.update(backend=np.bytes_("tensorflow"), keras_version=np.bytes_(version))
        _write_names(file, "layer_names", [layer.name for layer in twin.graph.layers])
        for layer in twin.graph.layers:
            group = file.create_group(layer.name)
            names: dict[str, None] = {}
            for part, index in _slots(layer, twin, Origin(2)):
                live = twin.layers[part]
                variable = live.weights[index]
                name = f"{part.name}/{variable.name}"
                name = f"{name}_{len(names)}:0" if f"{name}:0" in names else f"{name}:0"
                value = np.asarray(variable.numpy())
                group[name] = (value * gate_factors(live, ratio)[index]).astype(value.dtype)
                names[name] = None
            _write_names(group, "weight_names", list(names))


def has_layer_list(path: Path) -> bool:
    """Whether this is Keras 1's or 2's HDF5 layout, of weights alone or of a whole model."""
    if not h5py.is_hdf5(path):
        return False
    with open_hdf5(path) as file:
        return "model_weights" in file or bool(_read_names(file, "layer_names"))


def load_weights(twin: Twin, path: Path, version: int = 3) -> None:
    """From any file that Keras wrote. `version` is the model's, for the formats that do not state theirs."""
    if has_layer_list(path):
        with open_hdf5(path) as file:
            values = dict(_listed_values(twin, file.get("model_weights", file), path))
    else:
        _load_by_keras(twin, path)
        parts = _parts(twin.graph, twin) if version < 3 else ()
        values = {part: _regated(twin.layers[part], twin.layers[part].get_weights()) for part in parts}
    for part, arrays in values.items():  # only now that all of them fit
        assign_weights(twin.layers[part], arrays)


def _load_by_keras(twin: Twin, path: Path) -> None:
    """Keras 3's layout, in which a layer is known by its class and its place among those of that class."""
    if h5py.is_hdf5(path):
        suffix = ".weights.h5"
    else:
        suffix = ".keras"
        path.stat()
        with (
            open_archive(path) as archive,
            archive.open("model.weights.h5") as stream,
            open_hdf5(path, stream),
        ):
            pass
    if not path.name.endswith(suffix):
        raise _mismatch(
            f"Keras reads this layout only from a file whose name ends in `{suffix}`", path, "rename it"
        )
    try:
        keras.Model.load_weights(twin.model, path.resolve())
        if suffix == ".keras":
            _load_vocabularies(twin.model, path)
    except (ValueError, OSError, KeyError) as failure:
        raise _mismatch(" ".join(str(failure).split())[:400], path) from None


def _load_vocabularies(model: keras.Model, path: Path) -> None:
    """Keras reads those that a layer adapted only in `load_model`, which imports what the file names."""
    with open_archive(path) as archive:
        if any(name.endswith("/vocabulary.txt") for name in archive.namelist()):
            with closing(saving_lib.DiskIOStore("assets", archive, mode="r")) as assets:
                saving_lib._load_state(model, None, assets, inner_path="", visited_saveables=set())


def _listed_values(twin: Twin, root: h5py.Group, path: Path) -> Iterator[tuple[Layer, list[np.ndarray]]]:
    groups = {
        layer_name(name): [(weight, root[name][weight]) for weight in _read_names(root[name], "weight_names")]
        for name in _read_names(root, "layer_names")
    }
    groups = {name: stored for name, stored in groups.items() if stored}
    origin = _origin(root, groups)
    layers = [layer for layer in twin.graph.layers if _parts(layer, twin)]
    if len(layers) != len(groups):
        raise _mismatch(f"the model has {len(layers)} layers with weights, and the file {len(groups)}", path)
    # Names that Keras numbered by itself differ from one session to the next; then the order decides.
    by_name = {layer.name for layer in layers} == set(groups)
    for layer, place in zip(layers, groups, strict=True):
        stored = groups[layer.name if by_name else place]
        for part, datasets in _shared_out(layer, stored, twin, origin, path).items():
            yield part, _converted(twin.layers[part], datasets, origin, path)


def _origin(root: h5py.Group, groups: dict[str, Stored]) -> Origin:
    version = int(text_attribute(root.attrs.get("keras_version", "1")).lstrip("b'")[0])
    # Keras 1 did not record its backend, but only TensorFlow's names for weights end in `:0`.
    plain_names = not any(":" in name for stored in groups.values() for name, _ in stored)
    backend = text_attribute(root.attrs.get("backend", "theano" if version == 1 and plain_names else ""))
    return Origin(version, backend == "theano")


def _shared_out(
    layer: Layer, stored: Stored, twin: Twin, origin: Origin, path: Path
) -> dict[Layer, list[Any]]:
    """A nested model's weights are in one list: give each to its own layer."""
    parts = _parts(layer, twin)
    if len(parts) == 1:
        return {parts[0]: [dataset for _, dataset in stored]}
    slots = [part for part, _ in _slots(layer, twin, origin)]
    if len(slots) != len(stored):
        raise _mismatch(f"'{layer.name}' has {len(slots)} weights, and the file {len(stored)} for it", path)
    # The order depends on which layers were frozen at the time, so names come first where they all fit.
    by_name = {part.name: part for part in parts}
    owners = [_owner(name, by_name) for name, _ in stored]
    if sorted(map(id, owners)) != sorted(map(id, slots)):
        owners = list(slots)
    shared_out: dict[Any, list[Any]] = {}
    for owner, (_, dataset) in zip(owners, stored, strict=True):
        shared_out.setdefault(owner, []).append(dataset)
    return shared_out


def _owner(weight: str, parts: dict[str, Layer]) -> Layer | None:
    scopes = weight.split("/")[:-1]
    return next((parts[name] for name in (layer_name("/".join(scopes)), *scopes) if name in parts), None)


def _converted(live: Any, datasets: list[h5py.Dataset], origin: Origin, path: Path) -> list[np.ndarray]:
    wanted = [tuple(variable.shape) for variable in live.weights]
    arrays = [np.asarray(dataset) for dataset in datasets if dataset.dtype.kind in "fiub"]
    try:
        converted = upgrade(live, arrays, origin)
    except ValueError, IndexError:
        converted = []
    if [array.shape for array in converted] != wanted:
        found = [dataset.shape for dataset in datasets]
        raise _mismatch(f"layer '{live.name}' has weights of the shapes {wanted}, and the file {found}", path)
    return _regated(live, converted) if origin.version < 3 else converted


def _regated(live: Any, arrays: list[np.ndarray]) -> list[np.ndarray]:
    return [
        array * factor for array, factor in zip(arrays, gate_factors(live, hard_sigmoid.RATIO), strict=True)
    ]


def _within(layer: Layer) -> tuple[Layer, ...] | None:
    """The layers that hold the weights of a model or of TimeDistributed; None for one that holds its own."""
    if isinstance(layer, Graph):
        return layer.layers
    return (layer.arguments["layer"],) if layer.stock and layer.kind == "TimeDistributed" else None


def _parts(layer: Layer, twin: Twin) -> list[Layer]:
    """The layers within `layer` that hold weights."""
    inner = _within(layer)
    if inner is None:
        return [layer] if layer in twin.layers and twin.layers[layer].weights else []
    return list(dict.fromkeys(part for item in inner for part in _parts(item, twin)))


def _slots(layer: Layer, twin: Twin, origin: Origin) -> list[tuple[Layer, int]]:
    """Each weight's layer and place in it, in the file's order: what training changes, then the rest."""
    slots = [
        (part, i) for part in _parts(layer, twin) for i in range(stored_count(twin.layers[part], origin))
    ]
    if isinstance(layer, Component) and _within(layer) is None:
        return slots

    def fixed(slot: tuple[Layer, int]) -> bool:
        weights = twin.layers[slot[0]].weights
        return not (slot[0].trainable and weights[slot[1] % len(weights)].trainable)

    return sorted(slots, key=fixed)


def _read_names(group: h5py.Group, key: str) -> list[str]:
    pieces = itertools.takewhile(group.attrs.__contains__, (f"{key}{number}" for number in itertools.count()))
    keys = [key] if key in group.attrs else pieces
    return [text_attribute(name) for piece in keys for name in np.ravel(group.attrs[piece])]


def _write_names(group: h5py.Group, key: str, names: list[str]) -> None:
    array = np.array([name.encode() for name in names], dtype="S")
    if array.nbytes <= _ATTRIBUTE_BYTES:
        group.attrs[key] = array
        return
    step = _ATTRIBUTE_BYTES // array.itemsize
    for number, start in enumerate(range(0, len(names), step)):
        group.attrs[f"{key}{number}"] = array[start : start + step]


def _mismatch(
    reason: str, path: Path, advice: str = "give the weights that were saved from this model"
) -> SpeccError:
    return error("weights-mismatch", f"these weights do not fit: {reason}", Position(str(path)), advice)
