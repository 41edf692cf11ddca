"""Showing how training goes, on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.progress import track

from lettertag.text.highlighting import printable


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


class Progress:
    def __init__(self, *, quiet: bool) -> None:
        self._console = Console(file=sys.stderr, quiet=quiet)
        self.started = time.perf_counter()

    def say(self, message: str) -> None:
        self._console.print(
            printable(message), markup=False, highlight=False, emoji=False, soft_wrap=True
        )

    def each[T](self, steps: Sequence[T], title: str) -> Iterator[T]:
        """On a terminal, shows a bar while the steps are taken."""
        shown: Iterable[T] = steps
        if self._console.is_terminal and not self._console.quiet:
            shown = track(steps, title, console=self._console, transient=True, refresh_per_second=2)
        return iter(shown)
