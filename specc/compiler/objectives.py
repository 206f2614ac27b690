"""Losses, metrics and the optimizer, bound to a network's outputs by name."""

from dataclasses import replace
from typing import Any

import keras

from specc.compiler.activations import final_activation
from specc.compiler.code import Code
from specc.compiler.expressions import apply_expression
from specc.compiler.kinds import blaming, instantiate
from specc.compiler.monitors import metric_name
from specc.compiler.network import Network, aligned, by_keras_name
from specc.expr import Function
from specc.spec import Kind, Spec


def compile_network(network: Network, spec: Spec, code: Code, optimizer: Kind | None = None) -> None:
    """With the first phase's optimizer, unless another is given."""
    kind = optimizer or spec.train.phases[0].optimizer
    made = instantiate("optimizer", kind, code)
    if spec.train.precision == "mixed_float16":
        made = keras.optimizers.LossScaleOptimizer(made)
    objectives = spec.objectives
    losses = {
        name: objective.loss and loss_of(objective.loss, code) for name, objective in objectives.items()
    }
    metrics = {
        name: [metric_of(metric, objective.loss, network.outputs[name], code) for metric in objective.metrics]
        for name, objective in objectives.items()
    }
    weights = {name: objective.weight for name, objective in objectives.items()}
    with blaming(kind, code):
        network.model.compile(
            made,
            by_keras_name(losses),
            loss_weights=by_keras_name(weights) if set(weights.values()) != {1.0} else None,
            metrics=by_keras_name(metrics) if any(metrics.values()) else None,
            jit_compile=False,  # the plan decides
            auto_scale_loss=False,
        )


def gives_logits(spec: Spec, output: str) -> bool:
    loss = spec.objectives[output].loss
    return bool(loss and loss.arguments.get("from_logits"))


def loss_of(kind: Kind, code: Code) -> Any:
    if kind.name == "minimize":
        return _own_mean
    return score_function(kind) if kind.name == "Lambda" else instantiate("loss", kind, code)


def metric_of(kind: Kind, loss: Kind | None, output: Any, code: Code) -> keras.Metric:
    name = metric_name(kind)
    if kind.name == "accuracy":
        return _accuracy(name, loss or Kind(""), output)
    if kind.name == "Lambda":
        return keras.metrics.MeanMetricWrapper(_on_floats(score_function(kind)), name=name)
    if not kind.is_code:
        return instantiate("metric", replace(kind, arguments={**kind.arguments, "name": name}), code)
    made = instantiate("metric", replace(kind, arguments=_without_name(kind)), code)
    if not isinstance(made, keras.Metric):
        return keras.metrics.MeanMetricWrapper(_on_floats(made), name=name)
    made.name = name if "name" in kind.arguments else made.name
    return made


def score_function(kind: Kind) -> Function:
    def score(y_true: Any, y_pred: Any) -> Any:
        names = {"y_true": aligned(y_true, y_pred), "y_pred": y_pred}
        return keras.ops.cast(apply_expression(kind.arguments["expr"], names), "float32")

    score.__name__ = kind.arguments.get("name", "lambda")
    return score


def _on_floats(score: Function) -> Function:
    """Keras casts and aligns the target for a loss function, but not for a metric's."""

    def on_floats(y_true: Any, y_pred: Any) -> Any:
        return score(keras.ops.cast(aligned(y_true, y_pred), y_pred.dtype), y_pred)

    return on_floats


def _without_name(kind: Kind) -> dict[str, Any]:
    return {key: value for key, value in kind.arguments.items() if key != "name"}


def _own_mean(y_true: Any, y_pred: Any) -> Any:
    return (
        keras.ops.mean(y_pred, axis=tuple(range(1, len(y_pred.shape)))) if len(y_pred.shape) > 1 else y_pred
    )


def _accuracy(name: str, loss: Kind, output: Any) -> keras.Metric:
    """Keras chooses from the shapes, and so scores several labels, or logits, as one class."""
    activation = final_activation(output)
    if loss.name.startswith("Sparse"):
        return keras.metrics.SparseCategoricalAccuracy(name)
    if loss.name.startswith("Categorical"):
        return keras.metrics.CategoricalAccuracy(name)
    if loss.name.endswith("Hinge"):
        return keras.metrics.MeanMetricWrapper(_same_sign, name=name)
    if loss.name.startswith("Binary") or activation == "sigmoid" or output.shape[-1] == 1:
        logits = loss.arguments.get("from_logits") or (activation == "linear" and loss.name == "Lambda")
        return keras.metrics.BinaryAccuracy(name, threshold=1e-9 if logits else 0.5)
    return keras.metrics.MeanMetricWrapper(_same_class, name=name)


def _same_sign(y_true: Any, y_pred: Any) -> Any:
    return keras.ops.cast(keras.ops.equal(aligned(y_true, y_pred) > 0, y_pred > 0), "float32")


def _same_class(y_true: Any, y_pred: Any) -> Any:
    one_hot = tuple(y_true.shape[1:]) == tuple(y_pred.shape[1:])
    compare = keras.metrics.categorical_accuracy if one_hot else keras.metrics.sparse_categorical_accuracy
    return compare(y_true, y_pred)
