from pathlib import Path

import click

from specc.cli import options


@click.command("train")
@click.argument("spec", type=options.PATH, required=False)
@click.option(
    "--out", type=options.PATH, metavar="DIR", help="A new or empty folder, in place of runs/NAME/NNN."
)
@click.option("--resume", type=options.PATH, metavar="RUN", help="Carry on a run from its last checkpoint.")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress and no warnings.")
@options.overrides
@options.code
def command(
    spec: Path | None,
    out: Path | None,
    resume: Path | None,
    quiet: bool,
    overrides: tuple[str, ...],
    code: tuple[Path, ...],
) -> None:
    """Train, evaluate and export a spec.

    Ctrl-C saves a checkpoint. A resumed run ends exactly as an unbroken one would.

    \b
    Examples:
      specc train penguins.yaml --set train.epochs=20
      specc train --resume runs/penguins/001
      specc train --resume runs/penguins/001 --set train.epochs=40
    """
    path = spec or resume
    if path is None:
        raise click.UsageError("give a SPEC, or --resume RUN")
    if resume and (spec or out):
        raise click.UsageError("--resume takes no SPEC and no --out: the run has its own")

    from specc.pipeline.training import train
    from specc.runs import Run
    from specc.runs.closing import closing_text
    from specc.training.interruptions import Interrupted

    try:
        result = train(path, overrides, code, out, resume=resume is not None, quiet=quiet)
    except Interrupted as interruption:
        raise click.exceptions.Exit(interruption.exit_status) from None
    if result.folder:
        click.echo(err=True, nl=not quiet)
        click.echo(closing_text(Run(result.folder)))
    if result.problems:
        raise click.exceptions.Exit(1)
