"""What `tf.keras.models.model_from_yaml` and `Model.to_yaml` did, without running anything from the text."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras

from specc.interop import weights
from specc.interop.building import Twin, build, trace
from specc.interop.documents import dump_yaml, parse
from specc.interop.files import located
from specc.interop.reading import read
from specc.interop.writing import describe

_SOURCE = "<yaml_string>"


def model_to_yaml(model: keras.Model) -> str:
    """The architecture as tag-free YAML. Warns where it has to be in Keras 3's layout."""
    description = describe(model)
    if description.reason:
        warnings.warn(f"the YAML is in Keras 3's layout: {description.reason}", stacklevel=2)
    return dump_yaml(description.document)


def model_from_yaml(yaml_string: Any, custom_objects: Mapping[str, Any] | None = None) -> keras.Model:
    """An uncompiled model from the YAML or JSON of Keras 1, 2 or 3, given as text, bytes or an open file.

    `custom_objects` supplies classes and functions by name, and a bytecode Lambda's function by its layer's
    name. The result's `load_weights` also converts the layouts of Keras 1, Theano and cuDNN.
    """
    text = yaml_string.read() if hasattr(yaml_string, "read") else yaml_string
    with located(_SOURCE):
        reading = read(parse(text.decode() if isinstance(text, bytes) else text, _SOURCE))
        twin = build(reading.graph, custom_objects)
    for note in reading.notes:
        warnings.warn(note.message, stacklevel=2)
    twin.model.load_weights = _loader(twin, reading.version)
    return twin.model


def load_hdf5_weights(model: keras.Model, path: Path) -> None:
    """Load a Keras 1 or 2 `.h5` file, of weights or of a whole model, into any Functional model."""
    weights.load_weights(trace(model), path)


def save_keras(model: keras.Model, path: Path) -> None:
    """Uncompiled: a loss or an optimizer from a spec would keep plain Keras from opening the file."""
    compiled, model.compiled = model.compiled, False
    try:
        model.save(path)
    finally:
        model.compiled = compiled


def _loader(twin: Twin, version: int) -> Any:
    def load_weights(filepath: str | os.PathLike[str], skip_mismatch: bool = False, **options: Any) -> None:
        model = twin.model
        if skip_mismatch or any(options.values()) or not model.built:
            keras.Model.load_weights(model, filepath, skip_mismatch, **options)
        else:
            known = set(map(id, twin.layers.values()))
            held = [layer for layer in model.layers if not isinstance(layer, keras.layers.InputLayer)]
            unchanged = len(held) == len(twin.graph.layers) and all(id(layer) in known for layer in held)
            weights.load_weights(twin if unchanged else trace(model), Path(filepath), version)

    return load_weights
