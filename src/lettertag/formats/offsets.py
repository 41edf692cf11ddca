"""Finding out what an export's offsets count, and turning them into code points."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple, get_args

import regex

from lettertag.errors import LettertagError
from lettertag.formats.label_filter import LabelFilter
from lettertag.formats.options import OffsetUnit
from lettertag.formats.source import Source
from lettertag.limits import MAX_DISTINCT_TAGS, MAX_DOCUMENT_CHARS, TOO_LONG, TOO_MANY_TAGS
from lettertag.text.annotation import Annotation, Author, TextSpans
from lettertag.text.conventions import UNSPACED
from lettertag.text.document import Document
from lettertag.text.sentence import Sentence
from lettertag.text.spans import Mark, Stretch

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_IN_WORD = regex.compile(rf"(?V1)[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]{{2}}")


class Marked(NamedTuple):
    """An annotation as its file gives it."""

    fragments: tuple[tuple[int, int], ...]
    label: str
    line: int | None
    quote: str | None = None
    score: float | None = None


def _pieces(text: str, unit: OffsetUnit) -> Iterator[tuple[int, int]]:
    """The length of each piece of the text, in code points and in the unit."""
    if unit == "utf-16":
        return ((1, 1 + (char > "\uffff")) for char in text)
    if unit == "utf-8":
        return ((1, len(char.encode("utf-8", "surrogatepass"))) for char in text)
    pattern = r"\X" if unit == "graphemes" else r"(?s)\r\n|."
    return ((len(match[0]), 1) for match in regex.finditer(pattern, text))


def _counts_code_points(text: str, unit: OffsetUnit) -> bool:
    if unit == "utf-16":
        return not _ASTRAL.search(text)
    return unit == "code-points" or (text.isascii() and (unit == "utf-8" or "\r\n" not in text))


def to_utf16(text: str) -> Callable[[int], int]:
    if _counts_code_points(text, "utf-16"):
        return int
    return list(accumulate((size for _, size in _pieces(text, "utf-16")), initial=0)).__getitem__


def _converted(text: str, marks: Sequence[Marked], unit: OffsetUnit) -> list[Marked] | None:
    """None if an offset is outside the text or inside a character."""
    wanted = {offset for mark in marks for pair in mark.fragments for offset in pair}
    if _counts_code_points(text, unit):
        return list(marks) if all(0 <= offset <= len(text) for offset in wanted) else None
    places, at, counted = {0: 0}, 0, 0
    for length, size in _pieces(text, unit):
        at, counted = at + length, counted + size
        if counted in wanted:
            places[counted] = at
    if not wanted <= places.keys():
        return None
    return [
        m._replace(fragments=tuple((places[a], places[b]) for a, b in m.fragments)) for m in marks
    ]


def _misquoted(text: str, marks: Sequence[Marked]) -> Marked | None:
    for mark in marks:
        if mark.quote is not None:
            found = " ".join(text[start:end] for start, end in mark.fragments).split()
            # Label Studio quotes a line break as the two characters \n.
            if found not in (mark.quote.split(), re.sub(r"\\[nr]", " ", mark.quote).split()):
                return mark
    return None


def _n_ragged_edges(text: str, marks: Sequence[Marked]) -> int:
    """Edges inside a word, or on the wrong side of a space."""
    return sum(
        text[start : start + 1].isspace()
        + text[end - 1 : end].isspace()
        + sum(at > 0 and bool(_IN_WORD.match(text, at - 1)) for at in (start, end))
        for mark in marks
        for start, end in mark.fragments
    )


class OffsetReader:
    """Makes documents from texts with offset annotations."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.filter = LabelFilter(source)
        self._labels: set[str] = set()

    def check_length(self, text: str, line: int | None) -> None:
        if len(text) > MAX_DOCUMENT_CHARS:
            raise self._source.error(line, f"this text {TOO_LONG}")

    def unlabelled(self, text: str, line: int | None) -> Document:
        self.check_length(text, line)
        return Document(text, file=self._source.name, line=line)

    def document(
        self,
        text: str,
        marks: Sequence[Marked],
        line: int | None,
        unit: OffsetUnit = "code-points",
        *,
        sentences: list[Sentence] | None = None,
        unknown: Sequence[Stretch] = (),
        author: Author = "person",
        file: str | None = None,
    ) -> Document:
        """
        Args:
            unit: The format's usual one.
            sentences: The file's own words, if it has any.
            unknown: Where spans may have been left unmarked, in code points.
        """
        self.check_length(text, line)
        file = file or self._source.name
        kept = [
            Mark(mark.fragments, label, mark.line, mark.score)
            for mark in self._in_code_points(text, marks, unit, file)
            if (label := self.filter(mark.label)) is not None
        ]
        self._labels.update(mark.label for mark in kept)
        if len(self._labels) > MAX_DISTINCT_TAGS:
            raise self._source.error(line, f"the file {TOO_MANY_TAGS}")
        like = Annotation(author=author, complete_for=self.filter.kept)
        annotation = TextSpans.of(text, kept, unknown, like)
        for aside in annotation.set_aside:
            detail = f"{aside.label} {aside.text!r} {aside.reason}"
            self._source.notes.add("spans set aside, not trained on", file, aside.line, detail)
        return Document(text, sentences, annotation=annotation, file=file, line=line)

    def _in_code_points(
        self, text: str, marks: Sequence[Marked], usual: OffsetUnit, file: str
    ) -> Sequence[Marked]:
        """Quoted text decides the unit. Without it the usual unit stands, unless that cuts words
        and another puts every span on their edges."""
        for mark in marks:
            if any(start > end for start, end in mark.fragments):
                raise LettertagError.at(file, mark.line, "a span ends before it starts. Mend it.")
        stated = self._source.options.offsets
        units = [stated] if stated else list(dict.fromkeys([usual, *get_args(OffsetUnit)]))
        quoted = any(mark.quote is not None for mark in marks)
        first = _converted(text, marks, units[0])
        if first is not None and not (quoted or stated):
            units.remove("utf-8")  # Bytes shift offsets so far that they could fit by chance.
        for unit in units:
            converted = first if unit == units[0] else _converted(text, marks, unit)
            if converted is None or _misquoted(text, converted):
                continue
            if quoted or not _n_ragged_edges(text, converted):
                if converted != first:
                    kind = f"documents whose offsets count {unit}, not {units[0]}"
                    self._source.notes.add(kind, file, marks[0].line)
                return converted
        if first is not None and not quoted:
            return first
        if first is not None and (bad := _misquoted(text, first)):
            found = " ".join(text[start:end] for start, end in bad.fragments)
            problem = f"the span {bad.quote!r} has offsets that point at {found!r}"
        else:
            bad = max(marks, key=lambda m: max(max(b, len(text) - a) for a, b in m.fragments))
            problem = f"the offsets {bad.fragments[0]} do not fit a text of {len(text)} characters"
        raise LettertagError.at(
            file, bad.line, f"{problem[:300]}. Mend them, or state their unit with --offsets."
        )
