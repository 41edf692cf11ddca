"""Printing users' text safely."""

import json
import logging
import sys
from collections.abc import Iterable, Sequence

import typer

from lettertag.text.document import Document
from lettertag.text.highlighting import colour_number, marked_up, printable

_COLOURS = ("cyan", "yellow", "magenta", "green", "blue", "red")


def say(*lines: str) -> None:
    typer.echo(printable("\n".join(lines)))


def say_json(value: object) -> None:
    typer.echo(json.dumps(value))  # In ASCII, which every terminal and locale passes unchanged.


def tell(message: str) -> None:
    """For what is not the result: progress, notes and errors."""
    typer.echo(printable(message), file=sys.stderr)


class TellHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


def _colour(label: str) -> str:
    return _COLOURS[colour_number(label, len(_COLOURS))]


def _piece(text: str, label: str | None) -> str:
    text = printable(text)
    return text if label is None else typer.style(text, _colour(label), bold=True)


def _brackets(label: str) -> tuple[str, str]:
    return "[", f" {typer.style(printable(label), _colour(label), reverse=True)}]"


def show_highlighted(document: Document, *, names_file: bool = False) -> None:
    file = typer.style(printable(f"{document.file}: "), dim=True) * names_file
    shown = marked_up(document, _piece, _brackets)
    typer.echo((file + shown).rstrip("\n"))


def table(rows: Iterable[Sequence[object]]) -> list[str]:
    """Aligned lines: the first column to the left, the others to the right."""
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in cells
    ]
