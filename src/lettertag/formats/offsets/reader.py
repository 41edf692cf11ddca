"""Documents from texts and their marks. A few bad spans cost those spans; many cost the file."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from lettertag.errors import LettertagError
from lettertag.formats.label_filter import LabelFilter
from lettertag.formats.notes import SET_ASIDE
from lettertag.formats.offsets import quotes, units
from lettertag.formats.offsets.units import Marked, is_inside_word
from lettertag.formats.options import OffsetUnit
from lettertag.formats.source import Source
from lettertag.limits import MAX_DISTINCT_TAGS, MAX_DOCUMENT_CHARS, TOO_LONG, TOO_MANY_TAGS
from lettertag.text.annotation import Annotation, Author, TextSpans
from lettertag.text.document import Document
from lettertag.text.schemes import OUTSIDE
from lettertag.text.sentence import Sentence
from lettertag.text.spans import Mark, Span, Stretch

_HOPELESS = 1000  # This many bad spans, and fewer good ones: the rest need not be read.
_LONGEST_WORD = 40
_WORD_TAG = re.compile(r"[BI]-[^\W\d]|O$")
_REMEDIES = {
    "misplaced": "Mend them, or say what the offsets count with --offsets and --ends",
    "misquoted": "Mend them, say what the offsets count with --offsets and --ends, "
    "or go by the spans' text alone with --offsets quotes",
    "not found": "Mend them, or name the right fields with --text-column and --span-fields",
    "unreadable": 'Each span is [start, end, label], {"start": ..., "end": ..., "label": ...} or '
    '{"text": ..., "label": ...}. Give other names with --span-fields',
    "late": "Mend them or, if they are meant, pass --offsets code-points. "
    "If they are numbers of words, pass --offsets words",
    "early": "If an end is the span's last character, pass --ends inclusive; else --ends exclusive",
}


def _widened(text: str, start: int, end: int) -> Stretch:
    """To the nearest spaces, so that whole words are covered."""
    before = text[max(start - _LONGEST_WORD, 0) : start][::-1]
    after = text[end : end + _LONGEST_WORD]
    n_before, n_after = (len(re.split(r"\s", s)[0]) for s in (before, after))
    return start - n_before, min(end + n_after, len(text))


def _where_it_may_be(text: str, mark: Marked) -> list[Stretch]:
    if mark.quote and (places := quotes.places_of(text, mark.quote)):
        return places
    if mark.quote is None and mark.fragments and all(0 <= a < len(text) for a, _ in mark.fragments):
        return [_widened(text, max(min(pair), 0), max(pair)) for pair in mark.fragments]
    return [(0, len(text))]


def _joined(stretches: Iterable[Stretch]) -> list[Stretch]:
    joined: list[Stretch] = []
    for start, end in sorted(stretches):
        if joined and start < joined[-1][1]:
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined


def _without_prefixes(text: str, marks: Sequence[Marked]) -> list[Marked]:
    """For spans that are labelled like words: one with I- continues the one before it."""
    joined: list[Marked] = []
    for mark in sorted((m for m in marks if m.label != OUTSIDE), key=lambda m: m.fragments):
        (start, end), label, last = mark.fragments[0], mark.label[2:], joined[-1:]
        if last and mark.label == f"I-{last[0].label}":
            first, between = last[0].fragments[0]
            if between <= start and not text[between:start].strip():
                start, mark = first, joined.pop()
        joined.append(mark._replace(fragments=((start, end),), label=label))
    return joined


def _fault(text: str, mark: Marked, unit: OffsetUnit) -> tuple[str, str]:
    """Its kind, which has a remedy, and what is wrong."""
    if not mark.fragments and mark.quote is None:
        return "unreadable", f"the span {mark.label} lacks its place or label"
    if not mark.fragments:
        return "not found", f"the span {mark.quote!r} is not in the text {text[:60]!r}"
    if any(start > end for start, end in mark.fragments):
        return "misplaced", f"the span at {mark.fragments[0]} ends before it starts"
    if mark.quote is not None and unit == "words":
        return "misquoted", f"the span {mark.quote!r} has numbers that point at other words"
    if mark.quote is not None:
        found = " ".join(text[start:end] for start, end in mark.fragments)
        return "misquoted", f"the span {mark.quote!r} has offsets that point at {found!r}"
    size = f"{len(text.split())} words" if unit == "words" else f"{len(text)} characters"
    return (
        "misplaced",
        f"the offsets {mark.fragments[0]} do not fit a text of {size}, {text[:60]!r}",
    )


class OffsetReader:
    """Makes documents from texts with offset annotations. Call `finish` after the last."""

    def __init__(self, source: Source) -> None:
        self._source, self._options = source, source.options
        self.filter = LabelFilter(source)
        self.includes_end = self._options.ends == "inclusive"
        self._labels: set[str] = set()
        self._n_spans, self._n_faults = 0, Counter[str]()
        self._first_faults: dict[str, tuple[str, int | None, str]] = {}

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
        """A span that cannot be placed is left out, and where it may have been is unknown.

        Args:
            unit: The format's usual one.
            sentences: The file's own words, if it has any.
            unknown: Where spans may have been left unmarked, in code points.
        """
        self.check_length(text, line)
        file, notes, unknown = file or self._source.name, self._source.notes, list(unknown)
        placed, bad = self._place(text, marks, unit, sentences, file) if marks else ([], [])
        self._n_spans += len(marks)
        for mark in bad:
            kind, problem = _fault(text, mark, self._options.offsets or unit)
            notes.add("spans left out, since they do not fit their text", file, mark.line, problem)
            self._count(kind, file, mark.line, problem)
            unknown += _where_it_may_be(text, mark)
        if bad and self._n_bad > max(_HOPELESS, self._n_spans / 2):
            self._refuse_if_many()
        if placed and all(_WORD_TAG.match(mark.label) for mark in placed):
            placed = _without_prefixes(text, placed)
            notes.add("documents whose spans have B- and I-, and were joined", file, line)
        kept, rejected = [], []
        for fragments, name, at, _, score, rule, is_rejected in placed:
            if is_rejected:
                start, end = fragments[0]
                unknown.append(_widened(text, start, end))  # It may still have another label.
                if name and (label := self.filter(name)) is not None:
                    rejected.append(Span(start, end, text[start:end], label))
            elif not name:
                quote = text[slice(*fragments[0])]
                notes.add("spans with no label, or no certain one", file, at, repr(quote))
                unknown += [_widened(text, *pair) for pair in fragments]
            elif (label := self.filter(name)) is not None:
                kept.append(Mark(fragments, label, at, score, rule))
                self._labels.add(label)
        if len(self._labels) > MAX_DISTINCT_TAGS:
            raise self._source.error(line, f"the file {TOO_MANY_TAGS}")
        like = Annotation(author=author, complete_for=self.filter.kept)
        annotation = TextSpans.of(text, kept, _joined(unknown), like, rejected)
        for aside in annotation.set_aside:
            detail = f"{aside.label} {aside.text!r} {aside.reason}"
            notes.add(SET_ASIDE, file, aside.line, detail)
        return Document(text, sentences, annotation=annotation, file=file, line=line)

    def finish(self) -> None:
        self._refuse_if_many()
        self.filter.note_unused()
        if self._n_faults["early"] == self._n_spans == 1 and not self._options.ends:
            kind = "files whose only span may need --ends inclusive"
            self._source.notes.add(kind, *self._first_faults["early"])

    def _place(
        self,
        text: str,
        marks: Sequence[Marked],
        usual: OffsetUnit,
        sentences: list[Sentence] | None,
        file: str,
    ) -> tuple[list[Marked], list[Marked]]:
        """The marks that fit, in code points, and the others as they came."""
        stated, line = self._options.offsets, marks[0].line
        if stated == "quotes":
            marks, stated = [m._replace(fragments=()) if m.quote else m for m in marks], None
        given = [mark for mark in marks if mark.fragments]
        given = units.with_end(given) if self.includes_end else given
        if "words" in (stated, usual):
            own = [pair for sentence in sentences or () for pair in sentence.offsets]
            words = own or [word.span() for word in re.finditer(r"\S+", text)]
            placed = units.from_words(text, given, words)
        elif stated:
            placed = units.from_unit(text, given, stated)
        else:
            placed, unit = units.from_best_unit(text, given, usual)
            if unit != usual:
                kind = f"documents whose offsets count {unit}, not {usual}"
                self._source.notes.add(kind, file, line)
        good = [mark for mark in placed if mark]
        bad = [mark for mark, fitted in zip(given, placed, strict=True) if not fitted]
        if not sentences:
            self._count_cut_words(text, good, file)
        if len(given) < len(marks):
            found, missing = quotes.find_quoted(
                text,
                [mark for mark in marks if not mark.fragments],
                lambda kind, quote: self._source.notes.add(kind, file, line, repr(quote)),
            )
            good, bad = good + found, bad + missing
        return good, bad

    def _count_cut_words(self, text: str, marks: list[Marked], file: str) -> None:
        """A span may cut a word. When most do, the offsets are misunderstood."""
        for fragments, _, line, quote, *_ in marks:
            if quote is None:
                start, end = fragments[0]
                if is_inside_word(text, start) and not units.may_be_after_prefix(text, start):
                    self._count("late", file, line, f"{text[start:end]!r} starts inside a word")
                elif is_inside_word(text, end) and not (
                    is_inside_word(text, end + 1) or units.may_be_before_suffix(text, end)
                ):
                    problem = f"{text[start:end]!r} ends one letter before its word does"
                    self._count("early", file, line, problem)

    def _count(self, kind: str, file: str, line: int | None, problem: str) -> None:
        self._n_faults[kind] += 1
        self._first_faults.setdefault(kind, (file, line, problem))

    @property
    def _n_bad(self) -> int:
        return self._n_faults.total() - self._n_faults["late"] - self._n_faults["early"]

    def _refuse_if_many(self) -> None:
        n, half, options = self._n_faults, self._n_spans / 2, self._options
        n_wrong = self._n_bad - n["not found"]
        # A language model often quotes what the text lacks, and that says nothing of the rest.
        if self._n_bad > half or n_wrong > max(2, self._n_spans / 10):
            kind = max(("misplaced", "misquoted", "not found", "unreadable"), key=n.__getitem__)
        elif n["late"] > max(2, half) and not options.offsets:
            kind = "late"
        elif n["early"] > max(1, half) and not (options.ends or options.offsets):
            kind = "early"
        else:
            return
        file, line, problem = self._first_faults[kind]
        share = f"It is so for {n[kind]:,} of {self._n_spans:,} spans"
        raise LettertagError.at(file, line, f"{problem[:300]}. {share}. {_REMEDIES[kind]}.")
