"""The files that Keras downloads once and keeps: its data sets, and the names of ImageNet's classes."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import keras
from keras.src.applications.imagenet_utils import CLASS_INDEX_PATH
from keras.src.backend.config import keras_home

from specc.diagnostics import Diagnostic, announce, first_sentence


def cached(fname: str, cache_subdir: str = "datasets") -> Path:
    return Path(keras_home(), cache_subdir, fname).expanduser()


def fetched(fname: str, cache_subdir: str = "datasets", **how: Any) -> str:
    """`keras.utils.get_file`, which by itself would delete a kept file that it cannot download again."""
    if (path := cached(fname, cache_subdir)).exists():
        return str(path)
    with redirect_stdout(sys.stderr):
        return keras.utils.get_file(fname, cache_subdir=cache_subdir, **how)


def imagenet_classes() -> list[str]:
    """Empty, after a warning, if they cannot be had."""
    file = "imagenet_class_index.json"
    try:
        index = json.loads(Path(fetched(file, "models", origin=CLASS_INDEX_PATH)).read_bytes())
        return [index[str(number)][1] for number in range(1000)]
    except Exception as failure:  # Keras raises a bare Exception for a failed download
        message = f"ImageNet's classes go by number, as their names are not here: {first_sentence(failure)}"
        help = f"save {CLASS_INDEX_PATH} as {cached(file, 'models')}"
        announce([Diagnostic("download", message, None, help, "warning")])
        return []
