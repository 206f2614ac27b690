"""Keras's own files in and out: YAML, JSON, HDF5 and `.keras`; specs made from them; formats for serving."""

import specc.compiler  # noqa: F401  (first, because it imports TensorFlow quietly)
from specc.interop.models import load_hdf5_weights, model_from_yaml, model_to_yaml, save_keras

__all__ = ["load_hdf5_weights", "model_from_yaml", "model_to_yaml", "save_keras"]
