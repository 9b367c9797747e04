"""The `heeflow` command: its sub-commands, and how failures become exit statuses."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from heeflow.cli.graphs import check, draw, ops, schema
from heeflow.cli.run import run
from heeflow.errors import HeeflowError, InputError

app = typer.Typer(
    help="Search a high-resolution image, then answer from what was found.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(run)
for module, name in (("evaluate", "eval"), ("compare", "compare"), ("scenes", "scenes"), ("serve", "serve")):
    if find_spec(f"heeflow.cli.{module}"):
        app.command(name)(getattr(import_module(f"heeflow.cli.{module}"), module))
for command in (check, draw, ops, schema):
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    """Exit 0 when done, 2 for bad input and 1 for any other failure."""
    try:
        app(arguments, prog_name="heeflow")
    except (HeeflowError, OSError, MemoryError) as error:
        if os.environ.get("HEEFLOW_DEBUG"):
            raise
        print(f"heeflow: {str(error) or 'out of memory'}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
