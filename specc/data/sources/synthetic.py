"""The `synthetic` source: fields made by expressions, from the spec's seed."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from specc.compiler import apply_expression
from specc.data.fields import Needs, Source
from specc.data.sources.arrays import source_of
from specc.diagnostics import Position, error
from specc.spec import Kind

MOST_ROWS = 10_000_000
MOST_VALUES = 50_000_000
_TRIAL_ROWS = (2, 3)


def read_synthetic(kind: Kind, needs: Needs, random: np.random.Generator) -> Source:
    rows = kind.arguments["rows"]
    chosen = needs.select(kind.arguments["fields"], "the source")
    if rows > MOST_ROWS:
        message = f"{rows:,} synthetic rows are past the limit of {MOST_ROWS:,}"
        raise error("too-large", message, kind.at("rows"), "lower `rows`, or read the data from a file")
    if (values := rows * sum(map(math.prod, shapes_of(kind).values()))) > MOST_VALUES:
        raise _too_many(values, kind.at("rows"))
    fields = _evaluate(kind, rows, random)
    stores = {field: fields[name] for name, (field, _) in chosen.items()}
    return source_of(stores, dict.fromkeys(stores, kind.at("fields")), kind.position)


def shapes_of(kind: Kind) -> dict[str, tuple[int, ...]]:
    """Each field's shape, from two tiny trials: one that grows with the rows is a broadcast by mistake."""
    few, more = (_evaluate(kind, rows, np.random.default_rng(0)) for rows in _TRIAL_ROWS)
    for name in few:
        if few[name].shape[1:] != more[name].shape[1:] or (len(few[name]), len(more[name])) != _TRIAL_ROWS:
            message = f"field '{name}' has the shape {list(more[name].shape)} for {_TRIAL_ROWS[1]} rows"
            help = "only the first axis counts the rows: `x[:, 0]` or `sum(x, axis=1)` is one number a row"
            raise error("data-shape", message, kind.at("fields"), help)
    return {name: values.shape[1:] for name, values in few.items()}


def _too_many(values: int, position: Position) -> Exception:
    message = f"{values:,} synthetic values are past the limit of {MOST_VALUES:,}"
    return error("too-large", message, position, "lower `rows` or the shapes, or read the data from a file")


def _evaluate(kind: Kind, rows: int, random: np.random.Generator) -> dict[str, np.ndarray]:
    fields: dict[str, np.ndarray] = {}
    functions = _functions(rows, random, kind)
    for name, expression in kind.arguments["fields"].items():
        constant = isinstance(expression, int | float)
        values = np.asarray(expression if constant else apply_expression(expression, dict(fields), functions))
        fields[name] = values if values.ndim else np.full(rows, values)
    return fields


def _functions(rows: int, random: np.random.Generator, kind: Kind) -> Mapping[str, Callable[..., Any]]:
    def size(shape: Any, like: Any) -> tuple[int, ...]:
        whole = tuple(like.shape) if like is not None else (rows, *np.atleast_1d(shape).astype(int).tolist())
        if (values := kind.arguments["rows"] * math.prod(whole[1:])) > MOST_VALUES:
            raise _too_many(values, kind.at("rows"))
        return whole

    def normal(mean: Any = 0.0, stddev: Any = 1.0, shape: Any = (), like: Any = None) -> Any:
        return mean + stddev * random.standard_normal(size(shape, like), np.float32)

    def uniform(low: Any = 0.0, high: Any = 1.0, shape: Any = (), like: Any = None) -> Any:
        return low + (high - low) * random.random(size(shape, like), np.float32)

    def integers(low: int, high: int | None = None, shape: Any = (), like: Any = None) -> Any:
        return random.integers(low, high, size(shape, like), np.int32)

    def linspace(start: float, stop: float) -> Any:
        return np.linspace(start, stop, rows, dtype=np.float32)

    def arange() -> Any:
        return np.arange(rows, dtype=np.float32)

    return {function.__name__: function for function in (normal, uniform, integers, linspace, arange)}
