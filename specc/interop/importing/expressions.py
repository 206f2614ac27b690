"""A graph's operations, gathered into as few Lambda expressions as its shape allows."""

import inspect
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from specc.expr.functions import FUNCTIONS
from specc.interop.graphs import Node, Tensor, Term, tensors, unused_name
from specc.interop.importing.arguments import plain_number
from specc.interop.terms import signature

RESERVED = re.compile(r"x|v\d+|pi|inf|true|false|null|True|False|None|and|or|not|if|for|lambda")
_LONGEST_PART = 80  # a longer one gets a name of its own
_MOST_OPERATIONS = 60  # in one Lambda, whose text has a limit
_SPELLINGS = {"absolute": "abs", "true_divide": "divide", "amax": "max", "amin": "min"}
_SEVERAL_RESULTS = {"shape", "split", "unstack"}
_COMPARISON, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(6)
_INFIX = {
    "less": ("<", _COMPARISON), "less_equal": ("<=", _COMPARISON), "greater": (">", _COMPARISON),
    "greater_equal": (">=", _COMPARISON), "equal": ("==", _COMPARISON), "not_equal": ("!=", _COMPARISON),
    "add": ("+", _SUM), "subtract": ("-", _SUM), "multiply": ("*", _PRODUCT), "divide": ("/", _PRODUCT),
    "floor_divide": ("//", _PRODUCT), "mod": ("%", _PRODUCT), "matmul": ("@", _PRODUCT),
    "power": ("**", _POWER),
}  # fmt: skip


class Unspeakable(Exception):
    """An expression has no such function. The message is its name."""


@dataclass(frozen=True)
class Formula:
    template: str  # with `{0}` for the first of `sources`, and so on
    sources: tuple[Tensor, ...]
    weights: Mapping[str, Term]  # each holds a Dense `layer` whose kernel it is, and its `shape`


def not_tensors(nodes: Mapping[str, Node]) -> set[str]:
    """The operations that give sizes or several results, which no layer can stand for."""
    sizes: set[str] = set()
    for name, node in nodes.items():
        if isinstance(node, Term):
            given = {tensor.node for tensor in tensors(node)}
            if node.function == "shape" or given <= sizes:
                sizes.add(name)
    return sizes | {n for n, node in nodes.items() if getattr(node, "function", "") in _SEVERAL_RESULTS}


def inner_terms(nodes: Mapping[str, Node], outputs: Any) -> set[str]:
    """The operations that need no layer of their own, because only one expression uses them."""
    inner = not_tensors(nodes)
    owners: dict[str, set[str | None]] = {tensor.node: {None} for tensor in tensors(outputs)}
    sizes: Counter[str | None] = Counter()
    for name, node in reversed(list(nodes.items())):
        mine = owners.get(name, {None})
        if isinstance(node, Term) and len(mine) == 1 and None not in mine:
            sizes.update(mine)
            if sizes[next(iter(mine))] < _MOST_OPERATIONS:
                inner.add(name)
        owner = mine if name in inner else {name if isinstance(node, Term) else None}
        for tensor in tensors(node):
            owners.setdefault(tensor.node, set()).update(owner)
    return inner


def formula(term: Term, inner: Mapping[str, Term]) -> Formula:
    """Raises `Unspeakable`."""
    writer = _Writer(inner, _reached(term, inner))
    result, _ = writer.term(term)
    return Formula("; ".join([*writer.assignments, result]), tuple(writer.sources), writer.weights)


def outer_sources(term: Term, inner: Mapping[str, Term]) -> list[Tensor]:
    held = [term, *(inner[name] for name in _reached(term, inner))]
    return list(dict.fromkeys(tensor for tensor in tensors(held) if tensor.node not in inner))


def _reached(term: Term, inner: Mapping[str, Term]) -> Counter[str]:
    """How often `term` and its parts use each inner operation."""
    uses: Counter[str] = Counter()
    waiting = [term]
    while waiting:
        for name in (tensor.node for tensor in tensors(waiting.pop()) if tensor.node in inner):
            waiting += [] if uses[name] else [inner[name]]
            uses[name] += 1
    return uses


