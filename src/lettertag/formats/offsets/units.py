"""Turning offsets into code points, and judging whether they then fit their text."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import regex

from lettertag.formats.options import OffsetUnit
from lettertag.text.conventions import UNSPACED
from lettertag.text.spans import RuleKind, Stretch

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
# Korean has spaces, but none between a name and its particle.
_IN_WORD = regex.compile(rf"(?V1)[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}\p{{Hangul}}]]{{2}}")
_SUFFIX = regex.compile(r"s\b|\p{Hangul}")
_AFTER_PREFIX = regex.compile(r"[\p{Hebrew}\p{Arabic}]")
_CHARACTER_UNITS: tuple[OffsetUnit, ...] = ("code-points", "utf-16", "graphemes", "crlf-as-one")


class Marked(NamedTuple):
    """An annotation as its file gives it."""

    fragments: tuple[Stretch, ...]
    """None at all where the file only quotes the span."""
    label: str
    """Empty for a stretch that was marked and given no label."""
    line: int | None
    quote: str | None = None
    score: float | None = None
    rule: RuleKind | None = None
    is_rejected: bool = False
    """Someone said that it is wrong."""

    @classmethod
    def unreadable(cls, spelling: object, line: int | None) -> Marked:
        return cls((), repr(spelling)[:150], line)


Placed = list[Marked | None]
"""Marks in code points, with None for each that does not fit its text or its quote."""


def _pieces(text: str, unit: OffsetUnit) -> Iterator[tuple[int, int]]:
    """The length of each piece of the text, in code points and in the unit."""
    if unit == "utf-16":
        return ((1, 1 + (char > "\uffff")) for char in text)
    if unit == "utf-8":
        return ((1, len(char.encode("utf-8", "surrogatepass"))) for char in text)
    pattern = r"\X" if unit == "graphemes" else r"(?s)\r\n|."
    return ((len(match[0]), 1) for match in regex.finditer(pattern, text))


def _counts_code_points(text: str, unit: OffsetUnit) -> bool:
    if text.isascii():
        return unit in ("code-points", "utf-16", "utf-8") or "\r\n" not in text
    if unit == "utf-16":
        return not _ASTRAL.search(text)
    return unit == "code-points" or (unit == "crlf-as-one" and "\r\n" not in text)


def to_utf16(text: str) -> Callable[[int], int]:
    if _counts_code_points(text, "utf-16"):
        return int
    return list(accumulate((size for _, size in _pieces(text, "utf-16")), initial=0)).__getitem__


def with_end(marks: Sequence[Marked]) -> list[Marked]:
    """For a file whose ends are the last character or word of the span."""
    return [m._replace(fragments=tuple((a, b + 1) for a, b in m.fragments)) for m in marks]


def squeezed(text: str) -> str:
    return "".join(text.split())


def _fits(text: str, mark: Marked) -> bool:
    fragments, quote = mark.fragments, mark.quote
    for start, end in fragments:
        if not 0 <= start <= end <= len(text):
            return False
    if quote is None or quote == text[start:end]:
        return True
    found = squeezed("".join(text[start:end] for start, end in fragments))
    # Label Studio quotes a line break as the two characters \n.
    return found in (squeezed(quote), squeezed(re.sub(r"\\[nr]", "", quote)))


def _moved(
    text: str, marks: Sequence[Marked], starts: dict[int, int], ends: dict[int, int]
) -> Placed:
    moved = (
        m._replace(fragments=tuple((starts.get(a, -1), ends.get(b, -1)) for a, b in m.fragments))
        for m in marks
    )
    return [mark if _fits(text, mark) else None for mark in moved]


def from_words(text: str, marks: Sequence[Marked], words: Sequence[Stretch]) -> Placed:
    starts = {number: start for number, (start, _) in enumerate(words)}
    return _moved(text, marks, starts, {number: end for number, (_, end) in enumerate(words, 1)})


def from_unit(text: str, marks: Sequence[Marked], unit: OffsetUnit) -> Placed:
    if _counts_code_points(text, unit):
        return [mark if _fits(text, mark) else None for mark in marks]
    wanted = {offset for mark in marks for pair in mark.fragments for offset in pair}
    places, at, counted = {0: 0}, 0, 0
    for length, size in _pieces(text, unit):
        at, counted = at + length, counted + size
        if counted in wanted:
            places[counted] = at
    return _moved(text, marks, places, places)


def is_inside_word(text: str, at: int) -> bool:
    return at > 0 and _IN_WORD.match(text, at - 1) is not None


def may_be_before_suffix(text: str, end: int) -> bool:
    """People leave a genitive s or a Korean particle out of a span on purpose."""
    return _SUFFIX.match(text, end) is not None


def may_be_after_prefix(text: str, start: int) -> bool:
    """Hebrew and Arabic join a preposition to the name that follows it."""
    return _AFTER_PREFIX.match(text, start) is not None


def is_ragged(text: str, mark: Marked) -> bool:
    """Whether an edge is inside a word, or on the wrong side of a space."""
    return any(
        text[start : start + 1].isspace()
        or text[end - 1 : end].isspace()
        or is_inside_word(text, start)
        or is_inside_word(text, end)
        for start, end in mark.fragments
    )


def from_best_unit(
    text: str, marks: Sequence[Marked], usual: OffsetUnit
) -> tuple[Placed, OffsetUnit]:
    """Quoted text decides the unit. Without it the usual unit stands, unless that cuts words
    and another puts every span on their edges."""
    first = from_unit(text, marks, usual)
    if text.isascii() and "\r\n" not in text:
        return first, usual
    quoted, all_fit = any(mark.quote is not None for mark in marks), None not in first
    best, best_unit = first, usual
    # Bytes shift offsets so far that they could fit by chance.
    last: tuple[OffsetUnit, ...] = ("utf-8",) if quoted or not all_fit else ()
    for unit in dict.fromkeys([usual, *_CHARACTER_UNITS, *last]):
        placed = first if unit == usual else from_unit(text, marks, unit)
        if quoted and placed.count(None) < best.count(None):
            best, best_unit = placed, unit
        if all(mark and (quoted or not is_ragged(text, mark)) for mark in placed):
            return placed, usual if placed == first else unit
    return best, best_unit
