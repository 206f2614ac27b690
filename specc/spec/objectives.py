"""Binding `loss`, `loss_weights` and `metrics` to the model's outputs by name."""

from collections.abc import Sequence

from specc.catalogue import entries
from specc.diagnostics import Collector, suggest
from specc.expr import Expression
from specc.spec.kinds import KindReader
from specc.spec.nodes import Node
from specc.spec.records import Kind, Objective
from specc.spec.scopes import Scope


def read_objectives(
    tree: Node, outputs: Sequence[str], kinds: KindReader, scope: Scope
) -> dict[str, Objective]:
    problems = kinds.problems
    loss = tree.get("loss")
    is_one_loss = (
        loss is None
        or not loss.entries
        or any(_names_a_loss(key, node) for key, node in loss.entries.items())
    )
    losses = dict.fromkeys(outputs, loss) if is_one_loss else _by_output(loss, outputs, problems)
    if loss and not is_one_loss and loss.entries.keys() < set(outputs):
        for name in (name for name in outputs if name not in loss.entries):
            advice = f"add `{name}: mse` or another loss, or `{name}: null` if it is not trained"
            problems.error("missing-loss", f"output `{name}` has no loss", loss.place, advice)
    weights = _by_output(tree.get("loss_weights"), outputs, problems)
    metrics = _by_output(tree.get("metrics"), outputs, problems)

    def score(family: str, node: Node) -> Kind:
        kind = kinds.kind(family, node, scope)
        check_names(kind.arguments.get("expr"), ("y_true", "y_pred"), problems)
        return kind

    objectives = {}
    for name in outputs:
        own_loss, weight, own_metrics = losses[name], weights[name], metrics[name]
        objective = Objective(
            score("loss", own_loss) if own_loss else None, float(weight.value) if weight else 1.0
        )
        # A list for all outputs is about those that have a target.
        for_all = own_metrics is tree.get("metrics")
        listed = (
            own_metrics.listed()
            if own_metrics and (objective.needs_target or not for_all or not loss)
            else []
        )
        objectives[name] = Objective(
            objective.loss, objective.weight, tuple(score("metric", node) for node in listed)
        )
    return objectives


def check_names(expression: object, known: Sequence[str], problems: Collector) -> None:
    for name, position in expression.names.items() if isinstance(expression, Expression) else ():
        if name not in known:
            problems.error(
                "unknown-name", f"`{name}` is not defined", position, suggest(name, known, "the names here")
            )


def _names_a_loss(key: str, node: Node) -> bool:
    misspelt = not node.known and node.value is not None  # already reported, and blanked
    return key in entries("loss") or key.startswith("code.") or misspelt


def _by_output(node: Node | None, outputs: Sequence[str], problems: Collector) -> dict[str, Node | None]:
    if node is None or not isinstance(node.value, dict):
        return dict.fromkeys(outputs, node)
    for key, child in node.entries.items():
        if key not in outputs and outputs:
            advice = suggest(key, outputs, "the outputs")
            problems.error("unknown-name", f"the model has no output `{key}`", child.key_place, advice)
    return {name: node.get(name) for name in outputs}
