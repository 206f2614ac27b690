"""The `specc` command, and the one place where a failure becomes a message and an exit status."""

from importlib import import_module
from typing import Any

import click

from specc import __version__
from specc.diagnostics import Diagnostic, Position, SpeccError, announce

COMMANDS = [
    "init", "validate", "summary", "plot", "train", "evaluate", "predict", "export", "import",
    "diff", "runs", "sweep", "resolve", "schema",
]  # fmt: skip


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"specc.cli.{cmd_name}_command").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SpeccError as failure:
            announce(failure.diagnostics)
        except BrokenPipeError:
            raise  # click ends quietly, as `specc ... | head` expects
        except OSError as failure:
            position = Position(str(failure.filename)) if failure.filename else None
            advice = "check the path, its permissions and the free space on its disk"
            announce([Diagnostic("file", failure.strerror or str(failure), position, advice)])
        raise click.exceptions.Exit(1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="specc")
def main() -> None:
    """Check, train and export a Keras model that is written as a YAML or JSON spec.

    \b
    Example:
      specc init penguins.csv --target species
      specc train penguins.yaml
    """
