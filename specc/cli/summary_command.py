from pathlib import Path

import click

from specc.cli import options


@click.command("summary")
@click.argument("spec", type=options.PATH)
@click.option("--format", "form", type=click.Choice(["text", "json", "markdown"]), default="text")
@options.overrides
@options.code
def command(spec: Path, form: str, overrides: tuple[str, ...], code: tuple[Path, ...]) -> None:
    """List layers, shapes, parameters, memory and FLOPs.

    SPEC is a spec or a run. No weights are allocated and nothing is downloaded.

    \b
    Examples:
      specc summary penguins.yaml
      specc summary penguins.yaml --set params.width=64 --format json
    """
    from specc.pipeline.describing import describe
    from specc.report.summary_formats import as_json, as_markdown, as_text

    formats = {"text": as_text, "json": as_json, "markdown": as_markdown}
    click.echo(formats[form](describe(spec, overrides, code)))
