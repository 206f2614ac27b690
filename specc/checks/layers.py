"""Layers whose own arguments make them do nothing, or the wrong thing."""

from collections.abc import Iterator

from specc.catalogue import lookup
from specc.diagnostics import Diagnostic, warning
from specc.expr.tree import Term
from specc.spec import Kind, LayerSpec, Spec

_BY_ENCODER = "the `{}` encoder is fitted on the training rows"
# The arguments that stand in for `adapt`, and what to use in the layer's place.
_ADAPTED = {
    "Normalization": (
        "mean",
        "`columns`, and `standardize: true` on other encoders, are fitted on the training rows",
    ),
    "TextVectorization": ("vocabulary", _BY_ENCODER.format("text")),
    "StringLookup": ("vocabulary", _BY_ENCODER.format("id")),
    "IntegerLookup": ("vocabulary", _BY_ENCODER.format("id")),
    "Discretization": ("bin_boundaries", "nothing fits them for you"),
}
_REDUCING = ("sum", "mean", "max", "min", "prod", "std", "var", "any", "all", "norm", "logsumexp")


def check(spec: Spec) -> Iterator[Diagnostic]:
    for layer in spec.all_layers():
        yield from _unadapted(layer.kind, spec)
        yield from _frozen_at_random(layer, spec)
    yield from _repeated_seeds(list(spec.all_layers()))


def check_built(spec: Spec) -> Iterator[Diagnostic]:
    """What would only repeat the message of a build that failed."""
    for layer in spec.all_layers():
        yield from _mixing_rows(layer.kind)


def _unadapted(kind: Kind, spec: Spec) -> Iterator[Diagnostic]:
    argument, advice = _ADAPTED.get(kind.name, (None, ""))
    has_statistics = kind.name == "Normalization" and spec.weights
    if argument and kind.arguments.get(argument) is None and not has_statistics:
        message = f"`{kind.name}` has no `{argument}`, and a layer is never adapted to the data"
        yield Diagnostic("unadapted", message, kind.position, f"give it `{argument}`, or remove it: {advice}")


def _mixing_rows(kind: Kind) -> Iterator[Diagnostic]:
    if kind.name != "Lambda":
        return
    expression = kind.arguments["expr"]
    for term in expression.terms("call"):
        if term.value in _REDUCING and _reduces_rows(term, kind):
            message = (
                f"`{term.value}` without `axis` runs over the batch, so a row's result depends on others"
            )
            yield warning("mixed-rows", message, expression.at(term), "add `axis=-1, keepdims=true`")


def _reduces_rows(term: Term, kind: Kind) -> bool:
    """A trainable weight has no batch axis."""
    names = {inner.value for inner in term.walk() if inner.form == "name"}
    has_axis = len(term.operands) > 1 or "axis" in dict(term.keywords)
    return not has_axis and not names <= set(kind.arguments.get("weights", ()))


def _frozen_at_random(layer: LayerSpec, spec: Spec) -> Iterator[Diagnostic]:
    untrained = lookup("application", layer.kind.name) and layer.kind.arguments.get("weights", "") is None
    if untrained and layer.trainable is False and not spec.weights:
        message = f"`{layer.kind.name}` is frozen, but has no trained weights"
        yield warning(
            "frozen-random", message, layer.at("trainable"), "write `weights: imagenet`, or let it train"
        )


def _repeated_seeds(layers: list[LayerSpec]) -> Iterator[Diagnostic]:
    seen = set()
    for layer in layers:
        for name, value in layer.kind.arguments.items():
            if isinstance(value, Kind) and name.endswith("initializer") and "seed" in value.arguments:
                if (key := (name, repr(layer.kind))) in seen:
                    message = (
                        "this initializer has the seed of an earlier one, so their layers start the same"
                    )
                    advice = "remove it: the spec's own `seed` makes a run repeatable"
                    yield warning("same-seed", message, value.at("seed"), advice)
                seen.add(key)
