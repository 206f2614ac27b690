"""One kind with its arguments, as the Keras object that it names."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, update_wrapper
from typing import Any

import keras

from specc.catalogue import lookup
from specc.compiler.code import Code
from specc.diagnostics import Position, SpeccError, error, first_sentence
from specc.expr import Expression, evaluate
from specc.spec import Kind

_MODULES = {
    "layer": keras.layers,
    "optimizer": keras.optimizers,
    "schedule": keras.optimizers.schedules,
    "loss": keras.losses,
    "metric": keras.metrics,
    "callback": keras.callbacks,
    "initializer": keras.initializers,
    "regularizer": keras.regularizers,
    "constraint": keras.constraints,
}
# Keras calls a function of these families itself, later. Any other function makes the object.
_CALLED_BY_KERAS = ("loss", "metric", "initializer", "regularizer", "constraint", "activation")
_LISTS = ("vocabulary", "cells", "cell", "layers", "thresholds", "bin_boundaries", "idf_weights", "axis")


def instantiate(family: str, kind: Kind, code: Code, **defaults: Any) -> Any:
    """`defaults` go to a kind of Keras's that takes them, unless the spec says otherwise."""
    if kind.is_code:
        found = code.find(kind)
        with blaming(kind, code):
            if inspect.isclass(found) or family not in _CALLED_BY_KERAS:
                return found(**kind.arguments)
            return update_wrapper(partial(found, **kind.arguments), found) if kind.arguments else found
    if family == "layer" and not hasattr(keras.layers, kind.name) or kind.name == "Lambda":
        advice = "make it a layer of its own; `TimeDistributed` also takes a shared model that holds it"
        raise error("wrong-value", f"`{kind.name}` cannot stand inside another kind", kind.position, advice)
    arguments = {name: _argument(name, value, code) for name, value in kind.arguments.items()}
    with blaming(kind, code):
        return getattr(_MODULES[family], kind.name)(**defaults | arguments)


@contextmanager
def blaming(kind: Kind, code: Code) -> Iterator[None]:
    """Put what Keras or the user's Python raises at its line."""
    try:
        yield
    except SpeccError, MemoryError:
        raise
    except Exception as failure:
        message = f"`{kind.name}`: {first_sentence(failure)}"
        if line := code.line_of(failure):
            raise error("code-failed", message, line, "fix this line of the --code file") from failure
        advice = "check its arguments" + ("" if kind.is_code else "; keras.io describes each")
        raise error("wrong-value", message, _likely_place(kind, message), advice) from failure


def _likely_place(kind: Kind, message: str) -> Position:
    named = (name for name in kind.arguments if f"`{name}`" in message or f"{name}=" in message)
    return kind.at(next(named, ""))


def _argument(name: str, value: Any, code: Code) -> Any:
    if isinstance(value, Kind):
        return instantiate(_family_of(name, value), value, code)
    if isinstance(value, Expression):
        return _rate_schedule(value)
    if isinstance(value, list):
        items = [_argument(name, item, code) for item in value]
        return items if name in _LISTS else tuple(items)
    return value


def _family_of(argument: str, kind: Kind) -> str:
    suffix = argument.rpartition("_")[2]
    if suffix in ("initializer", "regularizer", "constraint", "activation"):
        return suffix
    return "schedule" if argument == "learning_rate" or lookup("schedule", kind.name) else "layer"


def _rate_schedule(expression: Expression) -> Callable[[int, float], float]:
    def schedule(epoch: int, lr: float) -> float:
        return float(evaluate(expression, {"epoch": epoch, "lr": float(lr)}, {}))

    return schedule
