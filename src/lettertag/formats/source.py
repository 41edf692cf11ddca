"""One pass over an input, whose beginning can be looked at first, even if it is a pipe."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path

from lettertag.errors import EmptyInputError, LettertagError, place
from lettertag.formats import file_kinds
from lettertag.formats.notes import Notes
from lettertag.formats.options import ReadOptions
from lettertag.inputs import STANDARD_INPUT, is_pipe, open_bytes, suffix_of
from lettertag.limits import MAX_DOCUMENT_CHARS, MAX_RECORD_CHARS, MAX_WHOLE_BYTES, TOO_LONG
from lettertag.pauses import Pump

BLOCK_BYTES = 1 << 20
_BAD_BYTE = re.compile("[\udc80-\udcff]")


def _read_blocks(path: Path, *, whole: bool) -> Iterator[bytes]:
    with open_bytes(path) as file:
        read = file.read if whole else file.read1
        yield from iter(lambda: read(BLOCK_BYTES), b"")


def _open(path: Path, *, eager: bool) -> tuple[bytes, Iterator[bytes], bool]:
    """An input's beginning, the rest, and whether the beginning is all of it.

    The beginning is a block with a whole line in it. With `eager`, it may be what a pipe gave
    before it paused.
    """
    pump = Pump(_read_blocks(path, whole=False)) if eager and is_pipe(path) else None
    blocks = chain.from_iterable(pump.bursts()) if pump else _read_blocks(path, whole=True)
    head, has_line, is_all = bytearray(), False, False
    while not (has_line or is_all) and len(head) <= MAX_DOCUMENT_CHARS:
        wanted, is_all = len(head) + BLOCK_BYTES, False
        for block in pump.burst() if pump else blocks:
            head += block
            has_line |= b"\n" in block
            if len(head) >= wanted:
                break
        else:
            is_all = pump.is_done if pump else True
    return bytes(head), blocks, is_all


class Source:
    """`path` is a name instead where the data is in memory, and there is nothing to read."""

    def __init__(self, path: Path | str, options: ReadOptions, notes: Notes) -> None:
        self.path, self.options, self.notes = Path(path), options, notes
        self.name = "standard input" if path == STANDARD_INPUT else str(path)
        is_file = not (isinstance(path, str) or path.is_dir())
        opened = _open(self.path, eager=options.mark_bad) if is_file else (b"", iter(()), True)
        self.head_bytes, self._rest, self.is_short = opened
        """`is_short` says whether the head is the whole input."""
        self._has_bad_bytes = False
        self.division = ""
        """How plain text was divided into documents, once that is known."""

    @property
    def suffix(self) -> str:
        return suffix_of(self.path)

    @property
    def has_byte_order_mark(self) -> bool:
        return self.head_bytes.startswith(codecs.BOM_UTF8)

    def error(self, line: int | None, message: str) -> LettertagError:
        return LettertagError.at(self.name, line, message)

    def empty(self, message: str) -> LettertagError:
        return EmptyInputError(f"{self.name}: {message}")

    def bad_item(self, line: int | None, message: str) -> str:
        """Raises the error, unless bad items are to be marked. Then it gives the mark."""
        if not self.options.mark_bad:
            raise self.error(line, message)
        return f"{place(self.name, line)}: {message}"

    def bad_bytes_in(self, line: int | None, values: Iterable[object]) -> str | None:
        """The mark for an item that `keep_bad_bytes` let through."""
        if self._has_bad_bytes and any(_BAD_BYTE.search(v) for v in values if isinstance(v, str)):
            return self.bad_item(line, self._wrong_encoding)
        return None

    @property
    def _wrong_encoding(self) -> str:
        return (
            f"this is not {self.options.encoding or 'utf-8'} text. State the file's encoding, "
            "as in --encoding cp1252, latin-1 or utf-16."
        )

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
        if problem := file_kinds.other_kind(self.head_bytes, self.suffix):
            raise self.error(None, problem)
        head = next(self._decode(iter([self.head_bytes]), True)).removeprefix("\ufeff")
        if problem := file_kinds.not_text(head[:1000]):
            raise self.error(1, problem)
        return head

    @cached_property
    def head_lines(self) -> list[str]:
        """Its first whole lines."""
        lines = self.head.replace("\r\n", "\n").split("\n", 2000)
        is_cut = len(lines) > 2000 or (not self.is_short and len(lines) > 1)
        return lines[:-1] if is_cut else lines

    def text_blocks(self, *, keep_bad_bytes: bool = False) -> Iterator[str]:
        """
        Args:
            keep_bad_bytes: For a reader that asks `bad_bytes_in` about each item.
        """
        self.head  # noqa: B018  It refuses what is not text.
        blocks = self._decode(chain(self.byte_blocks(), [b""]), keep_bad_bytes)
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

    def _decode(self, blocks: Iterator[bytes], keep_bad_bytes: bool) -> Iterator[str]:
        encoding = self.options.encoding or "utf-8"
        try:
            "".encode(encoding)
        except (LookupError, ValueError) as error:
            raise LettertagError(f"Unknown encoding {encoding!r}. Try utf-8 or cp1252.") from error
        errors = "surrogateescape" if keep_bad_bytes and self.options.mark_bad else "strict"
        decoder, n_lines = codecs.getincrementaldecoder(encoding)(errors), 0
        for block in blocks:
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeError as error:
                before = getattr(error, "object", b"")[: getattr(error, "start", 0)]
                line = n_lines + before.count(b"\n") + 1
                raise self.error(line, self._wrong_encoding) from error
            if errors != "strict" and not (self._has_bad_bytes or text.isascii()):
                self._has_bad_bytes = bool(_BAD_BYTE.search(text))
            n_lines += text.count("\n")
            yield text
