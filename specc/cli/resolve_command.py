import json
from pathlib import Path

import click

from specc.cli import options


@click.command("resolve")
@click.argument("spec", type=options.PATH)
@click.option("--format", "form", type=click.Choice(["yaml", "json"]), default="yaml", show_default=True)
@options.overrides
def command(spec: Path, form: str, overrides: tuple[str, ...]) -> None:
    """Print a spec with its bases, params and defaults filled in.

    Its paths are relative to the working directory.

    \b
    Example:
      specc resolve penguins.yaml --set params.width=64
    """
    from specc.spec import document, load, to_yaml

    settings = document(load(spec, overrides))
    click.echo(json.dumps(settings, indent=2) if form == "json" else to_yaml(settings).rstrip("\n"))
