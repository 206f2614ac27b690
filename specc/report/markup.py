"""The pieces of the page. `Markup` escapes every string that is put into it."""

from collections.abc import Iterable

from markupsafe import Markup

from specc.diagnostics import printable
from specc.report.charts import Chart, as_svg


def section(title: str, *parts: Markup, note: str = "") -> Markup:
    return Markup("<section><h2>{}</h2>{}{}</section>").format(printable(title), _note(note), joined(parts))


def panel(title: str, body: Markup, note: str = "") -> Markup:
    return Markup('<div class="panel"><h3>{}</h3>{}{}</div>').format(printable(title), _note(note), body)


def side_by_side(parts: Iterable[Markup]) -> Markup:
    return Markup('<div class="row">{}</div>').format(joined(parts))


def figures(charts: Iterable[Chart]) -> Markup:
    return side_by_side(Markup("<figure>{}</figure>").format(Markup(as_svg([chart]))) for chart in charts)


def joined(parts: Iterable[Markup]) -> Markup:
    return Markup("\n").join(parts)


def _note(text: str) -> Markup:
    pieces = printable(text).split("`")
    styled = [Markup("<code>{}</code>" if index % 2 else "{}").format(it) for index, it in enumerate(pieces)]
    return Markup('<p class="note">{}</p>').format(Markup().join(styled)) if text else Markup()
