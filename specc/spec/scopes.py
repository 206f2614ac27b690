"""`$name`, `$(...)` and `$data`: what each stands for at a place in a spec."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from specc.diagnostics import Collector, Position, SpeccError, error, suggest
from specc.expr import ARITHMETIC, Expression, check_calls, evaluate, parse
from specc.spec.limits import MAX_PARAM_CHAIN
from specc.spec.nodes import Node, Pending
from specc.spec.reading import braced_param
from specc.spec.records import DataFacts

_NAME = re.compile(r"\$([^\W\d]\w*(?:\.[\w-]+)*)")
_DATA_SIZE = re.compile(r"data\.(steps|.+\.(classes|tokens))")
# Under these keys a text that merely starts with a param is an expression, which is parsed later.
_EXPRESSION_KEYS = frozenset({"Lambda", "then", "synthetic", "LearningRateScheduler"})


class Scope:
    def __init__(
        self,
        params: Mapping[str, Node],
        problems: Collector,
        facts: DataFacts | None = None,
        parent: Scope | None = None,
        data_refused_in: str | None = None,
        given: Mapping[str, Node] | None = None,
    ) -> None:
        """`params` are as written, and may use each other. `given` are final, and take their place."""
        self.params, self.problems, self.facts, self.parent = params, problems, facts, parent
        self.data_refused_in = data_refused_in
        self._values = dict(given or {})
        self._resolving: list[str] = []

    def child(
        self,
        params: Mapping[str, Node] | None = None,
        given: Mapping[str, Node] | None = None,
        data_refused_in: str | None = None,
    ) -> Scope:
        return Scope(params or {}, self.problems, self.facts, self, data_refused_in, given)

    def substitute(self, node: Node, in_expression: bool = False) -> Node:
        """The node with its `$` strings replaced; the same object if it has none."""
        if isinstance(node.value, dict):
            entries = {
                key: self.substitute(child, in_expression or key in _EXPRESSION_KEYS)
                for key, child in node.value.items()
            }
            return node if entries == node.value else node.holding(entries)
        if isinstance(node.value, list):
            items = [self.substitute(child, in_expression) for child in node.value]
            return node if items == node.value else node.holding(items)
        if isinstance(node.value, str) and node.value.startswith("$"):
            with self.problems.catching():
                return self._reference(node, in_expression)
            return node.holding(Pending())
        return node

    def expression(self, node: Node) -> Expression:
        """The text of `node`, parsed, with the values of the params in it."""
        text = str(node.value)
        if (start := text.find("${")) >= 0:
            raise braced_param(node.position if start else replace(node.position, length=2))
        written = node.origin or node
        expression = parse(text, written.lines or ((0, written.position),))
        params = {
            term.value: self.lookup(term.value, expression.at(term)) for term in expression.terms("param")
        }
        return replace(expression, params={name: _bare(value) for name, value in params.items()})

    def lookup(self, name: str, position: Position) -> Node | Pending | int:
        if name.startswith("data."):
            return self._data_size(name, position)
        if name in self._values:
            return self._values[name]
        if name in self.params and name not in self._resolving:
            if len(self._resolving) >= MAX_PARAM_CHAIN:
                message = f"params may refer to each other {MAX_PARAM_CHAIN} deep"
                raise error("limit", message, position, "write some of them out")
            self._resolving.append(name)
            self._values[name] = self.substitute(self.params[name])
            return self._values[self._resolving.pop()]
        if self.parent and name in self.parent.names():
            return self.parent.lookup(name, position)
        if name in self.params:
            raise error("cycle", f"`${name}` depends on itself", position, "give one of these params a value")
        advice = suggest(f"${name}", [f"${known}" for known in self.names()], "the params here")
        raise error("unknown-param", f"there is no param `{name}`", position, advice)

    def names(self) -> set[str]:
        return {*self.params, *self._values, *(self.parent.names() if self.parent else ())}

    def _reference(self, node: Node, in_expression: bool) -> Node:
        text = node.value
        if text.startswith("$$"):
            return replace(node, value=text[1:], origin=node)
        if name := _NAME.fullmatch(text):
            found = self.lookup(name[1], node.position)
            if isinstance(found, Node):
                return replace(found, position=node.position, key=node.key, origin=found.origin or found)
            return node.holding(found)
        if text.startswith("${"):
            raise braced_param(node.position)
        if in_expression and not _is_one_group(text):
            return node
        if not text.startswith("$("):
            advice = f"write `$({text})` for arithmetic, or `${text}` for text that starts with a dollar sign"
            raise error("unknown-param", f"`{text}` is not the name of a param", node.position, advice)
        return self._arithmetic(node, in_expression)

    def _arithmetic(self, node: Node, in_expression: bool) -> Node:
        expression = self.expression(node)
        if in_expression and expression.names:
            return node
        if mistakes := list(check_calls(expression, ARITHMETIC)):
            raise SpeccError(mistakes)
        for name, position in expression.names.items():
            raise error("unknown-name", f"`{name}` is not defined", position, f"write `${name}` for a param")
        if any(isinstance(value, Pending) for value in expression.params.values()):
            return node.holding(Pending(node.value))
        value = evaluate(expression, {}, {})
        if not isinstance(value, int | float | str | list) or isinstance(value, list) and not _flat(value):
            raise error(
                "expression", "`$(...)` must give a number", node.position, "remove the slice or `...`"
            )
        return node.holding([node.holding(item) for item in value] if isinstance(value, list) else value)

    def _data_size(self, name: str, position: Position) -> Pending | int:
        if self.data_refused_in:
            message = f"`${name}` cannot be used under `{self.data_refused_in}`"
            raise error(
                "data-size", message, position, "the data's sizes depend on that setting; write a number"
            )
        if not _DATA_SIZE.fullmatch(name):
            advice = "the sizes are `$data.NAME.classes`, `$data.NAME.tokens` and `$data.steps`"
            raise error("data-size", f"`${name}` is not a size that the data give", position, advice)
        if self.facts is None:
            return Pending(f"${name}")
        if (size := self.facts.sizes.get(name.removeprefix("data."))) is None:
            known = [f"$data.{key}" for key in self.facts.sizes]
            advice = (
                suggest(f"${name}", known, "the sizes")
                if known
                else "add a `data` section, or write a number"
            )
            raise error("data-size", f"the data do not give `${name}`", position, advice)
        return size


def _bare(value: Node | Pending | int) -> Any:
    if isinstance(value, Node):
        return value.value if isinstance(value.value, Pending) else value.plain()
    return value


def _flat(values: list[Any]) -> bool:
    return all(isinstance(value, int | float | str) for value in values)


def _is_one_group(text: str) -> bool:
    """Whether the bracket of a leading `$(` is the one that ends the text."""
    depth = 0
    for index, letter in enumerate(text[1:], 1):
        depth += {"(": 1, ")": -1}.get(letter, 0)
        if depth == 0:
            return text.startswith("$(") and index == len(text) - 1
    return False
