"""BioC's XML. Each passage or sentence that has a text is a document."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from lettertag.formats.offsets import Marked, OffsetReader
from lettertag.formats.source import Source
from lettertag.limits import MAX_RECORD_CHARS, TOO_LONG
from lettertag.text.document import Document

_START = re.compile(r"\s*+(?:<[?!][^>]*+>(?:\s*+\]>)?\s*+)*+<collection[\s>]")
_LINE = " line"  # No attribute can have this name.


def is_bioc(source: Source) -> bool:
    return bool(_START.match(source.head)) and "<passage" in source.head


def _documents(source: Source) -> Iterator[Element]:
    """Expat itself fetches nothing, and entities are refused."""
    parser, builder, finished = expat.ParserCreate(), TreeBuilder(), []

    def refuse_entity(name: str, *_: object) -> None:
        problem = f"XML entities such as &{name}; are not read. Put their text in their place."
        raise source.error(parser.CurrentLineNumber, problem)

    def start(tag: str, attributes: dict[str, str]) -> None:
        builder.start(tag, attributes | {_LINE: str(parser.CurrentLineNumber)})

    def end(tag: str) -> None:
        element = builder.end(tag)
        if tag == "document":
            finished.append(element)

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    size = 0
    for block in chain(filter(None, source.text_blocks()), [""]):
        try:
            parser.Parse(block, not block)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            raise source.error(error.lineno, f"this is not valid XML: {cause}. Mend it.") from error
        if (size := 0 if finished else size + len(block)) > MAX_RECORD_CHARS:
            raise source.error(parser.CurrentLineNumber, f"this <document> {TOO_LONG}")
        for element in finished:
            yield element
            element.clear()
        finished.clear()


def _line(element: Element) -> int:
    return int(element.attrib[_LINE])


def _number(source: Source, element: Element, written: str | None) -> int:
    if not re.fullmatch(r"\s*+[0-9]{1,15}\s*+", written or ""):
        problem = f"this <{element.tag}> needs whole numbers for its place. Mend it."
        raise source.error(_line(element), problem)
    return int((written or "").strip())


def _mark(source: Source, annotation: Element) -> Marked:
    key = str(source.options.tag_column or "type")
    infons = {infon.get("key", ""): infon.text for infon in annotation.findall("infon")}
    if not (label := (infons.get(key) or "").strip()):
        raise source.error(
            _line(annotation),
            f"this annotation has no infon {key!r}. Add it, or give --tag-column one of: "
            f"{', '.join(infons)}.",
        )
    parts = []
    for location in annotation.findall("location") or [annotation]:
        start, length = (_number(source, location, location.get(k)) for k in ("offset", "length"))
        parts.append((start, start + length))
    quote = annotation.findtext("text") if len(parts) == 1 else None
    return Marked(tuple(parts), label, _line(annotation), quote or None)


def _within(text: str, offset: int, marks: list[Marked]) -> list[Marked]:
    """Offsets should count from the document's start, but some count from the passage's."""

    def n_quoted(shift: int) -> int:
        return sum(
            m.quote == text[a - shift : b - shift]
            for m in marks
            for a, b in m.fragments
            if a >= shift
        )

    shift = max((offset, 0), key=n_quoted)
    return [
        m._replace(fragments=tuple((a - shift, b - shift) for a, b in m.fragments)) for m in marks
    ]


def read_bioc(source: Source) -> Iterator[Document]:
    reader = OffsetReader(source)
    for document in _documents(source):
        holders = [e for e in document.iter() if e.tag in ("document", "passage", "sentence")]
        parts = [holder for holder in holders if holder.findtext("text")]
        if source.options.ignore_labels:
            yield from (reader.unlabelled(p.findtext("text", ""), _line(p)) for p in parts)
            continue
        offsets = [_number(source, part, part.findtext("offset", "0")) for part in parts]
        marks: dict[Element, list[Marked]] = {part: [] for part in parts}
        for holder in holders:
            for annotation in holder.findall("annotation"):
                mark = _mark(source, annotation)
                if not parts:
                    raise source.error(mark.line, "this annotation has no text to mark. Add it.")
                around = parts[max(bisect_right(offsets, mark.fragments[0][0]) - 1, 0)]
                marks.get(holder, marks[around]).append(mark)
            for relation in holder.findall("relation"):
                source.note("relations skipped", _line(relation))
        for part, offset in zip(parts, offsets, strict=True):
            text = part.findtext("text", "")
            yield reader.document(text, _within(text, offset, marks[part]), _line(part))
    reader.finish()
