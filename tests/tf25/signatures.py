"""Run by TensorFlow 2.5's Python: prints `specc/interop/keras2.json`."""

import inspect
import json

import tensorflow as tf


def names(function):
    parameters = list(inspect.signature(function).parameters.values())[1:]
    return [p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]


def classes(*modules):
    found = {
        item.__name__: item for module in modules for item in vars(module).values() if inspect.isclass(item)
    }
    return {
        name: {
            "arguments": names(cls.__init__),
            **({"call": names(cls.call)} if hasattr(cls, "call") else {}),
        }
        for name, cls in sorted(found.items())
    }


keras = tf.keras
layers = classes(keras.layers, keras.layers.experimental, keras.layers.experimental.preprocessing)
for name in ("Attention", "AdditiveAttention"):
    layers[name]["arguments"].append("dropout")  # their parent takes it
# Their vocabularies and defaults changed after 2.5, so the same config would give other results.
for name in ("CategoryEncoding", "Discretization", "IntegerLookup", "StringLookup", "TextVectorization"):
    del layers[name]
del layers["Hashing"]  # it takes fewer types
del layers["RandomCrop"]  # it crops at inference too
families = {
    "layer": layers,
    "initializer": classes(keras.initializers),
    "regularizer": classes(keras.regularizers),
    "constraint": classes(keras.constraints),
}
blocks = [
    f' "{family}": {{\n' + ",\n".join(f'  "{name}": {json.dumps(found[name])}' for name in found) + "\n }"
    for family, found in families.items()
]
activations = [
    name
    for name in dir(keras.activations)
    if name[0] != "_" and name not in ("get", "serialize", "deserialize")
]
print("{\n" + ",\n".join([f' "activations": {json.dumps(activations)}', *blocks]) + "\n}")
