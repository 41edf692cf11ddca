"""Taking away quote marks, and joining the lines that were wrapped."""

import re
from collections.abc import Iterator
from itertools import accumulate

from lettertag.text.shown.edits import Edit
from lettertag.text.shown.hyphens import Hyphens
from lettertag.text.shown.wraps import HYPHENS, find_wraps, is_unspaced

_QUOTE_MARKS = re.compile(r"[\ufeff \t]*>(?:[ \t]{0,2}>)*")
_NO_QUOTE = re.compile(r"[\d=:.<_$£€]")  # As in `>5 km`, `>= 2` and `>:(`.
_PADDING = re.compile(r"  +")


def _quote_marks(lines: list[str]) -> list[str]:
    """What each line begins with, if it is quoted."""
    marks = [found[0] if (found := _QUOTE_MARKS.match(line)) else "" for line in lines]
    around = zip(lines, ["", *marks], marks, [*marks[1:], ""], strict=False)
    return [
        own if not own or before or after or not _NO_QUOTE.match(line, len(own)) else ""
        for line, before, own, after in around
    ]


def _joint(line: str, following: str, hyphens: Hyphens) -> tuple[int, str]:
    """How many characters a wrapped line loses at its end, and what joins it to the next."""
    if line[-1] in HYPHENS and line[-2:-1].isalnum():
        before, after = line.rsplit(None, 1)[-1][:-1], following.split(None, 1)[0]
        if line[-1] == "\u00ad" or (after[0].isalnum() and not hyphens.is_suspended(after)):
            return int(line[-1] == "\u00ad" or hyphens.is_soft(before, after)), ""
    elif line[-1] > "\u0dff" and is_unspaced(line[-1]) and is_unspaced(following.lstrip()):
        return 0, ""
    return 0, " "


def line_edits(text: str, *, wrapped: bool | None, may_guess: bool) -> Iterator[Edit]:
    """After these, every line end that is left ends a sentence."""
    # A file that had its line ends converted twice is no double-spaced one.
    whole = (text.replace("\r\r\n", " \r\n") if "\r" in text else text).splitlines(keepends=True)
    lines, depths = list(map(str.rstrip, whole)), [0] * len(whole)
    marks = _quote_marks(lines) if ">" in text else [""] * len(lines)
    if is_quoted := any(marks):
        lines = [line[len(own) :] for line, own in zip(lines, marks, strict=True)]
        depths = [own.count(">") for own in marks]
    if wrapped is None:
        wraps = set(find_wraps(lines, depths, may_guess=may_guess))
    else:
        numbers = range(len(lines) - 1) if wrapped else ()
        wraps = {n for n in numbers if lines[n] and lines[n + 1] and depths[n] == depths[n + 1]}
    if not (wraps or is_quoted):
        return
    starts, hyphens = list(accumulate(map(len, whole), initial=0)), Hyphens(text)
    for number, line in enumerate(lines):
        start = starts[number] + len(marks[number])
        if marks[number] and number - 1 not in wraps:
            yield start - len(marks[number].lstrip("\ufeff \t")), start, " "
        if "  " in line and (number in wraps or number - 1 in wraps):
            first = start + len(line) - len(line.lstrip())
            for found in _PADDING.finditer(text, first, start + len(line)):
                yield *found.span(), " "
        if number in wraps:
            following = lines[number + 1]
            n_lost, joint = _joint(line, following, hyphens)
            indent = len(marks[number + 1]) + len(following) - len(following.lstrip())
            yield start + len(line) - n_lost, starts[number + 1] + indent, joint
