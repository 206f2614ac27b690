"""Compile a YAML or JSON spec to a Keras model, check it, train it and export it."""

import os
from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Both are read once, when TensorFlow and Keras are first imported.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("KERAS_BACKEND", "tensorflow")

# Each name is imported on first use, so that `import specc` does not pay for TensorFlow.
_HOMES = {
    "SpeccError": "specc.diagnostics",
    "load": "specc.spec",
    "build": "specc.pipeline.building",
    "train": "specc.pipeline.training",
    "model_from_yaml": "specc.interop",
    "model_to_yaml": "specc.interop",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'specc' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
