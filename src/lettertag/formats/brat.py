"""brat's stand-off files: a `.txt` with an `.ann` beside it, or a folder of them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lettertag.formats import losses
from lettertag.formats.offsets import Marked, OffsetReader
from lettertag.formats.options import WriteOptions
from lettertag.formats.source import Source
from lettertag.text.document import Document

_SPAN = re.compile(
    r"T\S*+\s++(\S++) ([0-9]{1,15} [0-9]{1,15}(?:; ?[0-9]{1,15} [0-9]{1,15})*+)(?:\s(.*))?",
    re.DOTALL,
)
_OTHER_ANNOTATION = re.compile(r"[REAMN]\S*\d\S*\s|[#*]")


def _files(folder: Path, suffix: str) -> dict[Path, Path]:
    """Each file with this suffix, gzipped or not, under its name without it."""
    ending = re.compile(rf"(?i)\.{suffix}(\.gz)?$")
    found = (path for path in folder.rglob("[!.]*") if ending.search(path.name))
    return {path.with_name(ending.sub("", path.name)): path for path in found}


def _beside(stem: Path, suffix: str) -> Path:
    path = Path(f"{stem}.{suffix}")
    return path if path.exists() else Path(f"{path}.gz")


def is_brat(source: Source) -> bool:
    return source.path.is_dir() or source.suffix == ".ann"


def read_brat(source: Source) -> Iterator[Document]:
    if source.path.is_dir():
        texts, annotations = _files(source.path, "txt"), _files(source.path, "ann")
    else:
        stem = source.path.with_name(source.path.name.removesuffix(".gz")).with_suffix("")
        texts, annotations = (
            dict.fromkeys([stem] if (path := _beside(stem, kind)).exists() else [], path)
            for kind in ("txt", "ann")
        )
    if not texts and not annotations:
        raise source.error(
            None, "found no brat files (.txt with .ann). Name a file or such a folder."
        )
    options, reader = source.options, OffsetReader(source)
    for stem in sorted({*texts, *annotations}):
        if stem not in texts:
            raise source.error(
                None, f"{annotations[stem]} needs its text. Put {stem}.txt beside it."
            )
        text_source = Source(texts[stem], options, source.notes)
        text = text_source.whole_text()
        if stem in annotations and not options.ignore_labels:
            marks = list(_marks(Source(annotations[stem], options, source.notes)))
            if text_source.has_byte_order_mark and _counts_first_character(text, marks):
                marks = [
                    mark._replace(fragments=tuple((a - 1, b - 1) for a, b in mark.fragments))
                    for mark in marks
                ]
            yield reader.document(text, marks, None, file=str(annotations[stem]))
            continue
        if annotations and not options.ignore_labels:
            text_source.note("texts that nobody has labelled", None)
        if not annotations or options.keep_unlabelled or options.ignore_labels:
            document = reader.unlabelled(text, None)
            document.file = text_source.name
            yield document
    reader.finish()


def _counts_first_character(text: str, marks: list[Marked]) -> bool:
    """brat counts a byte-order mark, unless an editor added it after the labelling."""
    return any(
        start > 0 and mark.quote and text.startswith(mark.quote[: end - start], start - 1)
        for mark in marks
        for start, end in mark.fragments[:1]
    )


def _marks(source: Source) -> Iterator[Marked]:
    for line, content in enumerate(source.lines(), 1):
        if match := _SPAN.fullmatch(content.lstrip()):
            pairs = (fragment.split() for fragment in match[2].split(";"))
            yield Marked(
                tuple((int(a), int(b)) for a, b in pairs), match[1], line, match[3] or None
            )
        elif _OTHER_ANNOTATION.match(content):
            source.note("relations, events, attributes and notes skipped", line)
        elif content.strip():
            raise source.error(line, "expected a span like 'T1<tab>Person 0 3<tab>Ada'. Mend it.")


def write_brat(documents: Iterable[Document], options: WriteOptions, folder: Path) -> None:
    for number, document in enumerate(documents, 1):
        losses.note_offset_format_losses(document, options)
        losses.note_lost_extras(document, options, keeps_fields=False)
        text = document.text
        lines: list[str] = []
        for fragments, label, *_ in losses.marks_to_write(document, options, discontinuous=True):
            name = "_".join(label.split()) or "_"
            if name != label:
                losses.note(options, "labels with spaces, written with _", document, label)
            # A line of the .ann file cannot hold a line break, so brat splits a span there.
            pieces = [
                piece.span()
                for start, end in fragments
                for piece in re.compile(r"[^\r\n]+").finditer(text, start, end)
            ] or [(fragments[0][0],) * 2]
            places = ";".join(f"{start} {end}" for start, end in pieces)
            quote = " ".join(text[start:end] for start, end in pieces)
            lines.append(f"T{len(lines) + 1}\t{name} {places}\t{quote}\n")
        files = {"txt": text} | ({"ann": "".join(lines)} if document.is_labelled else {})
        for suffix, content in files.items():
            # Readers take a leading U+FEFF for the byte-order mark, so such a text gets one more.
            mark = "\ufeff" * content.startswith("\ufeff")
            (folder / f"{number:07}.{suffix}").write_bytes(
                (mark + content).encode("utf-8", "replace")
            )
