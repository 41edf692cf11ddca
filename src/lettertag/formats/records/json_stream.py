"""JSON records, read one at a time from JSON Lines or from one large array."""

import json
import re
from collections.abc import Iterator
from typing import Any, cast

from lettertag.errors import LettertagError
from lettertag.formats.origins import Record
from lettertag.formats.source import BLOCK_BYTES, Source
from lettertag.limits import MAX_RECORD_CHARS, TOO_LONG

_SPACE = re.compile(r"\s*+")
# Unescaped, these end a line for some readers, or steer a terminal.
_RISKY = re.compile("[\x7f-\x9f\u2028\u2029]")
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
        self._text, self._at, self.line = "", 0, 1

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

    def record(self) -> dict[str, Any]:
        if self.peek() != "{":
            found = self._text[self._at : self._at + 20] or "the end of the file"
            raise self._malformed(f"expected a JSON object, found {found!r}. Mend it.")
        return cast(dict[str, Any], self._value())

    def example(self) -> dict[str, Any]:
        """The rest of `[text, {"entities": [...]}]`, as training data for spaCy is written."""
        text = self._value()
        self.skip(",")
        fields = self.record()
        if not self.skip("]"):
            raise self._source.error(self.line, "expected ] after a text and its entities.")
        return {"text": text, "spans": fields.pop("entities", None)} | fields

    def _value(self) -> Any:
        while True:
            try:
                value, end = self._decode(self._text, self._at)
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
            self._move_to(end)
            return value


def json_records(source: Source) -> Iterator[Record]:
    """Each object with the line where it starts. In JSON Lines, a bad line is one bad item."""
    cursor = _Cursor(source)
    in_array = are_lines = False
    while cursor.peek():
        line = cursor.line
        if in_array and cursor.skip("]"):
            in_array = False
        elif are_lines or not cursor.skip("["):
            try:
                fields = cursor.record()
            except _MalformedError as error:
                if in_array or not source.options.mark_bad:
                    raise
                yield Record({"line": cursor.rest_of_line()}, line, problem=str(error))
                continue
            yield Record(fields, line, problem=source.bad_bytes_in(line, fields.values()))
            are_lines = source.options.mark_bad and not in_array
            cursor.skip(",")
        elif cursor.peek() == '"':
            line = cursor.line
            yield Record(cursor.example(), line)
            cursor.skip(",")
        elif in_array:
            raise source.error(cursor.line, "expected a JSON object, found a list. Mend it.")
        else:
            in_array = True
    if in_array:
        raise source.error(cursor.line, "the file ends before its list does. Export it again.")
