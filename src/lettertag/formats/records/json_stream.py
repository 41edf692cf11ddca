"""JSON records, read one at a time from JSON Lines or from one large array."""

import json
import re
from collections.abc import Iterator
from typing import Any

from lettertag.errors import LettertagError
from lettertag.formats.origins import Record
from lettertag.formats.records import shapes
from lettertag.formats.source import BLOCK_BYTES, Source
from lettertag.limits import MAX_RECORD_CHARS, TOO_LONG

_SPACE, _GAP = re.compile(r"\s*+"), re.compile(r"\s*+,?\s*+")
# Unescaped, these end a line for some readers, or steer a terminal.
_RISKY = re.compile("[\x7f-\x9f\u2028\u2029]")
_LINES_OF_LISTS = re.compile(r'\s*+(?:\[\s*+"|\[[^\n]*\][ \r]*+\n\s*+\[)')
_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def to_json(value: Any) -> str:
    text = _encode(value)
    return text if text.isascii() else _RISKY.sub(lambda char: f"\\u{ord(char[0]):04x}", text)


def first_json_record(head: str) -> dict[str, Any]:
    """Raises ValueError unless a whole object is found."""
    record: dict[str, Any] = json.JSONDecoder().raw_decode(head, head.index("{"))[0]
    return record


class _MalformedError(LettertagError):
    """The text is readable, but what starts here is no record."""


class _Cursor:
    def __init__(self, source: Source) -> None:
        self._source, self._blocks = source, source.text_blocks(keep_bad_bytes=True)
        self._decode = json.JSONDecoder().raw_decode
        self._text, self._at, self._end, self.line = "", 0, 0, 1

    def _read_more(self) -> bool:
        """Double the unread text, so that a huge record is parsed only a few times."""
        parts = [self._text[self._at :]]
        if len(parts[0]) > MAX_RECORD_CHARS:
            raise self._source.error(self.line, f"the record that starts here {TOO_LONG}")
        n_wanted = min(len(parts[0]), MAX_RECORD_CHARS - len(parts[0]))
        is_small = n_wanted < BLOCK_BYTES  # Then a slow pipe is not waited for.
        for block in self._blocks:
            parts.append(block)
            if (n_wanted := n_wanted - len(block)) < 0 or (is_small and "\n" in block):
                break
        self._text, self._at = "".join(parts), 0
        return len(parts) > 1

    def _malformed(self, problem: str) -> LettertagError:
        return _MalformedError(str(self._source.error(self.line, problem)))

    def rest_of_line(self) -> str:
        while (end := self._text.find("\n", self._at)) < 0 and self._read_more():
            pass
        rest = self._text[self._at : len(self._text) if end < 0 else end]
        self._at += len(rest)
        return rest.rstrip("\r")

    def _move_to(self, at: int) -> None:
        self.line += self._text.count("\n", self._at, at)
        self._at = at

    def peek(self) -> str:
        """The next character that is not a space, or none at the end."""
        while True:
            self._move_to(_SPACE.match(self._text, self._at).end())  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def skip(self, char: str) -> bool:
        if found := self.peek() == char:
            self._at += 1
        return found

    def item(self, *, stay: bool = False) -> Any:
        if self.peek() not in ("{", "[") and not self._text.startswith("null", self._at):
            found = self._text[self._at : self._at + 20] or "the end of the file"
            raise self._malformed(f"expected a JSON object, found {found!r}. Mend it.")
        return self._value(stay)

    def sound_objects(self) -> Iterator[Record]:
        """The quick way through those that have arrived. It stops at anything else."""
        self.peek()
        text, at, decode, bad_bytes_in = (
            self._text,
            self._at,
            self._decode,
            self._source.bad_bytes_in,
        )
        while text.startswith("{", at):
            try:
                fields, end = decode(text, at)
            except ValueError, RecursionError:
                return
            if (end := _GAP.match(text, end).end()) == len(text):  # type: ignore[union-attr]
                return
            line = self.line
            self.line += text.count("\n", at, end)
            self._at = at = end
            yield Record(fields, line, problem=bad_bytes_in(line, fields.values()))

    def is_at_last_item(self) -> bool:
        """Of the item at which the cursor has stayed."""
        size = self._end - self._at
        while _SPACE.fullmatch(self._text, self._at + size):
            if not self._read_more():
                return True
        return False

    def enter(self, key: str) -> None:
        """Move to a value of the object that starts here."""
        self.skip("{")
        while self.peek() and self._value() != key and self.skip(":") and self.peek():
            self._value()
            self.skip(",")
        self.skip(":")

    def _value(self, stay: bool = False) -> Any:
        while True:
            try:
                value, self._end = self._decode(self._text, self._at)
            except json.JSONDecodeError as error:
                # No JSON value spans a line break, so more text can only help on the last line.
                line = self.line + self._text.count("\n", self._at, error.pos)
                if self._text.find("\n", error.pos) < 0 and self._read_more():
                    continue
                where = "" if line == self.line else f" on line {line}"
                raise self._malformed(
                    f"this record is not valid JSON ({error.msg}{where}). Mend it."
                ) from error
            except (RecursionError, ValueError) as error:
                raise self._malformed(
                    "this record is nested too deeply, or has a huge number. Mend it."
                ) from error
            if not stay:
                self._move_to(self._end)
            return value


def _listed(source: Source, cursor: _Cursor) -> Iterator[Record]:
    """The items of a list, whose bracket has been passed."""
    while not cursor.skip("]"):
        if not cursor.peek():
            raise source.error(cursor.line, "the file ends before its list does. Export it again.")
        yield from _records(source, cursor.line, cursor.item())
        cursor.skip(",")
        yield from cursor.sound_objects()


def _records(source: Source, line: int, item: Any) -> list[Record]:
    records = shapes.records_in(source, item, line)
    for record in records if source.options.mark_bad else ():
        record.problem = record.problem or source.bad_bytes_in(line, record.fields.values())
    return records


def _of_only_object(source: Source, cursor: _Cursor) -> Iterator[Record] | None:
    """For a file that is one object around its records. They are read again for their lines."""
    try:
        record = Record(cursor.item(stay=True), cursor.line)
    except _MalformedError:
        return None
    if shapes.inner_items(source, record) is None or not cursor.is_at_last_item():
        return None
    while (key := shapes.inner_key(source, record)) is not None:
        cursor.enter(key)
        if cursor.skip("["):
            return _listed(source, cursor)
        if not isinstance(inner := record.fields[key], dict):
            break
        record = Record(inner, cursor.line)
    return shapes.unwrapped(source, [record])


def json_records(source: Source) -> Iterator[Record]:
    """Each with the line where it starts. In JSON Lines, a bad line is one bad item."""
    cursor = _Cursor(source)
    if cursor.peek() == "{" and (inner := _of_only_object(source, cursor)):
        yield from inner
        return
    if source.options.part is not None:
        raise source.error(None, f"found no records under {source.options.part!r}. Check --part.")
    are_lines = bool(_LINES_OF_LISTS.match(source.head))
    while cursor.peek():
        if not are_lines and cursor.skip("["):
            yield from _listed(source, cursor)
            continue
        line, are_lines = cursor.line, True
        try:
            item = cursor.item()
        except _MalformedError as error:
            if not source.options.mark_bad:
                raise
            yield Record({"line": cursor.rest_of_line()}, line, problem=str(error))
            continue
        yield from _records(source, line, item)
        cursor.skip(",")
        yield from cursor.sound_objects()
