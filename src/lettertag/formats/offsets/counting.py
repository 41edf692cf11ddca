"""Finding from a file's first spans whether they count words, and include their end."""

from collections.abc import Sequence
from itertools import starmap
from typing import NamedTuple

from lettertag.formats.offsets import units
from lettertag.formats.offsets.units import Marked
from lettertag.formats.options import OffsetUnit, ReadOptions
from lettertag.text.sentence import Sentence, lay_out

_FEWEST_CUT = 3  # Fewer spans may well leave out a word's last letter on purpose.
_ENOUGH_ENDS = 10


class Example(NamedTuple):
    marks: Sequence[Marked]
    unit: OffsetUnit
    text: str | None
    """None where the file has only the words."""
    words: list[str]


class Counting(NamedTuple):
    in_words: bool = False
    includes_end: bool = False
    is_guess: bool = False
    """The spans allow the other reading of their ends, or the format usually has it."""


_Found = list[tuple[str, Marked | None]]


def _read_as(examples: list[Example], *, in_words: bool, includes_end: bool) -> _Found:
    found: _Found = []
    for marks, unit, raw, words in examples:
        marks = [mark for mark in marks if mark.fragments]
        marks = units.with_end(marks) if includes_end else marks
        sentence = Sentence(words, [])
        text = lay_out([sentence]) if raw is None or in_words else raw
        if in_words:
            placed = units.from_words(text, marks, sentence.offsets)
        else:
            placed = units.from_best_unit(text, marks, unit)[0]
        found += [(text, mark) for mark in placed]
    return found


def _n_faults(found: _Found) -> int:
    return sum(
        mark is None
        or any(start == end for start, end in mark.fragments)
        or (mark.quote != text[slice(*mark.fragments[0])] and units.is_ragged(text, mark))
        for text, mark in found
    )


def _n_closed(found: _Found) -> int:
    """Spans with no letter after them. In a script with no spaces, only these show an edge."""
    ends = ((text, mark.fragments[-1][1]) for text, mark in found if mark)
    return sum(not text[end : end + 1].isalnum() for text, end in ends)


def _n_odd(found: _Found) -> int:
    """Spans of whole words that end unlike a name: too late, or before another capital."""
    n_odd = 0
    for text, mark in found:
        start, end = mark.fragments[-1] if mark else (0, 0)
        last = text[start:end].rpartition(" ")[2][:1]
        is_name = text[start : start + 1].isupper()
        n_odd += not last.isalnum() or (is_name and last.islower())
        n_odd += is_name and text[end + 1 : end + 2].isupper()
    return n_odd


def _of_characters(examples: list[Example]) -> tuple[Counting, int]:
    """With its number of faults."""
    short = _read_as(examples, in_words=False, includes_end=False)
    long = _read_as(examples, in_words=False, includes_end=True)
    n_short, n_long = _n_faults(short), _n_faults(long)
    is_quoted = any(mark and mark.quote for _, mark in long)
    ends = [(text, mark.fragments[-1][1]) for text, mark in short if mark]
    cuts = [(text, end) for text, end in ends if text[end : end + 1].isalnum()]
    if cuts and not is_quoted and all(starmap(units.may_be_before_suffix, cuts)):
        return Counting(), len(short) - len(ends)
    fewest = 1 if is_quoted else _FEWEST_CUT
    includes_end = n_short >= max(fewest, 3 * n_long) or (
        n_long <= n_short and not _n_closed(short) and _n_closed(long) >= _ENOUGH_ENDS
    )
    return Counting(False, includes_end), n_long if includes_end else n_short


def _of_words(examples: list[Example], usually_includes_end: bool) -> tuple[Counting, int]:
    short = _read_as(examples, in_words=True, includes_end=False)
    long = _read_as(examples, in_words=True, includes_end=True)
    n_short, n_long = _n_faults(short), _n_faults(long)
    if usually_includes_end and n_long <= n_short + 1:  # One stray span changes nothing.
        return Counting(True, True), n_long
    if n_short == n_long:
        return Counting(True, _n_odd(long) < _n_odd(short), is_guess=bool(short)), n_short
    return Counting(True, n_long < n_short, is_guess=usually_includes_end), min(n_short, n_long)


def find_counting(
    examples: list[Example], options: ReadOptions, *, words_include_end: bool
) -> Counting:
    """
    Args:
        words_include_end: The format's numbers of words usually do, as GLiNER's.
    """
    counting, n_faults = _of_characters(examples)
    has_only_words = all(example.text is None for example in examples)
    if options.offsets == "words" or (
        any(example.words for example in examples) and (has_only_words or not options.offsets)
    ):
        other, n_other = _of_words(examples, words_include_end)
        if options.offsets == "words" or n_other < n_faults + has_only_words:
            counting = other
    return Counting(counting.in_words, options.ends == "inclusive") if options.ends else counting
