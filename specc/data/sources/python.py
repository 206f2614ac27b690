"""Sources that Python provides: Keras's data sets, and a function in a `--code` file."""

from collections.abc import Iterator, Mapping
from typing import Any
from unittest.mock import patch

import keras
import numpy as np
import tensorflow as tf

from specc.compiler import Code
from specc.data.fields import Needs, Source
from specc.data.keras_cache import cached, fetched
from specc.data.sources.arrays import plain, source_of
from specc.data.storage import Spool, Store
from specc.diagnostics import SpeccError, error
from specc.spec import Kind

_ROWS_AT_ONCE = 64
_BATCHING = ("_BatchDataset", "_ParallelBatchDataset", "_PaddedBatchDataset", "_RebatchDataset")


def read_keras(kind: Kind, needs: Needs, fetch: bool) -> tuple[Source, Source]:
    """The training and the test rows."""
    name = kind.arguments["name"]
    options = {key: value for key, value in kind.arguments.items() if key != "name"}
    chosen = needs.select(["x", "y"], f"Keras's {name}")

    def get_file(fname: str, cache_subdir: str = "datasets", **how: Any) -> str:
        if not fetch and not cached(fname, cache_subdir).exists():
            message = f"Keras's {name} is not on this machine yet, and checking a spec downloads nothing"
            raise error("data-not-fetched", message, kind.position, "`specc train` downloads it")
        return fetched(fname, cache_subdir, **how)

    try:
        # Keras has no offline mode; this is the one call through which it downloads.
        with patch(f"keras.src.datasets.{name}.get_file", get_file):
            halves = getattr(keras.datasets, name).load_data(**options)
    except SpeccError:
        raise
    except TypeError as failure:
        raise error("unused-option", f"{name}: {failure}", kind.position, "remove that option") from None
    except Exception as failure:  # Keras raises a bare Exception for a failed download
        help = f"check the network and the files in {cached('')}, which may be copied from another machine"
        raise error("download", f"Keras could not load {name}: {failure}", kind.position, help) from None

    def source(half: tuple[Any, Any]) -> Source:
        arrays = dict(zip("xy", half, strict=True))
        stores = {field: plain(np.asarray(arrays[key])) for key, (field, _) in chosen.items()}
        return source_of(stores, dict.fromkeys(stores, kind.position), kind.position)

    return source(halves[0]), source(halves[1])


def read_code(kind: Kind, needs: Needs, code: Code, seed: int) -> Source:
    """A stream is read once and kept, so that it can be split, shuffled and resumed like a file."""
    function = code.find(kind)
    keras.utils.set_random_seed(seed)
    try:
        stores = _gather(_batches(function(**kind.arguments)), needs, kind.name)
    except SpeccError, OSError:
        raise
    except Exception as failure:
        message = f"{kind.name} gave no data: {type(failure).__name__}: {failure}"
        help = "return a dict of arrays, an (x, y) pair, a finite tf.data.Dataset or a keras.utils.PyDataset"
        raise error("code-failed", message, kind.position, help) from failure
    return source_of(stores, dict.fromkeys(stores, kind.position), kind.position)


def _batches(data: Any) -> Iterator[Any]:
    if isinstance(data, tf.data.Dataset):
        if data.cardinality() == tf.data.INFINITE_CARDINALITY:
            raise ValueError("the dataset never ends; leave out `repeat()`")
        yield from (data if _is_batched(data) else data.batch(_ROWS_AT_ONCE)).as_numpy_iterator()
    elif isinstance(data, keras.utils.PyDataset):
        if data.num_batches is None:
            raise ValueError("the PyDataset never ends; give it a `__len__`")
        yield from (data[index] for index in range(data.num_batches))
    else:
        yield data


def _is_batched(data: Any) -> bool:
    if type(data).__name__ in (*_BATCHING, "_UnbatchDataset"):
        return type(data).__name__ in _BATCHING
    specs = tf.nest.flatten(data.element_spec)
    return all(spec.shape.rank and spec.shape[0] is None for spec in specs) or any(
        map(_is_batched, data._inputs())
    )


def _fields(batch: Any) -> dict[str, Any]:
    parts = batch if isinstance(batch, tuple | list) else (batch,)
    fields: dict[str, Any] = {}
    for name, part in zip(("x", "y", "weight")[: len(parts)], parts, strict=True):
        if isinstance(part, tuple):
            part = {f"{name}{index + 1}": array for index, array in enumerate(part)}
        fields |= part if isinstance(part, Mapping) else {name: part}
    return fields


def _gather(batches: Iterator[Any], needs: Needs, called: str) -> dict[str, Store]:
    spools: dict[str, Spool] = {}
    texts: dict[str, list[np.ndarray]] = {}
    chosen = None
    for fields in map(_fields, batches):
        chosen = chosen or needs.select(fields, called)
        for name, (field, _) in chosen.items():
            values = plain(np.asarray(fields[name]))
            if values.dtype == object:
                texts.setdefault(field, []).append(values)
                continue
            spool = spools.setdefault(field, Spool(values.dtype, values.shape[1:]))
            if values.shape[1:] != spool.row_shape:
                raise ValueError(f"'{name}' changes shape from {spool.row_shape} to {values.shape[1:]}")
            spool.append(values)
    finished = {field: spool.finish() for field, spool in spools.items()}
    return finished | {field: np.concatenate(pieces) for field, pieces in texts.items()}
