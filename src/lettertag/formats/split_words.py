"""From sentences of words and tags to documents: the part that all word-by-word formats share."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from lettertag.errors import LettertagError
from lettertag.formats.label_filter import LabelFilter
from lettertag.formats.source import Source
from lettertag.limits import MAX_DISTINCT_TAGS, MAX_DOCUMENT_CHARS, TOO_LONG, TOO_MANY_TAGS
from lettertag.text import schemes, tag_kinds
from lettertag.text.annotation import Author, WordTags
from lettertag.text.document import Document
from lettertag.text.relabelling import relabelled_span_tags
from lettertag.text.sentence import Sentence, lay_out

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


def documents_from(
    source: Source,
    found: Iterable[Found | None],
    origin: Callable[[list[Any]], Any],
    *,
    one_word_a_line: bool,
    author: Author = "person",
    own_lay_out: Callable[[list[Sentence], list[Any]], str] | None = None,
) -> Iterator[Document]:
    """`origin` makes a document's `source` from what was found beside each of its sentences.
    None among them says that a document is complete, so that it need not wait for the next.
    `own_lay_out` stands in for `lay_out` where the file knows the spaces between its words."""
    found = iter(found)
    ahead = [] if source.options.ignore_labels else _look_ahead(found)
    tags = TagReader(source, chain.from_iterable(item[0].tags for item in ahead), one_word_a_line)
    sentences: list[Sentence] = []
    extras: list[Any] = []
    size, each_alone = 0, source.options.documents == "line"

    def too_long() -> LettertagError:
        return source.error(sentences[0].line, f"the document that starts here {TOO_LONG}")

    def document() -> Document:
        text = own_lay_out(sentences, extras) if own_lay_out else lay_out(sentences)
        if len(text) > MAX_DOCUMENT_CHARS:
            raise too_long()
        return Document(
            text,
            sentences,
            annotation=tags.annotation(sentences, author),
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
