"""One pass over an input, whose beginning can be looked at first, even if it is a pipe."""

import codecs
import io
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path

from lettertag.errors import LettertagError
from lettertag.formats.notes import Notes
from lettertag.formats.options import ReadOptions
from lettertag.inputs import STANDARD_INPUT, open_bytes
from lettertag.limits import MAX_DOCUMENT_CHARS, MAX_RECORD_CHARS, MAX_WHOLE_BYTES, TOO_LONG

BLOCK_BYTES = 1 << 20


def _read_blocks(path: Path) -> Iterator[bytes]:
    with open_bytes(path) as file:
        yield from iter(lambda: file.read(BLOCK_BYTES), b"")


class Source:
    """`path` is a name instead where the data is in memory, and there is nothing to read."""

    def __init__(self, path: Path | str, options: ReadOptions, notes: Notes) -> None:
        self.path, self.options, self.notes = Path(path), options, notes
        self.name = "standard input" if path == STANDARD_INPUT else str(path)
        self._rest = iter(()) if isinstance(path, str) or path.is_dir() else _read_blocks(path)
        self.head_bytes = block = next(self._rest, b"")
        while block and b"\n" not in block and len(self.head_bytes) <= MAX_DOCUMENT_CHARS:
            self.head_bytes += (block := next(self._rest, b""))
        self.is_short = len(block) < BLOCK_BYTES
        """Whether the head is the whole input."""
        self.division = ""
        """How plain text was divided into documents, once that is known."""

    @property
    def suffix(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def has_byte_order_mark(self) -> bool:
        return self.head_bytes.startswith(codecs.BOM_UTF8)

    def error(self, line: int | None, message: str) -> LettertagError:
        return LettertagError.at(self.name, line, message)

    def note(self, kind: str, line: int | None, detail: str = "") -> None:
        self.notes.add(kind, self.name, line, detail)

    def refuse_lone_returns(self) -> None:
        if "\n" not in self.head and "\r" in self.head.rstrip():
            raise self.error(1, "lines end in CR alone. Save the file with LF or CRLF line ends.")

    def byte_blocks(self) -> Iterator[bytes]:
        return chain([self.head_bytes], self._rest)

    def whole_bytes(self) -> bytes:
        content = io.BytesIO()
        for block in self.byte_blocks():
            content.write(block)
            self.check_size(content.tell())
        return content.getvalue()

    def check_size(self, n_bytes: int) -> None:
        if n_bytes > MAX_WHOLE_BYTES:
            raise self.error(
                None,
                f"this unpacks to more than the limit of {MAX_WHOLE_BYTES:,} bytes. "
                "Divide it or, for Parquet, give the plain file.",
            )

    @cached_property
    def head(self) -> str:
        """The text of the first megabyte, or of the first line if that is longer."""
        return next(self._decode(iter([self.head_bytes]))).removeprefix("\ufeff")

    @cached_property
    def head_lines(self) -> list[str]:
        """Its first whole lines."""
        lines = self.head.replace("\r\n", "\n").split("\n", 2000)
        is_cut = len(lines) > 2000 or (not self.is_short and len(lines) > 1)
        return lines[:-1] if is_cut else lines

    def text_blocks(self) -> Iterator[str]:
        blocks = self._decode(chain(self.byte_blocks(), [b""]))
        yield next(blocks).removeprefix("\ufeff")
        yield from blocks

    def whole_text(self) -> str:
        text = ""
        for block in self.text_blocks():
            if len(text := text + block) > MAX_DOCUMENT_CHARS:
                raise self.error(None, f"the text {TOO_LONG}")
        return text

    def lines(self, blocks: Iterator[str] | None = None, keep_ends: bool = False) -> Iterator[str]:
        """Only LF and CRLF end a line."""
        for text in self.whole_lines(blocks):
            if keep_ends:
                yield from (f"{line}\n" for line in text[:-1].split("\n"))
            else:
                yield from text.replace("\r\n", "\n")[:-1].split("\n")

    def whole_lines(self, blocks: Iterator[str] | None = None) -> Iterator[str]:
        """The text in large pieces, each ending in LF."""
        unfinished: list[str] = []
        n_lines = 0
        for block in blocks or self.text_blocks():
            finished, line_end, rest = block.rpartition("\n")
            if line_end:
                yield "".join([*unfinished, finished, line_end])
                unfinished, n_lines = [], n_lines + block.count("\n")
            unfinished.append(rest)
            if sum(map(len, unfinished)) > MAX_RECORD_CHARS:
                raise self.error(n_lines + 1, f"this line {TOO_LONG}")
        if last := "".join(unfinished):
            yield f"{last}\n"

    def _decode(self, blocks: Iterator[bytes]) -> Iterator[str]:
        encoding = self.options.encoding or "utf-8"
        try:
            "".encode(encoding)
        except (LookupError, ValueError) as error:
            raise LettertagError(f"Unknown encoding {encoding!r}. Try utf-8 or cp1252.") from error
        decoder, n_lines = codecs.getincrementaldecoder(encoding)(), 0
        for block in blocks:
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeError as error:
                before = getattr(error, "object", b"")[: getattr(error, "start", 0)]
                raise self.error(
                    n_lines + before.count(b"\n") + 1,
                    f"this is not {encoding} text. State the file's encoding, as in "
                    "--encoding cp1252, latin-1 or utf-16.",
                ) from error
            n_lines += text.count("\n")
            yield text
