from pathlib import Path

import click

from specc.cli import options
from specc.diagnostics import announce

FORMATS = ("keras", "yaml", "json", "saved_model", "onnx", "litert")


@click.command("export", short_help="Write a trained model in a format that needs no specc.")
@click.argument("run", type=options.PATH)
@click.option("--format", "form", type=click.Choice(FORMATS), required=True)
@click.option("-o", "--out", "target", type=options.PATH, required=True, help="The file or folder to write.")
@click.option("--part", metavar="NAME", help="Export only this shared model, block or layer.")
@click.option("--force", is_flag=True, help="Replace an earlier export.")
@options.overrides
@options.code
def command(
    run: Path,
    form: str,
    target: Path,
    part: str | None,
    force: bool,
    overrides: tuple[str, ...],
    code: tuple[Path, ...],
) -> None:
    """Write the model of RUN (a run folder, or a spec that has weights), load it again and compare it.

    `saved_model` takes raw fields and gives class names; the other formats take encoded inputs. `yaml` and
    `json` put the weights beside the file.

    \b
    Example:
      specc export runs/penguins/001 --format saved_model -o serving/penguins/1
    """
    from specc.pipeline.exporting import export

    exported = export(run, form, target, part=part, code=code, overrides=overrides, force=force)
    announce(exported.notes)
    for file in exported.files:
        click.echo(file)
