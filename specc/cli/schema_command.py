import click


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of a spec, for editors.

    \b
    Example:
      specc schema > spec.schema.json
    """
    from specc.catalogue.schema import schema_text

    click.echo(schema_text(), nl=False)
