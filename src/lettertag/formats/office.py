"""The text of PDF and Word files. Offsets count that text, which the output holds."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from lettertag.errors import require_extra
from lettertag.formats.plain_text import divided
from lettertag.formats.source import Source
from lettertag.text.document import Document

MODULES = {".pdf": "pypdfium2", ".docx": "docx"}
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_PARTS = ("document.main", "footnotes", "endnotes", "header", "footer", "comments")
_WORD_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# A text box is there twice, for newer and older readers. Moved text is there at both its places.
_WORD_UNSEEN = ("Fallback", "moveFrom", "del", "pPr")


def is_pdf(source: Source) -> bool:
    return source.head_bytes.startswith(b"%PDF-") or source.suffix == ".pdf"


def is_docx(source: Source) -> bool:
    is_zip = source.head_bytes.startswith(b"PK\3\4")
    return is_zip and (source.suffix == ".docx" or b"word/document.xml" in source.head_bytes)


def read_pdf(source: Source) -> Iterator[Document]:
    """A form feed ends each page but the last."""
    require_extra("documents", "Reading PDF", MODULES[".pdf"])
    import pypdfium2

    def pages() -> Iterator[str]:
        has_text, pictures = False, []
        with closing(pypdfium2.PdfDocument(source.whole_bytes())) as pdf:
            for number, page in enumerate(pdf, 1):
                # PDFium has a mark of its own for a hyphen that ends a line.
                text = page.get_textpage().get_text_range().replace("\ufffe", "-\n")
                has_text |= bool(text.strip())
                if not text.strip() and any(page.get_objects()):
                    pictures.append(number)
                page.close()
                yield "\f" * (number > 1) + text.replace("\r\n", "\n")
        if pictures and not has_text:
            raise source.error(None, "this PDF holds pictures and no text. Run OCR on it first.")
        for number in pictures:
            source.note("pages with pictures and no text, which need OCR", None, f"page {number}")

    try:
        yield from divided(source, pages())
    except pypdfium2.PdfiumError as error:
        raise source.error(
            None, f"cannot open this PDF: {error} Save it again, with no password."
        ) from error


def _word_text(element: Any) -> Iterator[str]:
    name = str(element.tag).rpartition("}")[2]
    if element.tag == f"{_WORD}t":
        yield element.text or ""
    elif name in _WORD_MARKS:
        yield _WORD_MARKS[name]
    elif name not in _WORD_UNSEEN:
        yield "\n\n" * (name == "txbxContent")
        for child in element:
            yield from _word_text(child)
        yield "\n\n" * (element.tag == f"{_WORD}p")


def read_docx(source: Source) -> Iterator[Document]:
    """The body with its tables and text boxes, then notes, headers, footers and comments.

    An empty line ends each paragraph.
    """
    require_extra("documents", "Reading Word files", MODULES[".docx"])
    from docx.opc.exceptions import OpcError
    from docx.oxml import parse_xml
    from docx.package import Package

    content = io.BytesIO(source.whole_bytes())
    try:
        source.check_size(sum(entry.file_size for entry in zipfile.ZipFile(content).infolist()))
        parts = sorted(Package.open(content).iter_parts(), key=lambda part: part.partname)
        texts = [
            "".join(_word_text(parse_xml(part.blob))).strip("\n")
            for kind in _WORD_PARTS
            for part in parts
            if part.content_type.endswith(f".{kind}+xml")
        ]
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
        *(OpcError, LookupError, ValueError, SyntaxError, AttributeError, TypeError),
    ) as error:
        raise source.error(
            None, f"this is not a sound Word file ({error}). Save it again."
        ) from error
    if not texts:
        raise source.error(None, "this is a zip archive with no Word document in it. Unpack it.")
    yield from divided(source, iter(["\n\n".join(filter(None, texts))]))
