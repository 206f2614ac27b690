"""report.html: one file, with no script and nothing to fetch."""

from collections.abc import Iterable
from importlib.resources import files

from markupsafe import Markup

from specc.diagnostics import printable
from specc.report import graphviz
from specc.report.curves import curves
from specc.report.diagram import diagram_of
from specc.report.markup import figures, joined, panel, section, side_by_side
from specc.report.spelling import counted
from specc.report.summary import Summary
from specc.report.summary_formats import layer_table, sharing, totals
from specc.report.tables import Table
from specc.runs import Record, Run, shown
from specc.spec.reading import read_text

_LARGEST_GRAPH = 200  # in boxes and bends; more take long to lay out, and cannot be read on a page
_MOST_LAYER_ROWS = 500
_MOST_CURVES = 18
_PAGE = Markup("""\
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<header><h1>{title}</h1><p>{description}</p></header>
{sections}
</body>
</html>
""")


def page(run: Run, summary: Summary, description: str, findings: Iterable[Markup]) -> str:
    record = run.record()
    sections = [
        _scores(run, record),
        section("Learning curves", figures(curves([run])[:_MOST_CURVES] if run.history() else [])),
        *findings,
        _model(summary),
        section("Spec", Markup("<pre>{}</pre>").format(read_text(run.spec))),
        _provenance(run, record),
    ]
    return _PAGE.format(
        title=printable(f"{record.name}, run {run.folder.absolute().name}"),
        description=printable(" ".join(description.split())),
        style=Markup(files(__package__).joinpath("page.css").read_text("utf-8")),
        sections=joined(sections),
    )


def _scores(run: Run, record: Record) -> Markup:
    metrics = run.metrics()
    names = {name: None for scores in metrics.values() for name in scores}
    rows = [[name, *(shown(scores.get(name)) for scores in metrics.values())] for name in names]
    table = Table(["", *metrics], rows, numeric=range(1, len(metrics) + 1))
    note = f"With the weights of epoch {record.kept_epoch} of {len(run.history())}"
    note += f", the best by {record.monitor}" if record.keep == "best" else ""
    note += f"; stopped by {record.stopped_by}." if record.stopped_by else "."
    return section("Scores", table.html(), note=note)


def _model(summary: Summary) -> Markup:
    tables = {"Layers": summary.layers} | {
        f"{name}: {sharing(model)}": model.layers for name, model in summary.shared.items()
    }
    panels = [
        panel(
            title,
            layer_table(layers[:_MOST_LAYER_ROWS]).html(),
            f"The first {_MOST_LAYER_ROWS}; `specc summary` lists all." * (len(layers) > _MOST_LAYER_ROWS),
        )
        for title, layers in tables.items()
    ]
    details = Markup('<div class="layers">{}</div>').format(joined(panels))
    return section("Model", _facts(totals(summary)), side_by_side([_graph(summary), details]))


def _graph(summary: Summary) -> Markup:
    for depth in (None, 1, 0):
        if (diagram := diagram_of(summary, depth)).size <= _LARGEST_GRAPH:
            svg = graphviz.draw(diagram, "svg").decode()
            note = "" if depth is None else "Blocks are folded; `specc plot` opens them."
            return panel(
                "Graph", Markup("<figure>{}</figure>").format(Markup(svg[svg.index("<svg") :])), note
            )
    return panel("Graph", Markup(), "It is too large for this page; `specc plot` draws it.")


def _provenance(run: Run, record: Record) -> Markup:
    seconds = sum(row.get("seconds", 0) for row in run.history())
    rows = ", ".join(f"{it['rows']:,} {split}" for split, it in record.data_fingerprint.items())
    facts = {
        "Started": record.started,
        "Training": f"{counted(len(run.history()), 'epoch')} in {seconds:,.1f} s, plan {record.plan}",
        "Rows": rows,
        "Versions": ", ".join(f"{name} {version}" for name, version in record.versions.items()),
        "Git commit": record.git_commit,
    }
    return section("Run", _facts((what, text) for what, text in facts.items() if text))


def _facts(facts: Iterable[tuple[str, str]]) -> Markup:
    return Markup("<dl>{}</dl>").format(joined(Markup("<dt>{}</dt><dd>{}</dd>").format(*it) for it in facts))
