"""Deciding where sentences end."""

import re
from collections.abc import Iterator

from lettertag.text.conventions import TITLES, Conventions

_FIRM_STOPS = "。！？।॥؟۔።"
STOPS = ".!?…" + _FIRM_STOPS
_CLOSERS = "\"'”’»)]}」』）" + STOPS
_USUAL_ABBREVIATIONS = Conventions().abbreviations
_OPENING_WORDS = frozenset(
    """The This That These Those There He She It They We You His Her Its Their In At On But
    And However If When What After As""".split()
)
_VOWELS = frozenset("aeiouy")
_LINE_ENDS = "\n\r\f\u2028\u2029"
_LINE_BREAK = re.compile(rf"[{_LINE_ENDS}]\s*+")
_WRAPPED_LINE = range(55, 130)


def paragraphs(text: str) -> Iterator[tuple[int, int]]:
    """Stretches that no sentence crosses. A line break ends one, unless it only wraps the text."""
    start = line_start = 0
    has_lines = any(map(text.__contains__, _LINE_ENDS))  # Much quicker than the search.
    for gap in _LINE_BREAK.finditer(text) if has_lines else ():
        at, after = gap.span()
        blank_line = len(f"{gap[0]}.".splitlines()) > 2
        runs_on = text[after : after + 1].islower() or at - line_start in _WRAPPED_LINE
        if blank_line or not runs_on:
            yield start, at
            start = after
        line_start = after
    yield start, len(text)


def sentence_ends(words: list[str], starts: list[int], stops: list[int]) -> Iterator[int]:
    """One past each sentence's last word. `stops` are the words that end in one of `STOPS`."""
    end, n_words = 0, len(words)
    for stop in stops:
        if stop < end:
            continue
        end = stop + 1
        while end < n_words:
            spaced, following = starts[end] > starts[end - 1] + len(words[end - 1]), words[end]
            if not spaced and following[0] in _CLOSERS and following[-1] in _CLOSERS:
                end += 1
                continue
            before = words[stop - 1]
            if not stop or starts[stop] > starts[stop - 1] + len(before):
                before = ""
            if _ends_sentence(before, words[stop], following, spaced, closed=end > stop + 1):
                yield end
            break
    if words:
        yield len(words)


def _ends_sentence(before: str, stop: str, following: str, spaced: bool, *, closed: bool) -> bool:
    if stop[-1] in _FIRM_STOPS:
        return True
    first = following[0]
    if first in ",;:" or not (spaced or (first.isupper() and len(before) > 3)):
        return False
    if stop == "." and (f"{before}." in _USUAL_ABBREVIATIONS or len(before) == 1):
        stop = f"{before}." if before.isalpha() else stop  # A corpus may split these stops off.
    if stop[0] not in STOPS:
        return stop not in TITLES and following in _OPENING_WORDS
    if stop.endswith(("..", "…")) or closed:
        return not first.islower()
    if first.islower():  # Either informal writing, or an unknown abbreviation or `Yahoo!`.
        is_word = len(before) > 3 or not _VOWELS.isdisjoint(before)
        return not before or (before.islower() and (is_word or stop != "."))
    return not (first.isdigit() and stop == "." and before.isalpha() and len(before) <= 3)