@dataclass
class _Writer:
    """Each method gives a text, and how tightly that binds."""

    inner: Mapping[str, Term]
    uses: Counter[str]
    sources: dict[Tensor, int] = field(default_factory=dict)
    assignments: list[str] = field(default_factory=list)
    weights: dict[str, Term] = field(default_factory=dict)
    written: dict[str, tuple[str, int]] = field(default_factory=dict)

    def term(self, term: Term) -> tuple[str, int]:
        function = _SPELLINGS.get(term.function, term.function)
        values = list(term.arguments.values())
        if function == "copy":
            return self.value(values[0])
        if function == "negative":
            return f"-{self.text(values[0], _POWER)}", _SIGN
        if function == "get_item":
            key = values[1] if isinstance(values[1], list) else [values[1]]
            return f"{self.text(values[0], _ATOM)}[{', '.join(map(self.text, key))}]", _ATOM
        if function in _INFIX and len(values) == 2:
            symbol, binding = _INFIX[function]
            left = self.text(values[0], binding + (binding in (_COMPARISON, _POWER)))
            return f"{left} {symbol} {self.text(values[1], binding + 1)}", binding
        if function == "unmasked":
            return f"unmasked({self.text(values[0])})", _ATOM
        if function == "normal":
            spread = "" if values[1] == 1 else f", stddev={self.text(values[1])}"
            return f"normal(like={self.text(values[0])}{spread})", _ATOM
        if function == "weight":
            return self._weight(term), _ATOM
        if function not in FUNCTIONS:
            raise Unspeakable(function)
        return f"{function}({', '.join(self._arguments(term))})", _ATOM

    def text(self, value: Any, at_least: int = _COMPARISON) -> str:
        text, binding = self.value(value)
        return text if binding >= at_least else f"({text})"

    def value(self, value: Any) -> tuple[str, int]:
        if isinstance(value, Term):
            return self.term(value)
        if isinstance(value, Tensor):
            return self._tensor(value)
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(self.text, value))}]", _ATOM
        if isinstance(value, slice):
            parts = (value.start, value.stop, *([] if value.step is None else [value.step]))
            return ":".join("" if part is None else self.text(part) for part in parts), _ATOM
        text = _constant(value)
        return text, _SIGN if text.startswith("-") else _ATOM

    def _weight(self, term: Term) -> str:
        own = term.arguments["layer"].name.rpartition(".")[2]
        name = unused_name(own if own.isidentifier() and not RESERVED.fullmatch(own) else "w", self.weights)
        self.weights[name] = term
        return name

    def _arguments(self, term: Term) -> list[str]:
        texts: list[str] = []
        for name, value in term.arguments.items():
            parameter = signature(term.function).parameters[name]
            if parameter.kind == parameter.VAR_POSITIONAL:
                texts += map(self.text, value)
            else:
                required = parameter.default is inspect.Parameter.empty or term.function == "where"
                texts.append(self.text(value) if required else f"{name}={self.text(value)}")
        return texts

    def _tensor(self, tensor: Tensor) -> tuple[str, int]:
        name = tensor.node
        if name not in self.inner:
            return f"{{{self.sources.setdefault(tensor, len(self.sources))}}}", _ATOM
        if name not in self.written:
            text, binding = self.term(self.inner[name])
            if (self.uses[name] > 1 and not text.isidentifier()) or len(text) > _LONGEST_PART:
                local = f"v{len(self.assignments) + 1}"
                self.assignments.append(f"{local} = {text}")
                text, binding = local, _ATOM
            self.written[name] = text, binding
        text, binding = self.written[name]
        picks_one = self.inner[name].function in _SEVERAL_RESULTS - {"shape"}
        return (f"{text}[{tensor.index}]", _ATOM) if picks_one else (text, binding)


def _constant(value: Any) -> str:
    if value is None or value is Ellipsis or isinstance(value, bool):
        return {None: "None", Ellipsis: "...", True: "true", False: "false"}[value]
    if isinstance(value, int | float) and value == value:
        return str(plain_number(value) if isinstance(value, float) else value)
    if isinstance(value, str) and not set(value) & set("'{}$"):
        return f"'{value}'"
    raise Unspeakable(f"the constant {value!r}")
