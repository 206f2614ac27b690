"""Keras's own formats: `.keras`, and YAML or JSON with the weights in HDF5."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras

from specc.interop.building import build
from specc.interop.documents import dump_yaml, parse
from specc.interop.exports.probes import converting, probe, run
from specc.interop.models import save_keras
from specc.interop.reading import read
from specc.interop.weights import load_weights, save_weights
from specc.interop.writing import describe

_MODULE = "keras.src.models.functional"


def write_keras(model: keras.Model, path: Path, custom_objects: Mapping[str, Any]) -> None:
    expected = probe(model)
    with converting("a .keras file"):
        save_keras(model, path)
        loaded = keras.saving.load_model(path, dict(custom_objects))
        expected.check(run(loaded, expected.inputs), ".keras")


def write_text(
    model: keras.Model, path: Path, weights: Path, custom_objects: Mapping[str, Any], as_json: bool = False
) -> str | None:
    """Returns the reason, if the layout had to be Keras 3's."""
    description = describe(model)
    document = description.document
    # Keras 3's `model_from_json` looks for `module`, and Keras 2's passes over it.
    text = json.dumps({"module": _MODULE} | document, indent=1) + "\n" if as_json else dump_yaml(document)
    path.write_text(text, encoding="utf-8")
    save_weights(description.twin, document["keras_version"], weights)

    loaded = build(read(parse(path.read_text(encoding="utf-8"), path.name)).graph, custom_objects)
    load_weights(loaded, weights)
    expected = probe(model)
    expected.check(run(loaded.model, expected.inputs), "JSON" if as_json else "YAML")
    return description.reason
