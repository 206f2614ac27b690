from pathlib import Path

import click

from specc.cli import options


@click.command("diff")
@click.argument("before", type=options.PATH)
@click.argument("after", type=options.PATH)
@click.option("--format", "form", type=click.Choice(["text", "markdown"]), default="text")
@options.overrides
@options.code
def command(before: Path, after: Path, form: str, overrides: tuple[str, ...], code: tuple[Path, ...]) -> None:
    """Show what changed between two specs or runs.

    It compares settings, layers, shapes and parameters, and the scores of two runs. --set applies to AFTER.

    \b
    Examples:
      specc diff runs/penguins/001 penguins.yaml
      specc diff old.yaml new.yaml --format markdown
    """
    from specc.pipeline.describing import sides
    from specc.report.diff import as_markdown, as_text

    click.echo((as_text if form == "text" else as_markdown)(*sides(before, after, overrides, code)))
