"""Splitting a megabyte of tidy rows at once, with no string made for a cell that nobody reads."""

from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lettertag.formats.conll.layout import NEW_DOCUMENT
from lettertag.formats.origins import ColumnLayout, Lines

Places = NDArray[np.intp]
_KEEP = "surrogatepass"
_TAB, _LINE_FEED, _SPACE = 9, 10, 32


class Blocks(NamedTuple):
    """Each field has an item for each block. Lines count from the text's first, which is 0."""

    kept: Iterable[Lines]
    first_lines: list[int]
    first_word_lines: list[int]
    parts: Iterable[slice]
    """Of the lists that `cells` gives."""
    are_regular: list[bool]
    start_documents: list[bool]


class Grid:
    """The lines of a text that ends in LF, in blocks that empty lines divide.

    A block is regular if it has words, and nothing but comments and full rows with single
    separators. The others are for a parser that goes line by line.
    """

    def __init__(self, text: str, layout: ColumnLayout, is_comment: Callable[[str], bool]) -> None:
        self._layout = layout
        self._scan(text)
        if ((last := self._codes[self._ends - 1]) == _TAB).any() or (last == _SPACE).any():
            self._scan(text := "\n".join([line.rstrip(" \t") for line in text.split("\n")]))
        self.n_lines = len(self._ends)
        self._is_filled = self._starts < self._ends
        is_row, self._is_new_document = self._find_rows(is_comment)
        self._is_odd = is_row & self._odd_lines()
        self._is_word = is_row & ~self._is_odd
        if layout.indexed:
            self._leave_out_ranges()
        self._rows = np.flatnonzero(self._is_word)
        # Where both cells of each row are wanted, splitting everything is quicker than picking.
        separator = "\t" if layout.tabs else " "
        cells = text.replace(separator, "\n").split("\n") if layout.width == 2 else []
        self._all_cells = cells if len(cells) == len(self._cuts) + 1 else []

    def _scan(self, text: str) -> None:
        self._data = text.encode(errors=_KEEP)
        self._codes = np.frombuffer(self._data, np.uint8)
        # Where each cell ends, and which of those cells is each line's last and first.
        self._cuts = np.flatnonzero(self._codes <= (_LINE_FEED if self._layout.tabs else _SPACE))
        self._lasts = np.flatnonzero(self._codes[self._cuts] == _LINE_FEED)
        self._firsts = np.append(0, self._lasts[:-1] + 1)
        self._ends = self._cuts[self._lasts]
        self._starts = np.append(0, self._ends[:-1] + 1)

    def _texts(self, starts: Places, ends: Places) -> Iterator[str]:
        pieces = map(self._data.__getitem__, map(slice, starts.tolist(), ends.tolist()))
        return map(bytes.decode, pieces, repeat("utf-8"), repeat(_KEEP))

    def _byte(self, lines: Places | slice, number: int) -> NDArray[np.uint8]:
        """Of each line, or its LF if it is shorter."""
        places: Places = np.minimum(self._starts[lines] + number, self._ends[lines])
        return self._codes.take(places)

    def _where(self, test: Callable[[str], object], lines: Places) -> Places:
        texts = self._texts(self._starts[lines], self._ends[lines])
        return lines.compress(list(map(bool, map(test, texts))))

    def _find_rows(
        self, is_comment: Callable[[str], bool]
    ) -> tuple[NDArray[np.bool], NDArray[np.bool]]:
        comments = np.flatnonzero(self._codes[self._starts] == ord("#"))
        if not self._layout.indexed:
            comments = self._where(is_comment, comments)
        is_row, is_new_document = self._is_filled.copy(), np.zeros_like(self._is_filled)
        is_row[comments] = False
        has_n = (self._byte(comments, 1) == ord("n")) | (self._byte(comments, 2) == ord("n"))
        is_new_document[self._where(NEW_DOCUMENT.match, comments[has_n])] = True
        return is_row, is_new_document

    def _odd_lines(self) -> NDArray[np.bool]:
        layout, cuts, first = self._layout, self._cuts, self._codes[self._starts]
        is_odd: NDArray[np.bool] = self._lasts - self._firsts != layout.width - 1
        may_be_marker = (first == ord("-")) & (self._byte(slice(None), 1) | 32 == ord("d"))
        is_odd |= (first <= _SPACE) | may_be_marker
        separators = self._codes[cuts]
        is_flaw = (separators != _LINE_FEED) & (separators != (_TAB if layout.tabs else _SPACE))
        if not layout.tabs:
            is_flaw[1:] |= np.diff(cuts) == 1
        is_odd[np.searchsorted(self._ends, cuts[is_flaw])] = True
        return is_odd

    def _leave_out_ranges(self) -> None:
        """Multiword tokens and empty nodes, numbered like 2-3 and 5.1, are no words."""
        lines = np.flatnonzero(self._is_word)
        sizes = self._cuts[self._firsts[lines]] - self._starts[lines]
        self._is_odd[lines[sizes > 7]] = True
        for number in range(7):
            lines, sizes = lines[sizes > number], sizes[sizes > number]
            code = self._codes[self._starts[lines] + number]
            is_joint = (code == ord("-")) | (code == ord("."))
            is_joint &= (number > 0) & (sizes > number + 1) & self._is_word[lines]
            self._is_word[lines[is_joint]] = False
            self._is_odd[lines[~is_joint & ((code < ord("0")) | (code > ord("9")))]] = True

    def cells(self, column: int) -> list[str]:
        """A list for `Blocks.parts` to index. Call this first, since it may find more odd rows."""
        rows = self._rows
        last = self._firsts[rows] + column
        starts, ends = self._cuts[last - 1] + 1 if column else self._starts[rows], self._cuts[last]
        is_padded = (self._codes[starts] <= _SPACE) | (self._codes[ends - 1] == _SPACE)
        self._is_odd[rows[is_padded]] = True
        if self._all_cells or not len(rows):
            return self._all_cells[column:] if column else self._all_cells
        # Each byte's place is one more than the last, except where a cell starts.
        stops = np.cumsum(ends - starts + 1)
        steps = np.ones(stops[-1], np.intp)
        steps[0], steps[stops[:-1]] = starts[0], starts[1:] - ends[:-1]
        picked = self._codes.take(steps.cumsum(out=steps))
        picked[stops - 1] = _LINE_FEED
        return str(picked.data, "utf-8", _KEEP).split("\n")

    def blocks(self) -> Blocks:
        edges = np.flatnonzero(np.diff(self._is_filled, prepend=False, append=False))
        firsts, stops = edges[::2], edges[1::2]

        def has_any(flags: NDArray[np.bool], first: Places, stop: Places) -> NDArray[np.bool]:
            lines = np.flatnonzero(flags)
            return np.greater(np.searchsorted(lines, stop), np.searchsorted(lines, first))

        bounds = np.searchsorted(self._rows, edges)
        lows, highs = bounds[::2], bounds[1::2]
        tops = np.minimum(np.append(self._rows, self.n_lines)[lows], stops)
        is_irregular = (lows == highs) | has_any(self._is_odd, firsts, stops)
        is_irregular |= has_any(self._is_new_document, tops, stops)
        word_lines: list[list[int] | range]
        word_lines = list(map(range, (tops - firsts).tolist(), (stops - firsts).tolist()))
        has_gaps = stops - tops != highs - lows
        parts = map(slice, lows.tolist(), highs.tolist())
        if self._all_cells:
            is_irregular |= has_gaps
            extents = self._firsts[np.minimum(tops, stops - 1)], self._lasts[stops - 1]
            parts = map(slice, *(places.tolist() for places in extents), repeat(2))
        for at in np.flatnonzero(has_gaps).tolist():
            word_lines[at] = (self._rows[lows[at] : highs[at]] - firsts[at]).tolist()
        return Blocks(
            map(Lines, self._texts(self._starts[firsts], self._ends[stops - 1]), word_lines),
            firsts.tolist(),
            tops.tolist(),
            parts,
            (~is_irregular).tolist(),
            has_any(self._is_new_document, firsts, tops).tolist(),
        )
