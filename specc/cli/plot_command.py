from pathlib import Path

import click

from specc.cli import options
from specc.diagnostics import printable

SUFFIXES = {".png": "png", ".svg": "svg", ".pdf": "pdf", ".dot": "dot", ".gv": "dot"}
SUFFIXES |= {".mmd": "mermaid", ".mermaid": "mermaid", ".md": "markdown"}
PICTURES = ("png", "svg", "pdf")


@click.command("plot")
@click.argument("paths", metavar="SPEC...", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--out", type=options.PATH, metavar="FILE", help="By default NAME.png; - is stdout.")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(dict.fromkeys(SUFFIXES.values()))),
    help="By default, by FILE's suffix. Without -o, text formats go to stdout.",
)
@click.option("--depth", type=click.IntRange(min=0), help="Open blocks only this many levels down.")
@click.option("--horizontal", is_flag=True, help="Draw the graph from left to right.")
@click.option("--curves", is_flag=True, help="Draw the learning curves of one run or several.")
@click.option("--embedding", metavar="LAYER", help="Draw what a run's layer makes of held-out data, in 2-D.")
@click.option("--color", metavar="FIELD", help="Colour the embedding by this field; by default by class.")
@click.option("--projection", type=click.Choice(["pca", "tsne"]), help="For the embedding; by default pca.")
@options.overrides
@options.code
def command(
    paths: tuple[Path, ...],
    out: Path | None,
    form: str | None,
    depth: int | None,
    horizontal: bool,
    curves: bool,
    embedding: str | None,
    color: str | None,
    projection: str | None,
    overrides: tuple[str, ...],
    code: tuple[Path, ...],
) -> None:
    """Draw the graph, learning curves or an embedding.

    The graph of a spec or a run comes as png, svg, pdf, dot or Mermaid, and needs no weights.

    \b
    Examples:
      specc plot penguins.yaml -o penguins.svg
      specc plot runs/penguins/001 runs/penguins/002 --curves
      specc plot runs/siamese/001 --embedding tower
    """
    form = form or _form_of(out)
    is_chart = curves or embedding is not None
    for is_wrong, message in [
        (curves and embedding is not None, "give --curves or --embedding, not both"),
        (len(paths) > 1 and not curves, "only --curves takes several runs"),
        (is_chart and form not in PICTURES, "curves and embeddings come as png, svg or pdf"),
        (is_chart and (depth is not None or horizontal), "--depth and --horizontal are for the graph"),
        (embedding is None and (color or projection), "--color and --projection are for --embedding"),
        (curves and overrides, "--set cannot change a run's curves"),
    ]:
        if is_wrong:
            raise click.UsageError(message)

    from specc.pipeline import plotting

    if curves:
        plot = plotting.curves(paths, form)
    elif embedding is not None:
        plot = plotting.embedding(paths[0], form, embedding, color, projection or "pca", overrides, code)
    else:
        plot = plotting.graph(paths[0], form, depth, horizontal, overrides, code)
    if out == Path("-") or (out is None and form not in PICTURES):
        click.echo(plot.content, nl=False)
        return
    out = out or Path(f"{plot.name}.{form}")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(plot.content)
    click.echo(printable(str(out)))


def _form_of(out: Path | None) -> str:
    if out is None or out == Path("-"):
        return "png"
    if out.suffix.lower() not in SUFFIXES:
        raise click.UsageError(f"end FILE in one of {', '.join(SUFFIXES)}, or give --format")
    return SUFFIXES[out.suffix.lower()]
