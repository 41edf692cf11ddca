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
from lettertag.text.annotation import TextSpans, WordTags
from lettertag.text.document import Document
from lettertag.text.schemes import UNKNOWN
from lettertag.text.sentence import Sentence, unknown_in
from lettertag.text.spans import Mark, SetAside, Span

_OTHER_SPANS = "set_aside"
"""The span group for what `doc.ents` cannot hold: nested and crossing spans."""
_ALL_SPANS = "sc"
"""The group from which spaCy's `spancat` learns."""
_WORD_ATTRIBUTES = {"tag": "tag_", "xpos": "tag_", "pos": "pos_", "upos": "pos_"}
# What spaCy and msgpack raise on a damaged file.
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, AssertionError)


def is_docbin(source: Source) -> bool:
    return source.head_bytes.startswith(b"\x78\x9c") or source.suffix == ".spacy"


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
    reader.finish()


def _checked_content(source: Source) -> bytes:
    """A DocBin is itself compressed, and spaCy would unpack it whatever its size."""
    content, unpacker, size = source.whole_bytes(), zlib.decompressobj(), 0
    for at in range(0, len(content), 1 << 14):
        source.check_size(size := size + len(unpacker.decompress(content[at : at + (1 << 14)])))
    return content


def _entities(doc: Any) -> list[Any]:
    return [*doc.ents, *doc.spans.get(_OTHER_SPANS, ())]


def _note_unread_groups(source: Source, doc: Any, line: int) -> None:
    read = {(span.start, span.end, span.label) for span in _entities(doc)}
    for key, group in doc.spans.items():
        if any((span.start, span.end, span.label) not in read for span in group):
            detail = f"{key}; --tag-column ents,{key} reads it with the entities"
            kind = "span groups that are not read; --tag-column chooses one"
            source.note(kind, line, detail if read else key)


def _document(source: Source, reader: OffsetReader, doc: Any, line: int) -> Document:
    text, choice = doc.text, source.options.tag_column
    reader.check_length(text, line)
    if not all(text.startswith(token.text, token.idx) for token in doc):
        raise ValueError("its words do not fit its text")
    if choice is None and not doc.ents:
        # Setting no entities marks every token as outside one, though the labels are elsewhere.
        if _ALL_SPANS in doc.spans and (doc.spans[_ALL_SPANS] or not doc.has_annotation("ENT_IOB")):
            choice = _ALL_SPANS
        elif not doc.has_annotation("ENT_IOB"):
            choice = next(
                (name for name in ("pos", "tag") if doc.has_annotation(name.upper())), None
            )
    if choice is None and doc.spans:
        _note_unread_groups(source, doc, line)
    groups: list[list[Any]] = [[]]
    for token in doc:
        if token.is_sent_start:
            groups.append([])
        if not token.text.isspace():
            groups[-1].append(token)
    groups = list(filter(None, groups))
    sentences = [Sentence([t.text for t in group], [], [t.idx for t in group]) for group in groups]
    annotation = None
    if source.options.ignore_labels:
        pass
    elif attribute := _WORD_ATTRIBUTES.get(str(choice).lower()):
        tags = [[reader.filter(getattr(t, attribute) or "_") or "O" for t in g] for g in groups]
        given = [own if set(own) != {"_"} else [] for own in tags]
        annotation = WordTags(given, kind="plain") if any(given) else None
    elif choice is not None or doc.has_annotation("ENT_IOB"):
        usual = {"ents": _entities(doc)}
        known = usual | dict(doc.spans)
        spans: list[Any] = []
        for name in (str(choice or "ents"), *source.options.more_tag_columns):
            if name not in known:
                names = ", ".join(["pos", "tag", *known])
                raise source.error(line, f"there are no labels {name!r}. Choose from: {names}.")
            spans += known[name] if choice else usual[name]
        is_group = choice in doc.spans
        marks = [Marked(((s.start_char, s.end_char),), s.label_, line) for s in spans]
        tags = [["O" if is_group or token.ent_iob else UNKNOWN for token in g] for g in groups]
        unknown = unknown_in(sentences, tags, UNKNOWN)
        return reader.document(text, marks, line, sentences=sentences, unknown=unknown)
    return Document(text, sentences, annotation=annotation, file=source.name, line=line)


def write_docbin(documents: Iterable[Document], options: WriteOptions, path: Path) -> None:
    require_extra("spacy", "spaCy's DocBin", "spacy")
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    vocabulary, docs, has_overlaps = Vocab(), DocBin(), False
    for document in documents:
        losses.note_lost_extras(document, options, keeps_fields=False)
        try:
            docs.add(doc := _to_doc(document, vocabulary, options))
        except ValueError as error:
            message = f"spaCy cannot hold this document ({error}). Use jsonl."
            raise LettertagError.at(
                document.file or "A document", document.line, message
            ) from error
        has_overlaps |= _OTHER_SPANS in doc.spans
    if has_overlaps:
        docs = DocBin(docs=map(_with_all_spans, docs.get_docs(vocabulary)))
    path.write_bytes(docs.to_bytes())


def _with_all_spans(doc: Any) -> Any:
    """Every labelled Doc needs the group, or `spancat` would learn that it has no spans."""
    if doc.has_annotation("ENT_IOB"):
        doc.spans[_ALL_SPANS] = sorted(_entities(doc), key=lambda span: (span.start, -span.end))
    return doc


def _to_doc(document: Document, vocabulary: Any, options: WriteOptions) -> Any:
    from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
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
    doc = Doc(vocabulary, words, spaces, sent_starts=starts)
    if document.kind == "plain":
        are_universal = all(tag in UNIVERSAL_TAGS for tag in tags)
        for token, tag in zip(doc, tags, strict=True):
            token.tag_, token.pos_ = tag, tag if are_universal else ""
    elif document.is_labelled:
        spans = (doc.char_span(span.start, span.end, span.label or "_") for span in document.spans)
        missing = (doc.char_span(*part, alignment_mode="contract") for part in document.unknown)
        doc.set_ents(
            list(filter(None, spans)), missing=list(filter(None, missing)), default="outside"
        )
    if isinstance(annotation := document.annotation, TextSpans):
        items: list[Span | SetAside] = [*annotation.nested, *annotation.set_aside]
        for item in items:
            (start, end), *others = Mark.of(item).fragments
            if not others and (span := doc.char_span(start, end, item.label)):
                doc.spans[_OTHER_SPANS] = [*doc.spans.get(_OTHER_SPANS, ()), span]
            else:
                losses.note(
                    options, "spans left out, being no run of whole words", document, item.text
                )
    return doc
