import shlex
from pathlib import Path
from typing import Any

import click

from specc.cli import options
from specc.diagnostics import announce, printable


@click.command("init", short_help="Write a first spec for a table or a folder.")
@click.argument("data", type=options.PATH, required=False)
@click.option("--target", metavar="COLUMN", help="The table's column to predict.")
@click.option("-o", "--out", type=options.PATH, help="The spec to write; by default it is named after DATA.")
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@click.option("--names", metavar="A,B,C", help="The columns' names, for a table without a header.")
@click.option("--encoding", help="The table's encoding, such as cp1252, if it is not UTF-8.")
@click.option("--delimiter", help="The character between the table's cells.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The table's decimal mark.")
@click.option("--skip", type=click.IntRange(0), metavar="N", help="How many lines come before the table.")
@click.option("--sheet", help="The workbook's sheet.")
def command(data: Path | None, target: str | None, out: Path | None, force: bool, **table: Any) -> None:
    """Write a short spec for DATA that trains as it stands.

    DATA is a table, or a folder with a sub-folder of images or text files for each class. Without DATA, the
    spec has made-up data.

    \b
    Examples:
      specc init penguins.csv --target species
      specc init photos/ -o pets.yaml
    """
    from specc.pipeline.starting import start

    given = {name: value for name, value in table.items() if value is not None}
    if "names" in given:
        given["names"] = [name.strip() for name in given["names"].split(",")]
    written, notes = start(data, target, given, out, force)
    announce(notes)
    click.echo(printable(f"Wrote {written}. Train it with: specc train {shlex.quote(str(written))}"))
