from pathlib import Path

import click

from specc.cli import options
from specc.diagnostics import listing, printable
from specc.diagnostics.formats import FORMATS


@click.command("validate")
@click.argument("paths", metavar="PATH...", type=options.PATH, nargs=-1, required=True)
@click.option("--no-data", is_flag=True, help="Open only specs; sizes that come from the data get stand-ins.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--format", "form", type=click.Choice(list(FORMATS)), default="text", show_default=True)
@options.overrides
@options.code
def command(
    paths: tuple[Path, ...],
    no_data: bool,
    strict: bool,
    form: str,
    overrides: tuple[str, ...],
    code: tuple[Path, ...],
) -> None:
    """Check specs, or folders of them, without training.

    Nothing is fetched or written, and no Python runs without --code.

    \b
    Examples:
      specc validate penguins.yaml
      specc validate models/ --no-data --strict --format github
    """
    from specc.pipeline.validating import Validation

    findings = Validation(overrides, code, read_data=not no_data).of_paths(paths)
    notes = [found for found in findings.diagnostics if found.severity == "note"]
    mistakes = [found for found in findings.diagnostics if found.severity != "note"]
    click.echo(FORMATS[form](mistakes), nl=False)
    for message in dict.fromkeys(note.message for note in notes):
        files = [note.position.file for note in notes if note.message == message and note.position]
        click.echo(printable(f"note: {listing(files, 3)}: {message}"), err=True)
    errors = sum(found.severity == "error" for found in mistakes)
    counts = [_counted(errors, "error"), _counted(len(mistakes) - errors, "warning")]
    click.echo(f"{_counted(findings.specs, 'spec')} checked: {', '.join(counts)}", err=True)
    if errors or (strict and mistakes):
        raise click.exceptions.Exit(1)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
