"""From sentences of words and tags to documents: the part that all word-by-word formats share."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from lettertag.formats.label_filter import LabelFilter
from lettertag.formats.source import Source
from lettertag.limits import MAX_DISTINCT_TAGS, MAX_DOCUMENT_CHARS, TOO_LONG, TOO_MANY_TAGS
from lettertag.text import schemes
from lettertag.text.document import Document, Sentence, join_sentences
from lettertag.text.relabelling import relabelled_span_tags

Found = tuple[Sentence, bool, Any]
"""A sentence, whether it starts a document, and what else the file holds for it."""
_ENOUGH_TAGS, _MOST_WORDS_AHEAD = 2000, 200_000


def _look_ahead(found: Iterator[Found]) -> list[Found]:
    """Enough sentences to tell span tags from plain ones."""
    ahead, n_words, n_tags = [], 0, 0
    for item in found:
        ahead.append(item)
        tags = item[0].tags
        n_words += len(item[0].words)
        n_tags += len(tags) - tags.count(schemes.OUTSIDE)
        if n_tags >= _ENOUGH_TAGS or n_words >= _MOST_WORDS_AHEAD:
            break
    return ahead


class _TagReader:
    """Names integer tags, checks tags, and applies the user's label options."""

    def __init__(self, source: Source, sample: list[Found], one_word_a_line: bool) -> None:
        self._source, self._one_word_a_line = source, one_word_a_line
        self.filter = LabelFilter(source)
        self._names = {str(n): name for n, name in enumerate(source.options.labels or ())}
        self._checked: dict[str, str] = {}
        self._known: set[str] = set()
        tags = {self._spell(tag) for sentence, _, _ in sample for tag in sentence.tags}
        parsed = list(map(schemes.parse_tag, tags))
        # A few strays among span tags are mistakes, and must not turn the rest into plain tags.
        self.as_spans = parsed.count(None) <= sum(1 for tag in parsed if tag and tag[1])
        self._respelt = False

    def _spell(self, tag: str) -> str:
        return self._names.get(tag.strip(), tag.strip())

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
        if not (self.as_spans and schemes.parse_tag(spelt)):
            spelt = self.filter(spelt) or schemes.OUTSIDE
        if self.as_spans and not schemes.parse_tag(spelt):
            raise self._source.error(
                line,
                f"{spelt!r} is not a span tag like the file's others (O, B-X, I-X). "
                f"Mend it, or pass --rename '{spelt}=O'.",
            )
        self._respelt |= spelt != tag
        return spelt

    def clean(self, sentence: Sentence) -> None:
        checked = self._checked
        if not self._known.issuperset(sentence.tags):
            for tag in sentence.tags:
                if tag not in checked:
                    checked[tag] = self._check(tag, sentence)
                    self._known.add(tag)
        if self._respelt:
            sentence.tags = [checked[tag] for tag in sentence.tags]
        if self.as_spans and self.filter.is_active and sentence.tags:
            sentence.tags = relabelled_span_tags(sentence.tags, self.filter)


def documents_from(
    source: Source,
    found: Iterable[Found],
    origin: Callable[[list[Any]], Any],
    *,
    one_word_a_line: bool,
) -> Iterator[Document]:
    """`origin` makes a document's `source` from what was found beside each of its sentences."""
    found = iter(found)
    ahead = _look_ahead(found)
    tags = _TagReader(source, ahead, one_word_a_line)
    sentences: list[Sentence] = []
    extras: list[Any] = []
    size, each_alone = 0, source.options.documents == "line"

    def document() -> Document:
        joined = join_sentences(sentences, as_spans=tags.as_spans)
        joined.file, joined.line, joined.source = source.name, sentences[0].line, origin(extras)
        return joined

    for sentence, starts_document, extra in chain(ahead, found):
        if sentences and (starts_document or each_alone):
            yield document()
            sentences, extras, size = [], [], 0
        tags.clean(sentence)
        sentences.append(sentence)
        extras.append(extra)
        size += len(" ".join(sentence.words)) + 1
        if size > MAX_DOCUMENT_CHARS + 1:
            raise source.error(sentences[0].line, f"the document that starts here {TOO_LONG}")
    if sentences:
        yield document()
    tags.filter.note_unused()
