from pathlib import Path

import click

from specc.cli import options
from specc.diagnostics import announce


@click.command("runs")
@click.argument("folders", nargs=-1, type=options.PATH)
@click.option("--by", metavar="SCORE", help="Rank by this, as in test_accuracy; by default by the monitor.")
@click.option("--mode", type=click.Choice(["min", "max"]), help="Whether the lowest or the highest is best.")
@click.option("--together", is_flag=True, help="Rank the runs of all specs in one table.")
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table")
def command(folders: tuple[Path, ...], by: str | None, mode: str | None, together: bool, form: str) -> None:
    """Rank runs, with the settings in which they differ.

    FOLDERS are runs, or hold runs; by default it is runs/.

    \b
    Examples:
      specc runs
      specc runs runs/penguins --by test_accuracy --format json
    """
    from specc.report.ranking import as_json, as_text, rank, read_entries
    from specc.report.selecting import runs_in
    from specc.runs import ROOT, find_runs, is_run

    entries, warnings = read_entries(runs_in(folders) if folders else find_runs(ROOT))
    announce(warnings)
    rankings = rank(entries, by, mode, together or (bool(folders) and all(map(is_run, folders))))
    if form == "json":
        click.echo(as_json(rankings))
    elif rankings:
        click.echo(as_text(rankings))
    else:
        click.echo("There are no runs yet: `specc train SPEC` makes one.", err=True)
