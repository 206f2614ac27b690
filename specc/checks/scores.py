"""A trial of each loss and metric on two rows, for what would otherwise fail in the first step."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import keras
import numpy as np

from specc.compiler import Code, Network
from specc.compiler.kinds import blaming
from specc.compiler.objectives import loss_of, metric_of, score_function
from specc.diagnostics import Diagnostic, SpeccError, error
from specc.spec import Kind, Shape, Spec

if TYPE_CHECKING:
    from specc.data import Dataset

_LARGEST_TRIAL = 1_000_000
_FREE_SIZE = 4
# The rules about activations and data have settled these, and a trial would only cost time.
_SETTLED = ("minimize", "accuracy", "Sparse", "Categorical", "Binary", "MeanSquared", "MeanAbsolute")


def check(spec: Spec, network: Network, code: Code, dataset: Dataset | None) -> Iterator[Diagnostic]:
    targets = (
        {each.feed.port: each.shape for each in dataset.channels if each.feed.is_target} if dataset else {}
    )
    for name, objective in spec.objectives.items():
        output = network.outputs[name]
        shape = tuple(output.shape[1:])
        guesses = [shape, (1,), shape[:-1] or (1,)] if objective.needs_target else [()]
        scores = [objective.loss] if objective.loss else []
        for kind in (*scores, *objective.metrics):
            if kind.name.startswith(_SETTLED) and kind.arguments.keys() <= {"name", "from_logits"}:
                continue
            failures = [
                _trial(kind, objective.loss, output, target, code)
                for target in ([targets[name]] if name in targets else guesses)
            ]
            yield from failures[0] if all(failures) else ()


def _trial(kind: Kind, loss: Kind | None, output: Any, target: Shape, code: Code) -> tuple[Diagnostic, ...]:
    try:
        if kind.name == "Lambda":
            _try_expression(kind, output, target)
            return ()
        score = loss_of(kind, code) if kind is loss else metric_of(kind, loss, output, code)
        known = (*target, *[_FREE_SIZE] * len(output.shape))
        shape = [size or known[axis] or _FREE_SIZE for axis, size in enumerate(output.shape[1:])]
        if math.prod(shape) <= _LARGEST_TRIAL:
            y_true = np.ones((2, *(size or _FREE_SIZE for size in target)), "float32")
            with blaming(kind, code):
                score(keras.ops.zeros_like(y_true), keras.ops.full((2, *shape), 0.5))
    except SpeccError as failure:
        return failure.diagnostics
    return ()


def _try_expression(kind: Kind, output: Any, target: Shape) -> None:
    y_true, y_pred = (keras.Input(shape) for shape in (target, output.shape[1:]))
    result = score_function(kind)(y_true, y_pred)
    if not isinstance(result, keras.KerasTensor):
        raise error(
            "expression", "this expression gives a constant", kind.at("expr"), "make it read `y_pred`"
        )
    if tuple(result.shape).count(None) > tuple(y_pred.shape).count(None):
        message = f"this gives the shape {tuple(result.shape)}: each row is compared with every other"
        advice = f"`y_true` is {tuple(y_true.shape)}; keep both alike with `keepdims=true` or `x[:, :1]`"
        raise error("broadcast", message, kind.at("expr"), advice)
