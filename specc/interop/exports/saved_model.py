"""A SavedModel for TensorFlow Serving: raw fields in, answers in the data's own terms out."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import keras
import tensorflow as tf

from specc.compiler import Network
from specc.interop.exports.probes import Probe, answers, converting, plain_names

if TYPE_CHECKING:
    from specc.data import Codec

Endpoint = tuple[Callable[[dict[str, Any]], dict[str, Any]], Mapping[str, tf.TensorSpec]]


def write_saved_model(network: Network, codec: Codec, path: Path) -> None:
    fields, with_bytes = codec.signature(), codec.signature(image_bytes=True)
    names = plain_names(fields)

    def serve(raw: dict[str, Any]) -> dict[str, Any]:
        encoded = codec.encode({field: raw[name] for field, name in names.items()})
        columns = codec.decode(answers(network, (encoded[name] for name in network.inputs)))
        return {name: columns[column] for column, name in plain_names(columns).items()}

    def endpoint(specs: Mapping[str, tf.TensorSpec]) -> Endpoint:
        return serve, {names[f]: tf.TensorSpec(spec.shape, spec.dtype, names[f]) for f, spec in specs.items()}

    endpoints = {"serve": endpoint(fields)}
    if with_bytes != fields:
        endpoints["serve_bytes"] = endpoint(with_bytes)
    rows = codec.example(network.model.inputs[0].shape[0] or 2)
    example = {names[field]: tf.constant(value, fields[field].dtype) for field, value in rows.items()}
    expected = Probe([], network.model, lambda: serve(example))
    with converting("a SavedModel"):
        codec.encode({field: example[name] for field, name in names.items()})  # builds its layers
        save_endpoints(network.model, endpoints, path, codec.resources)
        loaded = tf.saved_model.load(str(path))
        expected.check(loaded.signatures["serving_default"](**example), "SavedModel")


def save_endpoints(
    model: keras.Model, endpoints: Mapping[str, Endpoint], path: Path, resources: Any = ()
) -> None:
    """The first endpoint is also the default signature."""
    archive = keras.export.ExportArchive()
    for resource in (model, *resources):
        archive.track(resource)
    for name, (function, specs) in endpoints.items():
        archive.add_endpoint(name, function, input_signature=[dict(specs)])
    archive.write_out(str(path), verbose=False)
