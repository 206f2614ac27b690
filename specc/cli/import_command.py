from pathlib import Path

import click

from specc.cli import options
from specc.diagnostics import announce


@click.command("import", short_help="Turn a Keras model file into a spec.")
@click.argument("model", type=options.PATH)
@click.option(
    "--weights", type=options.PATH, help="The model's weights, where they are in a file of their own."
)
@click.option("-o", "--out", "target", type=options.PATH, help="The spec to write; by default it is printed.")
@click.option("--keep-names", is_flag=True, help="Keep every layer's name, and fold no repeats.")
@click.option("--force", is_flag=True, help="Replace an earlier import.")
@options.code
def command(
    model: Path,
    weights: Path | None,
    target: Path | None,
    keep_names: bool,
    force: bool,
    code: tuple[Path, ...],
) -> None:
    """Write MODEL (YAML, JSON, .h5 or .keras, from Keras 1, 2 or 3) as a short spec.

    Nothing in the file is run. A Lambda's bytecode and a class that is not Keras's become marked places in
    the spec. Weights are converted, compared and written beside it.

    \b
    Example:
      specc import model.yaml --weights weights.h5 -o digits.yaml
    """
    from specc.pipeline.importing import import_model

    imported = import_model(model, target, weights=weights, code=code, keep_names=keep_names, force=force)
    announce(imported.notes)
    click.echo("\n".join(map(str, imported.files)) if target else imported.text.rstrip("\n"))
