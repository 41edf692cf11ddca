"""A sentence's words, and going between their tags and a text's spans."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import add

from msgspec import Struct

from lettertag.text import schemes
from lettertag.text.accents import composed
from lettertag.text.spans import Span, Stretch


class Sentence(Struct, gc=False, eq=False):
    """One of a document's sentences, with its words and their tags.

    Two sentences are equal if their words, tags and offsets are.
    """

    words: list[str]
    """The words, as the document's text spells them."""
    tags: list[str]
    """A tag for each word, or none at all if the sentence has no labels.

    Span tags are BIO for the outermost spans, with `?` where the label is unknown. The tags only
    show the document's labels: to change those, change its `spans`.
    """
    place: list[int] | int | tuple[int, str] = 0
    """Each word's offset, or only the first's where single spaces join them, or where the
    sentence starts and its text."""
    line: int | None = None
    """The line at which the sentence starts in its file, where that is known."""
    written_tags: list[str] | None = None
    """The file's own spelling of span tags."""
    respelt: dict[str, str] | None = None
    """What a reader sees of each word of its text that holds mark-up or a line end."""
    _offsets: list[Stretch] | None = None

    @property
    def starts(self) -> list[int]:
        """Each word's offset. Cheaper than `offsets`, whose tuples busy the garbage collector."""
        if isinstance(at := self.place, int):
            starts = [at]
            for word in self.words:
                at += len(word) + 1
                starts.append(at)
            self.place = starts[:-1]
        elif isinstance(at, tuple):
            (shift, text), starts, at = at, [], 0
            for word in self.words:
                at = text.find(word, at)
                starts.append(shift + at)
                at += len(word)
            self.place = starts
        return self.place  # type: ignore[return-value]

    @property
    def shown_words(self) -> list[str]:
        """The words as a reader sees them: `AT&T` for `AT&amp;T`, and a divided word whole."""
        respelt = self.respelt
        return [respelt.get(word, word) for word in self.words] if respelt else self.words

    @property
    def spellings(self) -> list[str]:
        """What a model is given: the shown words, with their accents composed."""
        return composed(self.shown_words)

    @property
    def offsets(self) -> list[Stretch]:
        """A (start, end) pair for each word, in code points of the document's text."""
        if self._offsets is None:
            pairs = zip(self.starts, self.words, strict=True)
            self._offsets = [(start, start + len(word)) for start, word in pairs]
        return self._offsets

    def untagged(self, shift: int = 0) -> Sentence:
        place = [start + shift for start in self.starts] if shift else self.place
        return Sentence(self.words, [], place, self.line, None, self.respelt)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sentence) and (
            (self.words, self.tags, self.starts) == (other.words, other.tags, other.starts)
        )

    def __repr__(self) -> str:
        return f"Sentence(words={self.words}, tags={self.tags})"


def lay_out(sentences: list[Sentence]) -> str:
    """The text of words joined by spaces and sentences by newlines. Each gets its place in it."""
    lines, at = [], 0
    for sentence in sentences:
        lines.append(line := " ".join(sentence.words))
        sentence.place = at
        at += len(line) + 1
    return "\n".join(lines)


def spans_in(text: str, sentences: Sequence[Sentence], tags: Sequence[list[str]]) -> Iterator[Span]:
    """The spans that each sentence's tags spell, in any scheme."""
    for sentence, own in zip(sentences, tags, strict=True):
        if chunks := schemes.decode(own):
            words, starts = sentence.words, sentence.starts
            for first, stop, label in chunks:
                start, end = starts[first], starts[stop - 1] + len(words[stop - 1])
                yield Span(start, end, text[start:end], label)


def unknown_in(
    sentences: Sequence[Sentence], tags: Sequence[list[str]], mark: str | None
) -> list[Stretch]:
    """The runs of words that have no tag, or have `mark`."""
    if all(own and mark not in own for own in tags):
        return []
    words = (
        (offsets, not own or own[number] == mark)
        for sentence, own in zip(sentences, tags, strict=True)
        for number, offsets in enumerate(sentence.offsets)
    )
    runs = (list(run) for is_unknown, run in groupby(words, lambda word: word[1]) if is_unknown)
    return [(run[0][0][0], run[-1][0][1]) for run in runs]


def _extents(sentences: Sequence[Sentence]) -> tuple[list[str], list[int], list[int]]:
    words = [word for sentence in sentences for word in sentence.words]
    starts = [start for sentence in sentences for start in sentence.starts]
    return words, starts, list(map(add, starts, map(len, words)))


def _inside_words(starts: list[int], ends: list[int], spans: Sequence[Span]) -> list[int]:
    edges = {edge for span in spans for edge in (span.start, span.end)}.difference(starts, ends)
    return sorted(at for at in edges if bisect_left(starts, at) > bisect_right(ends, at))


def edges_inside_words(sentences: Sequence[Sentence], spans: Sequence[Span]) -> list[int]:
    """The offsets at which a span starts or ends in the middle of a word."""
    return _inside_words(*_extents(sentences)[1:], spans)


def with_tags(
    text: str,
    sentences: Sequence[Sentence],
    spans: list[Span],
    nested: Sequence[Span],
    unknown: Sequence[Stretch],
) -> list[Sentence]:
    """New sentences with the tags of spans that do not overlap. A span, even a nested one,
    splits a word that it starts or ends in, and joins the sentences that it runs across."""
    words, starts, ends = _extents(sentences)
    if cuts := _inside_words(starts, ends, [*spans, *nested]):
        starts, ends = sorted(starts + cuts), sorted(ends + cuts)
        words = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    chunks = ((bisect_left(starts, s.start), bisect_right(ends, s.end), s.label) for s in spans)
    tags = schemes.encode((chunk for chunk in chunks if chunk[0] < chunk[1]), len(words))
    for start, end in unknown:
        first, stop = bisect_left(starts, start), bisect_right(ends, end)
        tags[first:stop] = [schemes.UNKNOWN] * (stop - first)
    tagged, stop = [], len(words)
    for sentence in reversed(sentences):
        first = bisect_left(starts, sentence.starts[0], 0, stop) if sentence.words else stop
        if first == stop or tags[first][0] != "I":
            own = slice(first, stop)
            line, respelt = sentence.line, sentence.respelt
            tagged.append(Sentence(words[own], tags[own], starts[own], line, None, respelt))
            stop = first
    tagged.reverse()
    for sentence in tagged if unknown else ():
        if set(sentence.tags) == {schemes.UNKNOWN}:
            sentence.tags = []
    return tagged
