from pathlib import Path

import click

from specc.cli import options


@click.command("predict", short_help="Run a trained model on new, raw data.")
@click.argument("run", type=options.PATH)
@click.argument("data", nargs=-1)
@click.option(
    "-o",
    "--out",
    "target",
    type=options.PATH,
    help="A .csv, .tsv, .json, .jsonl, .npz or .npy file to write.",
)
@click.option("--text", "texts", multiple=True, metavar="TEXT", help="A text to predict, in place of DATA.")
@click.option("--layer", metavar="NAME", help="Give this layer's output, such as an embedding.")
@click.option("--part", metavar="NAME", help="Run only this shared model or block.")
@click.option("--top", type=click.IntRange(1), default=1, metavar="K", help="Give the K likeliest classes.")
@click.option("--keep", multiple=True, metavar="FIELD", help="Copy this column of DATA, such as an id.")
@options.overrides
@options.code
def command(
    run: Path,
    data: tuple[str, ...],
    target: Path | None,
    texts: tuple[str, ...],
    layer: str | None,
    part: str | None,
    top: int,
    keep: tuple[str, ...],
    overrides: tuple[str, ...],
    code: tuple[Path, ...],
) -> None:
    """Predict with RUN (a run folder, or a spec that has weights): one row out for each row in, as CSV.

    DATA are tables, files of arrays, images, text files or folders, or FIELD=FILE for each field.

    \b
    Examples:
      specc predict runs/penguins/001 new.csv --keep id -o answers.csv
      specc predict runs/pets/001 photos/ --top 3
      specc predict runs/sms/001 --text "You have won a prize"
    """
    if bool(data) == bool(texts):
        raise click.UsageError("give DATA or --text, and not both")

    from specc.pipeline.predicting import Query, predict

    predict(run, Query(data, texts, layer, part, top, keep), target, code, overrides)
    if target:
        click.echo(target)
