import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from specc.cli import options
from specc.diagnostics import printable
from specc.runs import aligned, shown
from specc.runs.atomic import without_nan

if TYPE_CHECKING:
    from specc.pipeline.evaluating import Evaluation

_MOST_ROWS, _MOST_COLUMNS = 100, 26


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

    found = evaluate(run, data, split, code, overrides)
    if form == "json":
        click.echo(json.dumps(without_nan(asdict(found)), indent=2))
    else:
        click.echo("\n\n".join(_sections(found)))


def _sections(found: "Evaluation") -> Iterator[str]:
    yield printable(f"{found.data}: {found.rows:,} rows")
    yield aligned([[name, shown(score)] for name, score in found.metrics.items()])
    if found.errors:
        yield _table("in its own unit", found.errors)
    for output, scores in found.classes.items():
        per_class, matrix = scores["per_class"], scores["confusion_matrix"]
        if len(per_class) > _MOST_ROWS:
            commonest = sorted(per_class, key=lambda name: -per_class[name]["support"])[:_MOST_ROWS]
            yield _table(output, {name: per_class[name] for name in commonest})
            yield f"These are the commonest of {len(per_class):,} classes; `--format json` has all."
            continue
        yield _table(output, per_class)
        if matrix and len(matrix) > _MOST_COLUMNS:
            yield "The confusion matrix is too wide to show; `--format json` has it."
        elif matrix:
            rows = {
                name: dict(zip(per_class, row, strict=True))
                for name, row in zip(per_class, matrix, strict=True)
            }
            yield "Confusion matrix\n" + _table("true \\ predicted", rows)


def _table(corner: str, rows: Mapping[str, Mapping[str, Any]]) -> str:
    header = [corner, *next(iter(rows.values()))]
    return aligned([header, *([name, *map(shown, row.values())] for name, row in rows.items())])
