"""The command line. Each command is a module here with a function `run`."""

import io
import logging
import sys
from importlib import import_module
from typing import Annotated

import typer

from lettertag import __version__
from lettertag.cli.terminal import TellHandler, tell
from lettertag.errors import LettertagError

COMMANDS = (
    "tag",
    "train",
    "evaluate",
    "check",
    "convert",
    "serve",
    "distill",
    "compare",
    "inspect",
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"lettertag {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Label words with character-aware BiLSTM-CRF models."""


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_options)
    # Importing only the command that was asked for keeps start-up short.
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        app.command(name)(import_module(f"lettertag.cli.{name}").run)

    log = logging.getLogger("lettertag")
    log.setLevel(logging.INFO)
    log.handlers = [TellHandler()]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="lettertag")
    except (LettertagError, OSError) as error:  # The latter if standard output is full.
        tell(f"Error: {error}")
        sys.exit(2)
