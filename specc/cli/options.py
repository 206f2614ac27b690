"""Options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)

overrides = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="PATH=VALUE",
    help="Override a setting, as in train.epochs=3.",
)
code = click.option(
    "--code",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE.py",
    help="Run this Python file, for the spec's code.NAME kinds.",
)
