"""Each loss against the activation that its output went through last."""

from collections.abc import Iterator

from specc.checks.graph import step_of
from specc.compiler import Network, final_activation
from specc.diagnostics import Diagnostic, Position, warning
from specc.spec import Kind, Spec

_PROBABILITIES = ("softmax", "sigmoid", "hard_sigmoid", "sparsemax", "sparse_sigmoid")
_TRAINING_KEYS = ("train", "optimizer", "callbacks", "metrics", "loss_weights")


def check(spec: Spec, network: Network) -> Iterator[Diagnostic]:
    if not any(objective.loss for objective in spec.objectives.values()):
        yield from _without_loss(spec)
    for name, objective in spec.objectives.items():
        tensor = network.outputs[name]
        activation, width = final_activation(tensor), tensor.shape[-1] if len(tensor.shape) > 1 else 1
        if objective.loss and (width, activation) != (1, "softmax"):  # which has a rule of its own
            yield from _mismatch(
                name, objective.loss, activation, width, step_of(network, name).spec.position
            )


def picks_one_class(kind: Kind) -> bool:
    return "Categorical" in kind.name and "Hinge" not in kind.name or kind.name == "KLDivergence"


def _without_loss(spec: Spec) -> Iterator[Diagnostic]:
    for key in (key for key in _TRAINING_KEYS if key in spec.positions):
        message = f"`{key}` has no effect: the spec has no `loss`, so it cannot train"
        yield warning("missing-loss", message, spec.at(key), "add one, as in `loss: mse`")
        return


def _mismatch(
    name: str, loss: Kind, activation: str | None, width: int | None, at: Position
) -> Iterator[Diagnostic]:
    one_class, binary = picks_one_class(loss), loss.name.startswith("Binary")
    wanted = "softmax" if one_class else "sigmoid"
    if loss.name.endswith("Hinge") and activation in _PROBABILITIES:
        message = f"the loss expects scores of either sign, but output '{name}' ends in {activation}"
        yield warning("activation-mismatch", message, at, "remove the activation")
    elif one_class and width == 1:
        message = f"the loss chooses among classes, but output '{name}' has one unit"
        advice = "give it a unit for each class, or use `binary_crossentropy` with a sigmoid"
        yield Diagnostic("activation-mismatch", message, at, advice)
    elif activation is None or not (one_class or binary or loss.name in ("Dice", "Tversky")):
        return
    elif loss.arguments.get("from_logits"):
        if activation in _PROBABILITIES:
            message = f"the loss expects logits, but output '{name}' ends in {activation}"
            yield Diagnostic("logits-mismatch", message, at, "remove the activation, or `from_logits`")
    elif activation not in _PROBABILITIES:
        advice = (
            f"add `activation: {wanted}`"
            if activation == "linear"
            else f"write `{wanted}` for `{activation}`"
        )
        if activation in ("linear", "log_softmax") and loss.name.endswith("Crossentropy"):
            advice += f", or use `loss: {{{loss.name}: {{from_logits: true}}}}`"
        message = f"the loss expects probabilities, but output '{name}' has no {wanted}"
        yield Diagnostic("logits-mismatch", message, at, advice)
    elif one_class and "sigmoid" in activation:
        message = f"the loss expects one class in each row, but output '{name}' ends in {activation}"
        advice = "write `softmax`; or, for several labels in a row, use `binary_crossentropy`"
        yield Diagnostic("activation-mismatch", message, at, advice)
    elif binary and activation == "softmax" and width != 2:
        message = f"the loss judges each label by itself, but output '{name}' ends in softmax"
        advice = "write `sigmoid`; or, for one class in a row, use `categorical_crossentropy`"
        yield warning("activation-mismatch", message, at, advice)
