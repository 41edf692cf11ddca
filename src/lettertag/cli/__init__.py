"""The command line. Each command is a module here with a function `run`."""

import io
import logging
import signal
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from lettertag import __version__
from lettertag.cli.terminal import TellHandler, tell
from lettertag.errors import LettertagError

COMMANDS = (
    "tag",
    "redact",
    "train",
    "evaluate",
    "check",
    "audit",
    "suggest",
    "convert",
    "serve",
    "distill",
    "compare",
    "inspect",
    "models",
)
_INPUTS = ("text", "word_column", "tag_column", "model", "dev", "test", "predicted")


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


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The last of a repeated setting counts, as usual. The last input must not hide others."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, n in Counter(given).items():
            if n > 1 and not option.multiple and option.name in _INPUTS:
                raise LettertagError(f"{option.opts[0]} is given {n} times, and takes one value.")
        return super().parse_args(ctx, args)


@contextmanager
def _unwinding_when_stopped() -> Iterator[None]:
    """By default these signals end the process at once, which leaves drafts behind."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def make_app(commands: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_options)
    for name in commands:
        app.command(name, cls=_Command)(import_module(f"lettertag.cli.{name}").run)
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    # Importing only the command that was asked for keeps start-up short.
    app = make_app([name for name in arguments[:1] if name in COMMANDS] or COMMANDS)
    log = logging.getLogger("lettertag")
    log.setLevel(logging.INFO)
    log.handlers = [TellHandler()]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _unwinding_when_stopped():
            app(arguments, prog_name="lettertag")
    except (LettertagError, OSError) as error:  # The latter if standard output is full.
        tell(f"Error: {error}")
        sys.exit(2)
