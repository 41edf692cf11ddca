"""From sentences of words and tags to documents: the part that all word-by-word formats share."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, zip_longest
from typing import Any

from msgspec.structs import replace

from lettertag.errors import LettertagError
from lettertag.formats.label_filter import LabelFilter
from lettertag.formats.notes import SET_ASIDE
from lettertag.formats.source import Source
from lettertag.limits import MAX_DISTINCT_TAGS, MAX_DOCUMENT_CHARS, TOO_LONG, TOO_MANY_TAGS
from lettertag.text import schemes, tag_kinds
from lettertag.text.annotation import Annotation, Author, TextSpans, WordTags
from lettertag.text.document import Document
from lettertag.text.relabelling import relabelled_span_tags
from lettertag.text.sentence import Sentence, lay_out, spans_in, unknown_in
from lettertag.text.spans import Mark

Found = tuple[Sentence, bool, Any]
"""A sentence, whether it starts a document, and what else the file holds for it."""
_ENOUGH_TAGS, _MOST_WORDS_AHEAD = 2000, 200_000


def _look_ahead(found: Iterator[Found | None]) -> list[Found]:
    """Enough sentences to tell span tags from plain ones."""
    ahead, n_words, n_tags = [], 0, 0
    for item in filter(None, found):
        ahead.append(item)
        tags = item[0].tags
        n_words += len(item[0].words)
        n_tags += len(tags) - tags.count(schemes.OUTSIDE)
        if n_tags >= _ENOUGH_TAGS or n_words >= _MOST_WORDS_AHEAD:
            break
    return ahead


class TagReader:
    """Finds a file's kind of tags, names and checks them, and applies the user's options."""

    def __init__(self, source: Source, sample: Iterable[str], one_word_a_line: bool) -> None:
        self._source, self._one_word_a_line = source, one_word_a_line
        self.filter = LabelFilter(source)
        self._names = {str(n): name for n, name in enumerate(source.options.labels or ())}
        self._checked: dict[str, str] = {}
        self._known: set[str] = set()
        stated, written = source.options.tag_kind, Counter(sample)
        self._with_prefix: Callable[[str], str] = str
        if stated != "plain" and (found := tag_kinds.odd_prefixes(set(map(self._spell, written)))):
            example, self._with_prefix = found
            detail = f"{example} as {self._with_prefix(example)}; --tag-kind plain changes that"
            source.note("files whose span tags are spelt in an unusual way", None, detail)
        counts: Counter[str] = Counter()
        for tag, n in written.items():
            counts[self._spell(tag)] += n
        self.kind = stated or tag_kinds.find_kind(counts)
        self._adds_prefix = bool(stated) or not tag_kinds.has_prefixes(counts)
        self._respelt = False
        if not stated and self._adds_prefix and schemes.OUTSIDE in counts:
            other = "spans" if self.kind == "plain" else "plain"
            kind = "plain tags" if self.kind == "plain" else "spans"
            source.note(
                f"files whose tags have no B- or I-, read as {kind}",
                None,
                f"--tag-kind {other} changes that",
            )

    def _spell(self, tag: str) -> str:
        return self._with_prefix(self._names.get(tag.strip(), tag.strip()))

    def _check(self, tag: str, sentence: Sentence) -> str:
        line = sentence.line
        if line and self._one_word_a_line:
            line += sentence.tags.index(tag)
        spelt = self._spell(tag)
        if not spelt:
            raise self._source.error(line, "a word has no tag. Add one; O marks no span.")
        if self._names and spelt.isdigit() and spelt not in self._names.values():
            raise self._source.error(
                line, f"the tag {spelt} has no name: --labels gives {len(self._names)}. Add more."
            )
        if len(self._checked) >= MAX_DISTINCT_TAGS:
            raise self._source.error(line, f"the file {TOO_MANY_TAGS}")
        if self.kind == "plain" or not tag_kinds.as_span_tag(spelt, add_prefix=self._adds_prefix):
            spelt = self.filter(spelt) or schemes.OUTSIDE
        if self.kind == "spans":
            if not (span_tag := tag_kinds.as_span_tag(spelt, add_prefix=self._adds_prefix)):
                problem = tag_kinds.stray_tag(
                    spelt,
                    rename=f"pass --rename '{spelt}=O'",
                    as_spans="pass --tag-kind spans",
                    as_plain="pass --tag-kind plain",
                )
                raise self._source.error(line, problem)
            spelt = span_tag
            if re.search(r"[|+;, ][BIESLU]-.", spelt):
                self._source.note("tags of several spans, read as one label", line, spelt)
        self._respelt |= spelt != tag
        return spelt

    def annotation(self, sentences: list[Sentence], author: Author) -> WordTags | None:
        """Takes the tags as the file has them. The sentences go on showing only plain ones."""
        all_tags, checked = [], self._checked
        for sentence in sentences:
            if not self._known.issuperset(tags := sentence.tags):
                for tag in tags:
                    if tag not in checked:
                        checked[tag] = self._check(tag, sentence)
                        self._known.add(tag)
            if self._respelt:
                tags = [checked[tag] for tag in tags]
            if self.filter.is_active and self.kind == "spans":
                tags = relabelled_span_tags(tags, self.filter)
            sentence.tags = tags if self.kind == "plain" else []
            all_tags.append(tags)
        if not any(all_tags):
            return None
        return WordTags(all_tags, kind=self.kind, author=author, complete_for=self.filter.kept)

    def with_layers(
        self, first: WordTags, text: str, sentences: list[Sentence], more: list[list[list[str]]]
    ) -> TextSpans:
        """The spans of all the columns, whichever holds the outer ones. `more` is by sentence."""
        layers = [first.tags]
        for column in zip_longest(*more, fillvalue=()):
            rows = [
                Sentence(s.words, _filled(tags), line=s.line)
                for s, tags in zip(sentences, column, strict=True)
            ]
            annotation = self.annotation(rows, first.author)
            layers.append(annotation.tags if annotation else [[]] * len(rows))
        marks = [Mark.of(span) for tags in layers for span in spans_in(text, sentences, tags)]
        unknown = unknown_in(sentences, list(map(_known_in, *layers)), schemes.UNKNOWN)
        spans = TextSpans.of(text, marks, unknown, replace(first, n_layers=len(layers)))
        for aside in spans.set_aside:
            at = bisect_right(sentences, aside.fragments[0][0], key=lambda s: s.starts[0]) - 1
            detail = f"{aside.label} {aside.text!r} {aside.reason}"
            self._source.note(SET_ASIDE, sentences[at].line, detail)
        return replace(spans, columns=layers)


def _filled(tags: Iterable[str]) -> list[str]:
    """A further layer is mostly empty, and people leave its cells so."""
    return [schemes.OUTSIDE if tag.strip() in ("", "_", "-") else tag for tag in tags]


def _known_in(first: list[str], *others: list[str]) -> list[str]:
    """The first layer's tags, with `?` also where only the inside of a span is unknown."""
    if all(tags and schemes.UNKNOWN not in tags for tags in others):
        return first
    columns = zip_longest(first, *others, fillvalue=schemes.UNKNOWN) if first else ()
    return [
        schemes.UNKNOWN if {schemes.UNKNOWN} < {*tags} - {schemes.OUTSIDE} else tags[0]
        for tags in columns
    ]


