"""spaCy's DocBin (`.spacy`)."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from lettertag.errors import LettertagError, require_extra
from lettertag.formats import losses
from lettertag.formats.offsets import Marked, OffsetReader
from lettertag.formats.options import WriteOptions
from lettertag.formats.source import Source
from lettertag.text.document import Document, Sentence, has_span_labels

_SET_ASIDE = "set_aside"
_WORD_ATTRIBUTES = {"tag": "tag_", "xpos": "tag_", "pos": "pos_", "upos": "pos_"}
# What spaCy and msgpack raise on a damaged file.
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, AssertionError)


def read_docbin(source: Source) -> Iterator[Document]:
    """Errors give a document's number as its line."""
    require_extra("spacy", "spaCy's DocBin", "spacy")
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    reader = OffsetReader(source)
    try:
        docs = DocBin().from_bytes(_checked_content(source)).get_docs(Vocab())
        for line, doc in enumerate(docs, 1):
            yield _document(source, reader, doc, line)
    except (*_DAMAGE, zlib.error) as error:
        raise source.error(None, f"this is not a sound DocBin ({error}). Save it again.") from error
    reader.filter.note_unused()


def _checked_content(source: Source) -> bytes:
    """A DocBin is itself compressed, and spaCy would unpack it whatever its size."""
    content, unpacker, size = source.whole_bytes(), zlib.decompressobj(), 0
    for at in range(0, len(content), 1 << 14):
        source.check_size(size := size + len(unpacker.decompress(content[at : at + (1 << 14)])))
    return content


def _document(source: Source, reader: OffsetReader, doc: Any, line: int) -> Document:
    text, choice = doc.text, source.options.tag_column
    reader.check_length(text, line)
    if not all(text.startswith(token.text, token.idx) for token in doc):
        raise ValueError("its words do not fit its text")
    if choice is None and not doc.has_annotation("ENT_IOB"):
        usual = (name for name in ("pos", "tag") if doc.has_annotation(name.upper()))
        choice = "sc" if "sc" in doc.spans else next(usual, None)
    groups: list[list[Any]] = [[]]
    for token in doc:
        if token.is_sent_start:
            groups.append([])
        if not token.text.isspace():
            groups[-1].append(token)
    groups = list(filter(None, groups))
    sentences = [Sentence([t.text for t in group], [], [t.idx for t in group]) for group in groups]
    if not source.options.ignore_labels:
        if attribute := _WORD_ATTRIBUTES.get(str(choice).lower()):
            for sentence, group in zip(sentences, groups, strict=True):
                sentence.tags = [reader.filter(getattr(t, attribute) or "_") or "O" for t in group]
        elif choice is not None or doc.has_annotation("ENT_IOB"):
            if choice is not None and choice not in doc.spans:
                known = ", ".join(["pos", "tag", *doc.spans])
                raise source.error(line, f"there are no labels {choice!r}. Choose from: {known}.")
            spans = doc.spans[choice] if choice else [*doc.ents, *doc.spans.get(_SET_ASIDE, ())]
            marks = [Marked(((s.start_char, s.end_char),), s.label_, line) for s in spans]
            return reader.document(text, marks, line, sentences=sentences)
    return Document(text, sentences, file=source.name, line=line)


def write_docbin(documents: Iterable[Document], options: WriteOptions, path: Path) -> None:
    require_extra("spacy", "spaCy's DocBin", "spacy")
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    vocabulary, docs = Vocab(), DocBin()
    for document in documents:
        losses.note_lost_extras(document, options, keeps_fields=False)
        try:
            docs.add(_to_doc(document, vocabulary, options))
        except ValueError as error:
            message = f"spaCy cannot hold this document ({error}). Use jsonl."
            raise LettertagError.at(
                document.file or "A document", document.line, message
            ) from error
    path.write_bytes(docs.to_bytes())


def _to_doc(document: Document, vocabulary: Any, options: WriteOptions) -> Any:
    from spacy.tokens import Doc

    text, at = document.text, 0
    words: list[str] = []
    spaces: list[bool] = []
    starts: list[bool | int | None] = []
    tags: list[str] = []

    def add(
        end: int, tag: str = "", *, starts_sentence: bool = False, is_word: bool = False
    ) -> None:
        nonlocal at
        if end > at:
            words.append(text[at:end])
            spaces.append(is_word and text[end : end + 1] == " ")
            starts.append(starts_sentence)
            tags.append(tag)
            at = end + spaces[-1]

    for sentence in document.sentences:
        for number, (start, end) in enumerate(sentence.offsets):
            add(start)  # spaCy keeps other spacing as tokens.
            add(
                end,
                "".join(sentence.tags[number : number + 1]),
                starts_sentence=not number,
                is_word=True,
            )
            if not text[start:end].strip():
                losses.note(options, "blank words, which spaCy takes for spacing", document)
    add(len(text))
    has_spans = has_span_labels([document])
    doc = Doc(vocabulary, words, spaces, tags=None if has_spans else tags, sent_starts=starts)
    if has_spans and document.is_labelled:
        spans = (doc.char_span(span.start, span.end, span.label or "_") for span in document.spans)
        doc.set_ents([span for span in spans if span], default="outside")
    for aside in document.set_aside:
        (start, end), *others = aside.fragments
        if not others and (span := doc.char_span(start, end, aside.label)):
            doc.spans[_SET_ASIDE] = [*doc.spans.get(_SET_ASIDE, ()), span]
        else:
            losses.note(
                options, "spans left out, being no run of whole words", document, aside.text
            )
    return doc
