"""Changing a text while remembering where each part of it came from."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from lettertag.text.spans import Stretch

Edit = tuple[int, int, str]
"""A start, an end, and what is shown in their place. That is never longer, so that every shown
character has a given one of its own."""


class _Shifts(NamedTuple):
    """For the edits that shorten a text, in order."""

    for_starts: list[int]
    """The shown offset from which each moves a start."""
    for_ends: list[int]
    """The same for an end, which stays before what was removed after it."""
    totals: list[int]
    """How many characters are gone before each, and then in all."""


class Shown(NamedTuple):
    text: str
    steps: tuple[_Shifts, ...] = ()
    """The last round of edits comes first."""

    def edited(self, edits: Iterable[Edit]) -> Shown:
        """With edits that are in order and do not overlap. With none, it is the same object."""
        text, at, gone = self.text, 0, 0
        parts: list[str] = []
        shifts = for_starts, for_ends, totals = _Shifts([], [], [0])
        for start, end, new in edits:
            parts += text[at:start], new
            at = end
            if len(new) < end - start:
                gone += end - start - len(new)
                for_starts.append(end - gone)
                for_ends.append(end - gone + (not new))
                totals.append(gone)
        if not parts:
            return self
        return Shown("".join([*parts, text[at:]]), (shifts, *self.steps) if gone else self.steps)

    def given(self, start: int, end: int) -> Stretch:
        """Where a stretch of the shown text lies in the text as it was given."""
        for for_starts, for_ends, totals in self.steps:
            start += totals[bisect_right(for_starts, start)]
            end += totals[bisect_right(for_ends, end)]
        return start, end
