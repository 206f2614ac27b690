import shlex
from pathlib import Path

import click

from specc.cli import options
from specc.diagnostics import error, printable


@click.command("sweep")
@click.argument("spec", type=options.PATH)
@click.option(
    "--jobs", type=click.IntRange(min=1), default=1, help="Trials at a time, up to one for each core."
)
@click.option("--out", type=options.PATH, metavar="DIR", help="The sweep's folder. Give it again to resume.")
@click.option(
    "--storage",
    metavar="URL",
    envvar="SPECC_STORAGE",
    show_envvar=True,
    help="A PostgreSQL database, to share the study between machines.",
)
@click.option("--study", metavar="NAME", help="The study's name in the storage; by default the spec's.")
@options.overrides
@options.code
def command(
    spec: Path,
    jobs: int,
    out: Path | None,
    storage: str | None,
    study: str | None,
    overrides: tuple[str, ...],
    code: tuple[Path, ...],
) -> None:
    """Search the params that the spec lists under `sweep`.

    Each trial is an ordinary run. The sweep ends with a ranked table and best.yaml.

    \b
    Examples:
      specc sweep penguins.yaml --jobs 2
      specc sweep penguins.yaml --storage postgresql://me@db.example.com/studies
    """
    from specc.pipeline.sweeping.ranking import table
    from specc.pipeline.sweeping.search import Sweep, search
    from specc.pipeline.training import Request
    from specc.training.interruptions import Interrupted

    try:
        ranking = search(Sweep(Request(spec, overrides, code, out), jobs, study), storage)
    except Interrupted as interruption:
        raise click.exceptions.Exit(interruption.exit_status) from None
    click.echo(err=True)
    click.echo(table(ranking))
    if ranking.best_spec:
        flags = [word for path in code for word in ("--code", str(path))]
        train = shlex.join(["specc", "train", str(ranking.best_spec), *flags])
        click.echo(f"\nTo train the best: {printable(train)}")
    elif all(standing.state != "running" for standing in ranking.standings):
        raise error("no-trial-finished", "no trial finished", None, "the table gives each one's reason")
