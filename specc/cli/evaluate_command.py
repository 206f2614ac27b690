from pathlib import Path

import click

from specc.cli import options


@click.command("evaluate", short_help="Score a trained model on its test rows or on new data.")
@click.argument("run", type=options.PATH)
@click.argument("data", nargs=-1)
@click.option(
    "--split", type=click.Choice(["train", "validation", "test"]), help="Score these rows of the run."
)
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
@options.overrides
@options.code
def command(
    run: Path,
    data: tuple[str, ...],
    split: str | None,
    form: str,
    overrides: tuple[str, ...],
    code: tuple[Path, ...],
) -> None:
    """Score RUN on DATA, or on its test rows (without any, on its validation rows).

    Classes get a table of precision and recall, and a confusion matrix.

    \b
    Examples:
      specc evaluate runs/penguins/001
      specc evaluate runs/penguins/001 next_season.csv --format json
    """
    if data and split:
        raise click.UsageError("give DATA or --split, and not both")

    from specc.pipeline.evaluating import evaluate
    from specc.pipeline.evaluation_text import as_json, as_text

    found = evaluate(run, data, split, code, overrides)
    click.echo(as_json(found) if form == "json" else as_text(found))
