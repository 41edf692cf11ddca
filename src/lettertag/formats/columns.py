"""Reading files with one word a line: CoNLL columns of every year, and CoNLL-U."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from lettertag.formats.column_layout import (
    METADATA,
    NEW_DOCUMENT,
    Sample,
    find_layout,
    is_marker,
    split_row,
)
from lettertag.formats.origins import ColumnOrigin, Lines
from lettertag.formats.source import Source
from lettertag.formats.split_words import Found, documents_from
from lettertag.limits import MAX_DOCUMENT_CHARS, TOO_LONG
from lettertag.text.document import Document, Sentence
from lettertag.text.schemes import OUTSIDE, parse_tag

_MOST_LINES = MAX_DOCUMENT_CHARS // 2


def read_columns(source: Source) -> Iterator[Document]:
    parser = _Parser(source)
    origin = partial(ColumnOrigin, parser.layout)
    # CoNLL-U has lines for multiword tokens among its words.
    one_word_a_line = not parser.layout.conllu
    return documents_from(source, parser.sentences(), origin, one_word_a_line=one_word_a_line)


def misc_value(cell: str, key: str) -> str | None:
    """A value from CoNLL-U's last column."""
    values = (item.partition("=") for item in cell.split("|"))
    return next((value.replace(r"\p", "|") for name, _, value in values if name == key), None)


class _Parser:
    def __init__(self, source: Source) -> None:
        if "\r" in source.head.rstrip() and "\n" not in source.head:
            raise source.error(1, "lines end in CR alone. Save the file with LF or CRLF line ends.")
        sample = Sample(source)
        self.layout = find_layout(source, sample)
        self._source, self._header = source, sample.header
        self._separator = "\t" if self.layout.tabs else " "
        self._tag = None if source.options.ignore_labels else self.layout.tag
        head = f"\n{source.head}"
        self._has_documents = any(m in head for m in ("\n-DOCSTART-", "\n# newdoc", "\n#newdoc"))
        self._starts_document = True
        self._leading: list[str] = []  # Comments and markers that wait for their sentence.

    def sentences(self) -> Iterator[Found]:
        block: list[str] = []
        number = 1
        for line in chain(self._source.lines(), [""]):
            if line.strip(" \t"):
                block.append(line)
                if len(block) > _MOST_LINES:
                    raise self._source.error(number, f"the sentence that starts here {TOO_LONG}")
                continue
            if block:
                if sentence := self._parse_regular(block, number):
                    yield self._found(sentence, block, range(len(block)))
                else:
                    yield from self._parse_with_care(block, number)
                number += len(block)
                block = []
            number += 1

    def _found(self, sentence: Sentence, lines: list[str], words: list[int] | range) -> Found:
        if self._leading:
            words = [len(self._leading) + word for word in words]
            lines, self._leading = self._leading + lines, []
        starts = self._starts_document or not self._has_documents
        self._starts_document = False
        return sentence, starts, Lines(lines, words)

    def _parse_regular(self, block: list[str], number: int) -> Sentence | None:
        """Split a whole sentence in one call, if it holds nothing but full, tidy rows."""
        separator, width = self._separator, self.layout.width
        text = f"{separator}\n{separator}".join(block)
        cells = text.split(separator)
        if (
            self.layout.indexed
            or self._header
            or len(cells) != len(block) * (width + 1) - 1
            or cells[width :: width + 1].count("\n") != len(block) - 1
            or "" in cells
            or (" " if self.layout.tabs else "\t") in text
            or "#" in text
            or "-DOCSTART-" in text.upper()
        ):
            return None
        tags = cells[self._tag :: width + 1] if isinstance(self._tag, int) else []
        return Sentence(cells[self.layout.word :: width + 1], tags, [], number)

    def _parse_with_care(self, block: list[str], number: int) -> Iterator[Found]:
        layout = self.layout
        sentence = Sentence([], [], [])
        lines: list[str] = []
        words: list[int] = []
        for at, line in enumerate(block, number):
            row = split_row(line, layout.tabs)
            is_comment = line[0] == "#" and self._is_comment(line, row)
            if is_marker(line) or (is_comment and NEW_DOCUMENT.match(line)):
                if words:
                    yield self._found(self._finished(sentence), lines, words)
                    sentence, lines, words = Sentence([], [], []), [], []
                self._has_documents = self._starts_document = True
            elif row == self._header:
                self._header = []
            elif not (is_comment or (layout.indexed and self._is_no_word(row[0]))):
                self._add_word(sentence, row, at)
                words.append(len(lines))
            lines.append(line)
        if words:
            yield self._found(self._finished(sentence), lines, words)
        else:
            self._leading += [*lines, ""]
            if len(self._leading) > _MOST_LINES:
                raise self._source.error(number, f"this run of comments {TOO_LONG}")

    def _is_comment(self, line: str, row: list[str]) -> bool:
        """A `#` line is a word when it has a word's columns, except where words are numbered."""
        layout = self.layout
        if layout.indexed or ("\t" not in line and METADATA.match(line)):
            return True
        if layout.width == 1:
            return line.startswith("# ")
        if len(row) == 1 and len(line) > 1 and " " not in line:
            return False  # A hashtag that has lost its tag must not vanish.
        return len(row) != layout.width or (
            layout.lenient and row[0] == "#" and not parse_tag(row[-1])
        )

    @staticmethod
    def _is_no_word(index: str) -> bool:
        """CoNLL-U's multiword tokens (2-3) and empty nodes (5.1)."""
        return not index.isdigit() and index.replace("-", "", 1).replace(".", "", 1).isdigit()

    def _add_word(self, sentence: Sentence, row: list[str], at: int) -> None:
        layout, tag = self.layout, self._tag
        if layout.lenient and len(row) > 1 and (layout.tabs or len(row) < layout.width):
            whole = len(row) == layout.width or parse_tag(row[-1]) is not None
            tag = None if tag is None else -1
        elif layout.indexed and not layout.conllu:
            whole = len(row) > max(layout.word, tag if isinstance(tag, int) else 0)
        else:
            whole = len(row) == layout.width > layout.word or (tag is None and row[1:] == [])
        if not whole or len(row) <= layout.word:
            raise self._source.error(
                at,
                f"expected {layout.width} columns, found {len(row)}. Give each word its tag, "
                "start other lines with '# ', and separate columns by tabs if words hold spaces.",
            )
        sentence.line = sentence.line or at
        sentence.words.append(row[layout.word])
        if isinstance(tag, str):
            sentence.tags.append(misc_value(row[-1], tag) or OUTSIDE)
        elif tag is not None:
            sentence.tags.append(row[tag])

    def _finished(self, sentence: Sentence) -> Sentence:
        if self.layout.conllu and set(sentence.tags) == {"_"}:
            sentence.tags = []
        return sentence
