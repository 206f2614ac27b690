"""From the text of an expression to its tree, with Python's precedence."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from specc.diagnostics import Position, SpeccError, error
from specc.expr.tree import Expression, Source, Term

MAX_LENGTH = 10_000
MAX_DEPTH = 100

_TOKEN = re.compile(
    r"""\s*(?:
      (?P<number>(?:[0-9]+\.(?!\.\.)[0-9]*|\.[0-9]+|[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | (?P<name>[^\W\d]\w*(?:\.\w+)*)
    | (?P<param>\$[^\W\d]\w*(?:\.\w+)*)
    | (?P<string>'[^']*'|"[^"]*")
    | (?P<symbol>\.\.\.|\$\(|\*\*|//|[<>=!]=|\S)
    )""",
    re.VERBOSE,
)
_CONSTANTS = {
    "true": True, "True": True, "false": False, "False": False, "null": None, "None": None,
    "...": Ellipsis, "pi": math.pi, "inf": math.inf,
}  # fmt: skip
_COMPARISON, _UNARY = 4, 9
_INFIX = {
    "or": (1, "logical_or"), "and": (2, "logical_and"),
    "<": (4, "less"), "<=": (4, "less_equal"), ">": (4, "greater"), ">=": (4, "greater_equal"),
    "==": (4, "equal"), "!=": (4, "not_equal"),
    "|": (5, "logical_or"), "&": (6, "logical_and"),
    "+": (7, "add"), "-": (7, "subtract"),
    "*": (8, "multiply"), "/": (8, "divide"), "//": (8, "floor_divide"), "%": (8, "mod"), "@": (8, "matmul"),
    "**": (10, "power"),
}  # fmt: skip
_PREFIX = {"not": (3, "logical_not"), "~": (_UNARY, "logical_not"), "-": (_UNARY, "negative")}
_ADVICE = {
    "^": "write `**` for a power",
    "if": "write `where(condition, a, b)`",
    "lambda": "write just the body, with `x` for what comes in",
    "for": "an expression has no loops; use `repeat` or `each` on the layer",
    "$": "write `$name` for a param, and `$(...)` for arithmetic on params",
    ".": "there are no methods or attributes; write `sum(x)` or `shape(x)`",
}


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


def parse(text: str, lines: tuple[tuple[int, Position], ...] = ((0, Position("")),)) -> Expression:
    source = Source(text, lines)
    if len(text) > MAX_LENGTH:
        message = f"an expression may have {MAX_LENGTH:,} characters, and this has {len(text):,}"
        raise error("limit", message, source.at(0), "spread it over several Lambda layers")
    return _Parser(source).program()


class _Parser:
    def __init__(self, source: Source) -> None:
        self.source = source
        text = source.text.rstrip()
        self.tokens = [
            _Token(kind, match[kind], match.start(kind))
            for match in _TOKEN.finditer(text)
            if (kind := match.lastgroup)
        ]
        self.tokens += [_Token("end", "", len(text))] * 2
        self.index = 0
        self.depth = 0

    @property
    def next(self) -> _Token:
        return self.tokens[self.index]

    def program(self) -> Expression:
        assignments = []
        while name := self._assigned_name():
            assignments.append((name, self._expression()))
            self._expect(";", "`;` and then the result")
        result = self._expression()
        self._accept(";")
        if self.next.kind != "end":
            raise self._unexpected("an operator")
        return Expression(self.source, tuple(assignments), result)

    def _expression(self, above: int = 0) -> Term:
        outer_depth = self.depth
        self._deepen()
        left = self._prefixed()
        compared = False
        while (infix := _INFIX.get(self.next.text)) and infix[0] > above:
            precedence, function = infix
            if compared and precedence == _COMPARISON:
                raise self._unexpected("one comparison", "write `(a < b) & (b < c)`")
            compared = precedence == _COMPARISON
            operator = self._take()
            right = self._expression(_UNARY if function == "power" else precedence)
            left = Term("call", function, operator.start, len(operator.text), (left, right))
            self._deepen()  # a long sum is a deep tree
        self.depth = outer_depth
        return left

    def _prefixed(self) -> Term:
        if self._accept("+"):
            return self._expression(_UNARY)
        if prefix := _PREFIX.get(self.next.text):
            operator = self._take()
            return Term("call", prefix[1], operator.start, len(operator.text), (self._expression(prefix[0]),))
        term = self._atom()
        while bracket := self._accept("["):
            index = Term("list", None, bracket.start, 1, tuple(self._items("]", self._index)))
            term = Term("call", "get_item", bracket.start, 1, (term, index))
            self._deepen()
        return term

    def _atom(self) -> Term:
        token = self.next
        span = token.start, len(token.text)
        if self._accept("["):
            return Term("list", None, *span, tuple(self._items("]", self._expression)))
        if self._accept("(") or self._accept("$("):
            first = self._expression()
            if self._accept(","):
                return Term("list", None, *span, (first, *self._items(")", self._expression)))
            self._expect(")", "`)`")
            return first
        if token.text not in _CONSTANTS and (token.kind in ("symbol", "end") or token.text in _ADVICE):
            raise self._unexpected("a number, a name or `(`")
        self._take()
        if token.text in _CONSTANTS:
            return Term("constant", _CONSTANTS[token.text], *span)
        if token.kind == "number":
            whole = token.text.isdigit() and len(token.text) < 19
            return Term("constant", int(token.text) if whole else float(token.text), *span)
        if token.kind == "string":
            return Term("constant", token.text[1:-1], *span)
        if token.kind == "param":
            return Term("param", token.text[1:], *span)
        return self._call(token) if self._accept("(") else Term("name", token.text, *span)

    def _call(self, function: _Token) -> Term:
        keywords: dict[str, Term] = {}

        def argument() -> Term | None:
            token = self.next
            if name := self._assigned_name():
                if name in keywords:
                    raise error("expression", f"`{name}` is given twice", self._at(token), "remove one")
                keywords[name] = self._expression()
                return None
            if keywords:
                raise self._unexpected("`name=value`", "put the arguments without a name first")
            return self._expression()

        operands = tuple(self._items(")", argument))
        return Term("call", function.text, function.start, len(function.text), operands, (*keywords.items(),))

    def _index(self) -> Term:
        start = self.next.start
        nothing = Term("constant", None, start, 1)
        parts = [nothing if self.next.text == ":" else self._expression()]
        while len(parts) < 3 and self._accept(":"):
            parts.append(nothing if self.next.text in (":", ",", "]") else self._expression())
        return parts[0] if len(parts) == 1 else Term("slice", None, start, 1, tuple(parts))

    def _items(self, closer: str, item: Callable[[], Term | None]) -> list[Term]:
        items = []
        while not self._accept(closer):
            if term := item():
                items.append(term)
            if self.next.text != closer:
                self._expect(",", f"`,` or `{closer}`")
        return items

    def _assigned_name(self) -> str | None:
        name = self.next
        if name.kind != "name" or name.text in _CONSTANTS or self.tokens[self.index + 1].text != "=":
            return None
        self.index += 2
        return name.text

    def _take(self) -> _Token:
        self.index += 1
        return self.tokens[self.index - 1]

    def _accept(self, text: str) -> _Token | None:
        return self._take() if self.next.text == text else None

    def _expect(self, text: str, wanted: str) -> None:
        if not self._accept(text):
            raise self._unexpected(wanted)

    def _deepen(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            message = f"an expression may be {MAX_DEPTH} operations deep"
            raise error("limit", message, self._at(self.next), "name its parts: `a = ...; b = ...; a + b`")

    def _at(self, token: _Token) -> Position:
        return self.source.at(token.start, len(token.text))

    def _unexpected(self, wanted: str, advice: str | None = None) -> SpeccError:
        token = self.next
        found = "the expression ends" if token.kind == "end" else f"found `{token.text}`"
        advice = advice or _ADVICE.get(token.text, "an expression looks like `a = x * 2; maximum(a, 0)`")
        return error("expression", f"expected {wanted}, but {found}", self._at(token), advice)