def _sample_of_layers(
    source: Source, first: list[list[str]], more: list[list[list[str]]]
) -> list[list[str]]:
    """The tags of all the layers, each of which must mark spans."""
    layers = [first, *(list(map(_filled, column)) for column in zip_longest(*more, fillvalue=()))]
    names = {str(n): name for n, name in enumerate(source.options.labels or ())}
    for layer in layers:
        counts = Counter(names.get(tag, tag).strip() for tag in chain.from_iterable(layer))
        kind = source.options.tag_kind or tag_kinds.find_kind(counts)
        if kind == "plain" and (source.options.tag_kind or not tag_kinds.odd_prefixes(counts)):
            examples = ", ".join(tag for tag, _ in counts.most_common(3))
            raise source.error(
                None,
                f"several columns of tags must each mark spans, and one has plain tags "
                f"({examples}). Name that one alone, leave it out, or pass --tag-kind spans.",
            )
    return list(chain.from_iterable(layers))


def documents_from(
    source: Source,
    found: Iterable[Found | None],
    origin: Callable[[list[Any]], Any],
    *,
    one_word_a_line: bool,
    author: Author = "person",
    own_lay_out: Callable[[list[Sentence], list[Any]], str] | None = None,
    more_tags: Callable[[Any], list[list[str]]] | None = None,
) -> Iterator[Document]:
    """`origin` makes a document's `source` from what was found beside each of its sentences.
    None among them says that a document is complete, so that it need not wait for the next.
    `own_lay_out` stands in for `lay_out` where the file knows the spaces between its words.
    `more_tags` finds the further layers of tags in what was beside a sentence."""
    found = iter(found)
    ahead = [] if source.options.ignore_labels else _look_ahead(found)
    sample = [item[0].tags for item in ahead]
    if more_tags and ahead:
        sample = _sample_of_layers(source, sample, [more_tags(item[2]) for item in ahead])
    tags = TagReader(source, chain.from_iterable(sample), one_word_a_line)
    sentences: list[Sentence] = []
    extras: list[Any] = []
    size, each_alone = 0, source.options.documents == "line"

    def too_long() -> LettertagError:
        return source.error(sentences[0].line, f"the document that starts here {TOO_LONG}")

    def document() -> Document:
        text = own_lay_out(sentences, extras) if own_lay_out else lay_out(sentences)
        if len(text) > MAX_DOCUMENT_CHARS:
            raise too_long()
        annotation: Annotation | None = (first := tags.annotation(sentences, author))
        if first and more_tags:
            annotation = tags.with_layers(first, text, sentences, list(map(more_tags, extras)))
        return Document(
            text,
            sentences,
            annotation=annotation,
            file=source.name,
            line=sentences[0].line,
            source=origin(extras),
        )

    for item in chain(ahead, found):
        if sentences and (item is None or item[1] or each_alone):
            yield document()
            sentences, extras, size = [], [], 0
        if item is None:
            continue
        sentence, _, extra = item
        if sentences and (size := size + len("".join(sentence.words)) + 1) > MAX_DOCUMENT_CHARS:
            raise too_long()
        sentences.append(sentence)
        extras.append(extra)
    if sentences:
        yield document()
    tags.filter.note_unused()
