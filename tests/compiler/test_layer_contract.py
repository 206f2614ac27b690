"""Every layer in the catalogue builds from a spec, saves, and reloads with the same outputs."""

import json

import keras
import numpy as np
import pytest

from specc.catalogue import entries

REQUIRED = {
    "units": 3, "filters": 2, "kernel_size": 2, "pool_size": 2, "output_size": 2, "rate": 0.2, "stddev": 0.1,
    "activation": "relu", "height": 4, "width": 4, "factor": 0.5, "height_factor": 0.1, "width_factor": 0.1,
    "input_dim": 9, "output_dim": 3, "num_heads": 2, "key_dim": 2, "head_dim": 2, "num_query_heads": 2,
    "num_key_value_heads": 1, "num_bins": 5, "scale": 2.0, "n": 2, "axes": 1, "layer": {"Dense": 2},
}  # fmt: skip
IMAGE, STEPS, IDS, WORDS = (
    [8, 8, 3],
    [6, 4],
    {"shape": [4], "dtype": "int32"},
    {"shape": [1], "dtype": "string"},
)
CELL = {"GRUCell": 2}
SPECIAL = {
    "Bidirectional": ({"layer": {"GRU": 2}}, STEPS),
    "CategoryEncoding": ({"num_tokens": 9}, IDS),
    "Discretization": ({"bin_boundaries": [0.5]}, STEPS),
    "EinsumDense": ({"equation": "abc,cd->abd", "output_shape": [6, 2]}, STEPS),
    "Embedding": ({}, IDS),
    "GroupNormalization": ({"groups": 2}, STEPS),
    "HashedCrossing": ({}, {"shape": [1], "dtype": "int32"}),
    "Hashing": ({}, IDS),
    "IntegerLookup": ({"vocabulary": [1, 2]}, IDS),
    "Lambda": ({"expr": "x * 2"}, STEPS),
    "MelSpectrogram": ({"fft_length": 16, "sequence_stride": 8, "num_mel_bins": 4}, [64]),
    "Normalization": ({"mean": 1, "variance": 4}, STEPS),
    "Permute": ({"dims": [2, 1]}, STEPS),
    "Pipeline": ({"layers": [{"Rescaling": 2}]}, STEPS),
    "RNN": ({"cell": CELL}, STEPS),
    "RandomPosterization": ({"factor": 4}, IMAGE),
    "RepeatVector": ({}, [4]),
    "Reshape": ({"target_shape": [-1]}, STEPS),
    "ReversibleEmbedding": ({}, IDS),
    "STFTSpectrogram": ({"frame_length": 8, "window": None}, [32, 1]),
    "StringLookup": ({"vocabulary": ["a", "b"]}, WORDS),
    "TextVectorization": ({"vocabulary": ["a", "b"], "output_sequence_length": 2}, WORDS),
}
INSIDE_RNN = {"GRUCell": 2, "LSTMCell": 2, "SimpleRNNCell": 2, "StackedRNNCells": {"cells": [CELL, CELL]}}
PAIRS = (
    "Add",
    "Subtract",
    "Multiply",
    "Average",
    "Maximum",
    "Minimum",
    "Concatenate",
    "Dot",
    "HashedCrossing",
)


def spec_for(name):
    if name in INSIDE_RNN:
        return {"inputs": {"x": STEPS}, "layers": [{"RNN": {"cell": {name: INSIDE_RNN[name]}}}]}
    axes = next((count for count in (1, 2, 3) if f"{count}D" in name), None)
    sequence = name.endswith(("LSTM", "GRU", "RNN", "Attention")) or name == "TimeDistributed"
    shape = [3] * ("LSTM" in name) + [6] * axes + [2] if axes else STEPS if sequence else IMAGE
    given, shape = SPECIAL.get(name, ({}, shape))
    required = [key for key, argument in entries("layer")[name].arguments.items() if argument.required]
    layer = {name: {key: REQUIRED.get(key) for key in required} | given}
    if name in PAIRS:
        shape = [4] if name == "Dot" else shape
        return {"inputs": {"x": shape, "y": shape}, "layers": [layer | {"from": ["x", "y"]}]}
    return {"inputs": {"x": shape}, "layers": [layer]}


def example(tensor):
    if tensor.dtype == "string":
        return keras.ops.convert_to_tensor([["a"], ["b a"]])
    return (np.random.default_rng(0).random((2, *tensor.shape[1:])) * 8).astype(tensor.dtype)


@pytest.mark.parametrize("name", entries("layer"))
def test_it_builds_saves_and_reloads(name, network_of, tmp_path):
    text = json.dumps({"model": spec_for(name)})
    network = network_of(text)
    inputs = network.pack_inputs({key: example(tensor) for key, tensor in network.inputs.items()})
    network.model.save(tmp_path / "model.keras")
    reloaded = keras.saving.load_model(tmp_path / "model.keras", safe_mode=True)
    np.testing.assert_array_equal(reloaded(inputs, training=False), network.model(inputs, training=False))
    assert network_of(text, allocate=False).model.count_params() == network.model.count_params()
