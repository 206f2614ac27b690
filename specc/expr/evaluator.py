"""The one evaluator: params, layers, losses and data all differ only in their table of functions."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from specc.diagnostics import SpeccError, error, first_sentence, suggest
from specc.expr.tree import Expression, Term

Function = Callable[..., Any]

_LARGEST = 2**63


def _power(base: float, exponent: float) -> float:
    result = math.pow(base, exponent)  # overflows at once, where `**` on integers would run for ever
    return base**exponent if isinstance(base, int) and isinstance(exponent, int) else result


# Plain numbers are folded with these, so that they can serve as an axis or a size.
ARITHMETIC: Mapping[str, Function] = {
    "add": operator.add, "subtract": operator.sub, "multiply": operator.mul, "divide": operator.truediv,
    "floor_divide": operator.floordiv, "mod": operator.mod, "power": _power, "negative": operator.neg,
    "less": operator.lt, "less_equal": operator.le, "greater": operator.gt, "greater_equal": operator.ge,
    "equal": operator.eq, "not_equal": operator.ne,
    "logical_and": lambda a, b: bool(a and b), "logical_or": lambda a, b: bool(a or b),
    "logical_not": operator.not_, "where": lambda condition, a, b: a if condition else b,
    "maximum": max, "minimum": min, "abs": abs, "round": round, "floor": math.floor, "ceil": math.ceil,
    "sqrt": math.sqrt, "square": lambda a: a * a, "exp": math.exp, "log": math.log, "log2": math.log2,
    "log10": math.log10, "sin": math.sin, "cos": math.cos,
}  # fmt: skip


def evaluate(expression: Expression, names: Mapping[str, Any], functions: Mapping[str, Function]) -> Any:
    scope = dict(names)

    def value_of(term: Term) -> Any:
        operands = [value_of(operand) for operand in term.operands]
        match term.form:
            case "constant":
                return term.value
            case "param":
                return expression.params[term.value]
            case "list":
                return operands
            case "slice":
                return slice(*operands)
            case "name" if term.value in scope:
                return scope[term.value]
            case "name":
                advice = suggest(term.value, scope, "the names here")
                raise error("unknown-name", f"`{term.value}` is not defined", expression.at(term), advice)
        keywords = {name: value_of(value) for name, value in term.keywords}
        try:
            return _call(term.value, operands, keywords, functions)
        except SpeccError as failure:
            # A function knows what is wrong, but not where it was called.
            found = failure.diagnostics[0]
            raise error(found.code, found.message, expression.at(term), found.help) from None
        except Exception as failure:
            given = ", ".join(map(_describe, [*operands, *keywords.values()])) or "nothing"
            message = f"`{term.value}` failed: {first_sentence(failure)}"
            raise error("expression", message, expression.at(term), f"it was given {given}") from failure

    for name, term in expression.assignments:
        scope[name] = value_of(term)
    return value_of(expression.result)


def _call(name: str, operands: list[Any], keywords: dict[str, Any], functions: Mapping[str, Function]) -> Any:
    if name == "get_item" and isinstance(operands[0], list | tuple):
        (index,) = operands[1]
        return operands[0][index]
    if name in ARITHMETIC and not keywords and all(isinstance(value, int | float) for value in operands):
        result = ARITHMETIC[name](*operands)
        if isinstance(result, int) and abs(result) >= _LARGEST:
            raise OverflowError("the result is too large")
        return result
    if name not in functions:
        raise error("expression", f"`{name}` cannot be used here", None, _WHERE.get(name, _ARITHMETIC_ONLY))
    return functions[name](*operands, **keywords)


_ARITHMETIC_ONLY = "here there are only numbers, operators, and functions such as `maximum` and `floor`"
_WHERE = {
    **dict.fromkeys(["normal", "uniform"], "sample in a Lambda layer, in `then` or in a synthetic field"),
    **dict.fromkeys(["mask", "unmasked"], "only a Lambda layer sees masks; a loss heeds them by itself"),
    "integers": "it makes synthetic fields only",
}


def _describe(value: Any) -> str:
    if hasattr(value, "shape"):
        return f"a tensor of shape {tuple(value.shape)}"
    return f"[{', '.join(map(_describe, value))}]" if isinstance(value, list) else repr(value)
