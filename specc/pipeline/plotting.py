"""What `specc plot` draws. Each kind of picture imports only what it needs: curves need no TensorFlow."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Plot:
    name: str  # for a file, without the suffix
    content: bytes


def graph(
    path: Path, form: str, depth: int | None, horizontal: bool, overrides: Sequence[str], code: Sequence[Path]
) -> Plot:
    from specc.pipeline.describing import describe

    summary = describe(path, overrides, code)

    from specc.report import graphviz
    from specc.report.diagram import diagram_of
    from specc.report.mermaid import as_mermaid

    diagram = diagram_of(summary, depth, horizontal)
    match form:
        case "mermaid":
            content = as_mermaid(diagram).encode()
        case "markdown":
            content = f"```mermaid\n{as_mermaid(diagram)}```\n".encode()
        case "dot":
            content = graphviz.as_dot(diagram).encode()
        case _:
            content = graphviz.draw(diagram, form)
    return Plot(summary.name, content)


def curves(folders: Sequence[Path], form: str) -> Plot:
    from specc.report import charts
    from specc.report.curves import curves
    from specc.report.selecting import runs_in

    return Plot("curves", charts.draw(curves(runs_in(folders)), form))


def embedding(
    path: Path,
    form: str,
    layer: str,
    color: str | None,
    projection: str,
    overrides: Sequence[str],
    code: Sequence[Path],
) -> Plot:
    from specc.pipeline.opening import open_trained

    trained = open_trained(path, code, overrides)

    from specc.pipeline.embedding import embedding_chart
    from specc.report import charts

    return Plot("embedding", charts.draw([embedding_chart(trained, layer, color, projection)], form))
