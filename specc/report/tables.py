"""One table, for a terminal, for Markdown and for HTML. In each, a cell is only ever text."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from specc.diagnostics import printable
from specc.runs import aligned


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]  # a `Markup` cell is for `html` alone
    numeric: Collection[int] = ()  # the columns that hold our own numbers, and are set flush right

    def text(self) -> str:
        rows = [list(map(printable, row)) for row in (self.header, *self.rows)]
        for column in self.numeric:
            width = max(len(row[column]) for row in rows)
            for row in rows:
                row[column] = row[column].rjust(width)
        return aligned(rows)

    def markdown(self) -> str:
        rule = ["---:" if column in self.numeric else "---" for column in range(len(self.header))]
        rows = [
            [cell if column in self.numeric else _code_cell(cell) for column, cell in enumerate(row)]
            for row in self.rows
        ]
        return "\n".join(f"| {' | '.join(row)} |" for row in (self.header, rule, *rows))

    def html(self) -> Markup:
        rows = [self._html_row("th", self.header), *(self._html_row("td", row) for row in self.rows)]
        return Markup('<div class="wide"><table>{}</table></div>').format(Markup("\n").join(rows))

    def _html_row(self, tag: str, row: Sequence[str]) -> Markup:
        cells = [
            Markup('<{0} class="number">{1}</{0}>' if column in self.numeric else "<{0}>{1}</{0}>").format(
                tag, cell if isinstance(cell, Markup) else printable(cell)
            )
            for column, cell in enumerate(row)
        ]
        return Markup("<tr>{}</tr>").format(Markup().join(cells))


def code_span(text: str) -> str:
    """Markdown reads no tag, link, mention or emphasis inside backticks."""
    text = printable(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _code_cell(text: str) -> str:
    return code_span(text).replace("|", r"\|") if text.strip() else ""
