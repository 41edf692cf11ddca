"""Judging which line ends only wrap a text.

Where a sentence plainly goes on in the next line, the line shows how wide the text was set. A
line is full if the next word would not have fitted within that margin, and full lines run on.
Lists, headings, addresses, signatures and chat have no such margin, or fall short of it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby, pairwise
from typing import NamedTuple

import regex

from lettertag.text.conventions import TITLES, UNSPACED
from lettertag.text.sentences import OPENING_WORDS, STOPS, USUAL_ABBREVIATIONS

HYPHENS = "-‐\u00ad"
is_unspaced = regex.compile(rf"[{UNSPACED}\u3000-\u303f\uff01-\uff1f]").match
_CLOSERS = "\"'”’»)]}」』）*_"
_ENDS = frozenset(STOPS + ":")
_ABBREVIATIONS = tuple(USUAL_ABBREVIATIONS)
_UNFINISHED = TITLES | frozenset(
    """the a an of and or by with from at to in for as than its their whose & de la le les du des et
    el los del y der den dem das und von het een van di il da och og""".split()
)
_ITEM = re.compile(
    r"""[-*+•·◦▪‣●○■□–—]\s | [•◦▪‣●|] | \#+\s | [\W_]+$        # A bullet, heading or rule.
    | \(?(?:\d{1,3}(?:\.\d+)*|[a-z]|[ivx]{2,4})[.)]\s | \[\w{1,3}\]\s
    | \[?(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?[ T])?\d\d?:\d\d    # A time, in a log.
    | <[^\s>]{1,30}>\s
    | (?:[\w@.-]{1,30}|[A-Z][\w.]*(?:\ [A-Z][\w.]*){1,2}):\s   # A speaker or a field.
    """,
    re.VERBOSE,
)
_COMPLETE_LINE = re.compile(r"#+\s|\||[\W_]{3,}$")
_SUBJECT_AND_VERB = re.compile(
    r"\s*(?:[A-Z]\S* ){1,3}(?:is|are|was|were|has|have|had|will|[a-z]{2,}(?:ed|[^su]s))\b"
)
_ANOTHER_CLAUSE = re.compile(r"[,;]|\b(?:that|and|but|when|after|if|as|sa(?:id|ys)|told)\b")
_NEARBY_LINES = 6
_NARROW, _WIDE = 30, 200
_ENOUGH_LINES, _MANY_LINES = 3, 10
_MOST_UNSURE = 4  # Prose seldom begins more lines in a row with a capital.


class _Cue(Enum):
    """What the words on both sides of a line end say."""

    BREAK = auto()
    ITEM = auto()
    STOP = auto()
    UNSURE = auto()
    LIKELY = auto()
    """It would go on if this were prose, but chat or a list can look the same."""
    GOES_ON = auto()


class _Sentence(NamedTuple):
    """Lines that no stop or item divides."""

    lines: range
    first_letter: str
    is_stopped: bool
    item_indent: int | None
    """If it begins with a bullet or a number. Lines that hang further in belong to it."""


class _LineEnd(NamedTuple):
    number: int
    cue: _Cue
    width: int
    reach: int
    """The width that the line would have with the next word."""
    sentence: _Sentence


class _Margin(NamedTuple):
    least: float
    """The least reach of a full line."""
    most: float
    """The greatest width."""
    n_lines: int
    """How many lines show it."""
    is_exact: bool
    """Several lines agree on it to the character."""

    def is_full(self, end: _LineEnd) -> bool:
        return end.reach >= self.least and end.width <= self.most


_NO_MARGIN = _Margin(0, -1, 0, is_exact=False)


def _has_stop(line: str) -> bool:
    return line.rstrip(_CLOSERS)[-1:] in _ENDS


def _ends_sentence(line: str) -> bool:
    if line[-1] != ".":
        return _has_stop(line)
    is_initial = line[-2:-1].isupper() and not line[-3:-2].isalpha()
    return not (
        is_initial or (line.endswith(_ABBREVIATIONS) and _last(line) in USUAL_ABBREVIATIONS)
    )


def _last(line: str) -> str:
    return line.rsplit(None, 1)[-1]


def _first(line: str) -> str:
    word = line.split(None, 1)[0]
    return word[0] if word[0] > "\u0dff" and is_unspaced(word) else word


def _small_words(line: str) -> list[str]:
    return [word for word in line.split() if word[0].islower()]


def _cue(line: str, following: str, sentence: _Sentence) -> _Cue:
    last, letter = _last(line), following.lstrip()[0]
    if (last.lower() if len(last) > 1 and line.isupper() else last) in _UNFINISHED:
        return _Cue.GOES_ON
    if last[-1] in HYPHENS and last[-2:-1].isalnum() and letter.isalnum():
        return _Cue.GOES_ON
    if sentence.item_indent is not None and following[: sentence.item_indent + 1].isspace():
        return _Cue.GOES_ON
    if letter.islower():
        begins_small = sentence.first_letter.islower()
        if not begins_small and sentence.is_stopped and len(line) <= _WIDE:
            return _Cue.GOES_ON
        if not begins_small and line.strip().count(" ") > 1:
            return _Cue.LIKELY
    elif not letter.isalpha() or (letter.isupper() and not (line + following).isupper()):
        return _Cue.UNSURE
    is_long = len(line) >= _NARROW and not last.startswith(("http", "www."))
    return _Cue.LIKELY if sentence.is_stopped or is_long else _Cue.UNSURE


def _line_ends(lines: list[str], block: range) -> list[_LineEnd]:
    bare = {number: lines[number].lstrip() for number in block}
    items = {number for number, line in bare.items() if _ITEM.match(line)}
    cues = {}
    for number in block[:-1]:
        if "\t" in bare[number] or _COMPLETE_LINE.match(bare[number]):
            cues[number] = _Cue.BREAK
        elif number + 1 in items:  # Alone, it may be a dash or a year that wrapping put first.
            nearby = items.intersection(range(number + 1 - _NEARBY_LINES, number + _NEARBY_LINES))
            cues[number] = _Cue.BREAK if len(nearby) > 1 else _Cue.ITEM
        elif _ends_sentence(lines[number]):
            cues[number] = _Cue.STOP
    ends = []
    for before, last in pairwise([block.start - 1, *cues, block[-1]]):
        first = before + 1
        is_listed = first in items and ":" not in bare[first]
        indent = len(lines[first]) - len(bare[first]) if is_listed else None
        sentence = _Sentence(range(first, last + 1), bare[first][0], _has_stop(bare[last]), indent)
        for number in range(first, last + (last in cues)):
            line, following = lines[number], lines[number + 1]
            cue = cues.get(number) or _cue(line, following, sentence)
            reach = len(line) + 1 + len(_first(following))
            ends.append(_LineEnd(number, cue, len(line), reach, sentence))
    return ends


def _margin(ends: list[_LineEnd]) -> _Margin:
    samples = [end for end in ends if end.cue in (_Cue.GOES_ON, _Cue.LIKELY)]
    n, is_prose = len(samples), any(end.cue is _Cue.GOES_ON for end in samples)
    if n < _ENOUGH_LINES and not is_prose:
        return _NO_MARGIN
    reaches, widths = sorted(e.reach for e in samples), sorted(e.width for e in samples)
    least, widest = reaches[n // 10], widths[-1 - n // 10]
    if least > widest:  # Each line took all the words that fitted.
        widest = max(end.width for end in ends if end.width < least)
        margin = _Margin(widest + 1, least + 1, n, is_exact=n >= _ENOUGH_LINES)
    elif reaches[n // 4] >= 0.75 * widest and widest <= _WIDE and (is_prose or n >= _MANY_LINES):
        # It was set by hand, or in a font whose letters vary in width.
        margin = _Margin(0.9 * least, 1.25 * widest, n, is_exact=False)
    else:
        return _NO_MARGIN
    n_unsure = sum(end.cue is _Cue.UNSURE and margin.is_full(end) for end in ends)
    return margin if n_unsure <= _MOST_UNSURE * n else _NO_MARGIN


class _Block:
    """Lines with no blank one among them."""

    def __init__(self, lines: list[str], numbers: range) -> None:
        self._lines, self.ends = lines, _line_ends(lines, numbers)
        self._in_prose = {end.sentence for end in self.ends if end.cue is _Cue.GOES_ON}

    def wraps(self, usual: _Margin, *, may_guess: bool) -> Iterator[int]:
        """`usual` is the margin of the whole text."""
        own, last = _margin(self.ends), -2
        if usual.is_exact and not own.is_exact and own.least <= usual.least <= own.most + 1:
            own = usual
        cues = Counter(end.cue for end in self.ends)
        is_by_sentence = cues[_Cue.STOP] > len(self.ends) / 2
        is_chat = own is _NO_MARGIN and cues[_Cue.LIKELY] >= _ENOUGH_LINES
        is_settled = any(m.is_exact and m.n_lines >= _MANY_LINES for m in (own, usual))
        may_guess &= not (is_by_sentence or is_chat or is_settled)
        for end in self.ends:
            margins = [margin for margin in (own, usual) if margin.is_full(end)]
            if end.cue in (_Cue.STOP, _Cue.ITEM):
                is_wrap = any(margin.is_exact for margin in margins)
            elif end.cue in (_Cue.UNSURE, _Cue.LIKELY):
                is_wrap = (bool(margins) and self._is_prose(end, margins)) or (
                    may_guess and self._looks_cut(end, last, own)
                )
            else:
                is_wrap = end.cue is _Cue.GOES_ON
            if is_wrap:
                yield (last := end.number)

    def _is_prose(self, end: _LineEnd, margins: list[_Margin]) -> bool:
        """Of a full line, which may still be a signature's or a heading's."""
        if end.cue is _Cue.LIKELY:
            return True
        if not any(margin.is_exact for margin in margins) and self._are_apart(end):
            return False
        return (
            end.sentence.is_stopped
            or end.sentence in self._in_prose
            or len(_small_words(self._lines[end.number])) > 1
        )

    def _looks_cut(self, end: _LineEnd, last_wrap: int, margin: _Margin) -> bool:
        """For a text too short or uneven to show its margin: whether this is within a sentence."""
        if len(end.sentence.lines) > _MOST_UNSURE + 1 and end.sentence not in self._in_prose:
            return False
        line, following = self._lines[end.number : end.number + 2]
        if self._are_apart(end) or (margin.is_exact and end.reach < 0.6 * margin.least):
            return False
        is_joined = last_wrap + 1 == end.number > end.sentence.lines.start
        is_begun = end.cue is _Cue.LIKELY and end.sentence.first_letter.isupper()
        is_begun &= is_joined or end.number == end.sentence.lines.start
        if not (is_begun or end.sentence.is_stopped):
            return False
        if is_joined:
            return True
        if end.width > _WIDE or _ITEM.match(line.lstrip()) or _stand_alone(line, following):
            return False
        # `Head of Sales` has a small word too, but none that a name could not hold.
        if (small := _small_words(line)) and {*small, *_small_words(following)} - _UNFINISHED:
            return end.reach >= 0.7 * len(following)
        return end.reach > max(0.9 * len(following), _NARROW)

    def _are_apart(self, end: _LineEnd) -> bool:
        """Whether a greeting ends here, or the next word is one that begins sentences."""
        line, following = self._lines[end.number : end.number + 2]
        if (
            end.number == end.sentence.lines.start
            and line[-1] == ","
            and line.strip().count(" ") < 3
        ):
            return True
        return _first(following).rstrip(",") in OPENING_WORDS


def _stand_alone(line: str, following: str) -> bool:
    """Whether the two lines are a clause each, or a clause and the name that signs it."""
    if _last(line).islower() and following.istitle():
        return True
    are_clauses = _SUBJECT_AND_VERB.match(line) and _SUBJECT_AND_VERB.match(following)
    return bool(are_clauses) and not _ANOTHER_CLAUSE.search(line)


def find_wraps(lines: list[str], depths: list[int], *, may_guess: bool) -> list[int]:
    """The numbers of the lines that run on into the next.

    Args:
        lines: With their indent, and with no quote marks or trailing space.
        depths: How deeply each is quoted.
        may_guess: Whether to join lines that have no more than their looks to say so.
    """
    pairs = pairwise(lines)
    if all(_ends_sentence(line) for line, following in pairs if line and following):
        return []
    blocks, start = [], 0
    keys = [depth if line else -1 for line, depth in zip(lines, depths, strict=True)]
    for depth, run in groupby(keys):
        numbers = range(start, start := start + len(list(run)))
        if depth >= 0 and len(numbers) > 1:
            blocks.append(_Block(lines, numbers))
    usual = _margin([end for block in blocks for end in block.ends])
    return [number for block in blocks for number in block.wraps(usual, may_guess=may_guess)]
