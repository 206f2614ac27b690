"""Padding never changes an answer, wherever Keras alone would lose the mask."""

import keras
import numpy as np
import pytest

SEQUENCE = "{units: 3, return_sequences: true}"
ATTEND = "{MultiHeadAttention: {num_heads: 1, key_dim: 2}, name: a}, {Add: {}, from: [e, a]}"
POSITIONS = (
    "{Lambda: 'cumsum(ones_like(ids), axis=1)'}, {Embedding: {input_dim: 6, output_dim: 3}, name: places}"
)
MODELS = {
    "stacked": f"{{LSTM: {SEQUENCE}}}, {{GRU: 2}}",
    "pooled": f"{{Bidirectional: {{layer: {{GRU: {SEQUENCE}}}}}}}, GlobalAveragePooling1D",
    "distributed": "{TimeDistributed: {layer: {Dense: 2}}}, {SimpleRNN: 2}",
    "initial state": "{GRU: 3, name: s}, {GRU: 3, from: {sequences: e, initial_state: s}}",
    "residual attention": f"{ATTEND}, GlobalAveragePooling1D",
    "attention after a Lambda": f"{{Lambda: x + 1, name: p}}, {ATTEND.replace('[e,', '[p,')}, {{LSTM: 2}}",
    "shared": "reader",
    "positions": f"{POSITIONS}, {{Add: {{}}, from: [e, places]}}, GlobalAveragePooling1D",
    "joined": f"{POSITIONS}, {{Concatenate: {{}}, from: [places, e]}}, {{GRU: 2}}",
}


@pytest.mark.parametrize("name", MODELS)
def test_padding_changes_nothing(network_of, tmp_path, name):
    network_of(f"""
        shared: {{reader: {{layers: [{{Dense: 2}}, {{LSTM: 2}}]}}}}
        model:
          inputs: {{ids: {{shape: [null], dtype: int32}}}}
          layers: [{{Embedding: {{input_dim: 5, output_dim: 3, mask_zero: true}}, name: e}}, {MODELS[name]}]
        """).model.save(tmp_path / "model.keras")
    model = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(model(np.array([[1, 2, 0, 0, 0]])), model(np.array([[1, 2]])), atol=1e-6)
