"""The kinds that specc adds to Keras's."""

from specc.catalogue import value_types as t
from specc.catalogue.entries import Argument, Entry

_EXPR = Argument(t.EXPRESSION, required=True)
_SHAPED_WEIGHT = t.record({"shape": t.list_of(t.COUNT), "initializer": t.kind("initializer")})
_WEIGHTS = Argument(t.mapping_of(t.when("object", _SHAPED_WEIGHT, t.NUMBER)))
_SCORE = {"expr": _EXPR, "name": Argument(t.TEXT, default="lambda")}

OWN_KINDS = {
    "layer": [
        Entry(
            "Lambda", "An expression of `x` and earlier layers.", {"expr": _EXPR, "weights": _WEIGHTS}, "expr"
        )
    ],
    "loss": [
        Entry("Lambda", "An expression of `y_true` and `y_pred`.", _SCORE, "expr"),
        Entry("minimize", "Minimises the output itself, which then needs no target."),
    ],
    "metric": [
        Entry("Lambda", "The mean of an expression of `y_true` and `y_pred`.", _SCORE, "expr"),
        Entry("accuracy", "The accuracy that fits the loss.", {"name": Argument(t.TEXT, default="accuracy")}),
    ],
}
