"""From checked nodes to kinds and plain values, guided by each argument's schema."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from specc.catalogue import Entry, lookup
from specc.catalogue.schema import LAYER_KEYS
from specc.catalogue.value_types import Schema
from specc.diagnostics import Collector, did_you_mean, error, listing
from specc.expr import Expression, check_calls
from specc.spec.conformance import conform, unknown_kind
from specc.spec.nodes import Node, Pending
from specc.spec.records import Kind
from specc.spec.scopes import Scope

UNKNOWN = Kind("?")  # stands where a mistake has been reported

_JSON_TYPES: dict[str, Any] = {
    "null": type(None), "array": list, "object": dict, "integer": int, "number": int | float,
}  # fmt: skip
_PLAIN_DEFINITIONS = ("activation", "dtype")


class KindReader:
    def __init__(self, problems: Collector) -> None:
        self.problems = problems
        self.paths: dict[Node, Path] = {}  # by the node that spells each, so that `dump` can rewrite it
        self._conforming: set[tuple[int, str]] = set()

    def settle(
        self, node: Node, scope: Scope, schema: Schema, name: str, in_expression: bool = False
    ) -> Node:
        """Substitute params, and check again what that changed."""
        settled = scope.substitute(node, in_expression)
        if settled is node or (key := (id(schema), repr(settled.plain()))) in self._conforming:
            return settled
        checked = conform(settled, self.problems, schema, f"`{name}`")
        if checked is settled:
            self._conforming.add(key)
        return checked

    def kind(self, family: str, node: Node, scope: Scope) -> Kind:
        name, given = self.split(family, node)
        if name.startswith("code."):
            return Kind(name, self.value(given, {}, scope) if given.entries else {}, **_placed(given))
        if entry := lookup(family, name):
            return self.apply(entry, given, scope, spelling=name if family == "metric" else None)
        if name != UNKNOWN.name and not isinstance(given.value, Pending):
            self.problems.add(unknown_kind(family, name, given.key_place))
        return UNKNOWN

    def split(self, family: str, node: Node, beside: Collection[str] = ()) -> tuple[str, Node]:
        """The name of the one kind in `node`, and what follows it."""
        if isinstance(node.value, str):
            return node.value, Node(None, node.position, node.folder)
        names = [key for key in node.entries if key not in beside]
        if len(names) != 1 and isinstance(node.value, dict):
            self._report_not_one(family, node, names)
        if len(names) != 1:
            return UNKNOWN.name, node
        return names[0], node.entries[names[0]]

    def apply(self, entry: Entry, given: Node, scope: Scope, spelling: str | None = None) -> Kind:
        nodes = given.entries
        if entry.main and given.value is not None and not isinstance(given.value, dict):
            nodes = {entry.main: given}
        missing = [name for name, argument in entry.arguments.items() if argument.required]
        if given.value is None and missing:
            example = f"{entry.name}: {{{', '.join(f'{name}: ...' for name in missing)}}}"
            self.problems.error(
                "missing-key",
                f"`{entry.name}` needs {listing(missing)}",
                given.key_place,
                f"write `{example}`",
            )
        arguments = {}
        for name, node in nodes.items():
            schema = entry.arguments[name].schema if name in entry.arguments else entry.others
            if schema is not None:
                arguments[name] = self.value(node, schema, scope)
        if spelling in entry.aliases:
            arguments["name"] = spelling  # Keras logs a metric under the name that it was asked for by
        return Kind(
            entry.name,
            arguments,
            position=given.key_place,
            positions={name: node.place for name, node in nodes.items()},
        )

    def value(self, node: Node, schema: Schema, scope: Scope) -> Any:
        value = node.value
        if value is None or isinstance(value, Pending):
            return value
        while "if" in schema:
            schema = schema["then" if isinstance(value, _JSON_TYPES[schema["if"]["type"]]) else "else"]
        if definition := schema.get("$ref", "").rpartition("/")[2]:
            if definition not in _PLAIN_DEFINITIONS:
                return self.kind(definition.removeprefix("inner_"), node, scope)
            return Kind(value, position=node.position) if value.startswith("code.") else value
        if isinstance(value, list):
            return [self.value(item, schema.get("items", {}), scope) for item in value]
        if isinstance(value, dict):
            known, others = schema.get("properties", {}), schema.get("additionalProperties") or {}
            return {key: self.value(child, known.get(key, others), scope) for key, child in value.items()}
        with self.problems.catching():
            return self._scalar(node, schema, scope)
        return Pending()

    def path(self, node: Node) -> Path:
        if re.match(r"[a-zA-Z][\w+.-]+://", node.value) or "\0" in node.value:
            advice = "download the file, and give its path"
            raise error("url", "a spec reads local files only", node.position, advice)
        path = Path(os.path.normpath(node.folder / os.path.expanduser(node.value)))
        self.paths[node.origin or node] = path
        return path

    def _scalar(self, node: Node, schema: Schema, scope: Scope) -> Any:
        value, types = node.value, schema.get("type", ())
        match schema.get("format"):
            case "path":
                return self.path(node)
            case "weights" if value != "imagenet":
                return self.path(node)
            case "expression":
                return self._expression(node, scope)
            case "name":
                return str(value)
        # Keras refuses an integer learning rate, and 1e3 units.
        if isinstance(value, int | float) and ("number" in types) != ("integer" in types):
            return float(value) if "number" in types else int(value)
        return value

    def _expression(self, node: Node, scope: Scope) -> Expression:
        if node.value == "FILL_IN":
            advice = "the imported model had Python code here; write what it computed as an expression of `x`"
            raise error("fill-in", "this Lambda has no expression yet", node.position, advice)
        expression = scope.expression(node)
        self.problems.add(*check_calls(expression))
        return expression

    def _report_not_one(self, family: str, node: Node, names: list[str]) -> None:
        if not names:
            self.problems.error(
                "missing-key",
                f"this {family} has no kind",
                node.place,
                "add one, such as `Dense: 10`" if family == "layer" else "name one",
            )
            return
        entry = next((found for name in names if (found := lookup(family, name))), None)
        first = entry.name if entry and entry.name in names else names[0]
        for name in names:
            child = node.entries[name]
            if name == first or isinstance(child.value, Pending):
                continue
            if entry and name in entry.arguments:
                advice = f"indent `{name}` under `{first}`, or write `{first}: {{{name}: ...}}`"
            else:
                slip = did_you_mean(name, LAYER_KEYS) if family == "layer" else None
                advice = slip or f"a {family} has one kind; in a list, start the next with `- `"
            self.problems.error(
                "unknown-key", f"`{name}` cannot stand beside `{first}`", child.key_place, advice
            )


def _placed(given: Node) -> dict[str, Any]:
    return given.placed() | {"position": given.key_place}
