"""Reading files with one word a line: CoNLL columns of every year, and CoNLL-U."""

import re
from collections.abc import Iterator
from functools import partial

from lettertag.formats.conll.layout import (
    DOCUMENT_MARKER,
    METADATA,
    NEW_DOCUMENT,
    Sample,
    find_layout,
    is_marker,
    split_row,
)
from lettertag.formats.origins import ColumnOrigin, Lines
from lettertag.formats.source import BLOCK_BYTES, Source
from lettertag.formats.split_words import Found, documents_from
from lettertag.limits import MAX_DOCUMENT_CHARS, MAX_RECORD_CHARS, TOO_LONG
from lettertag.text.annotation import Author
from lettertag.text.document import Document
from lettertag.text.schemes import OUTSIDE, parse_tag
from lettertag.text.sentence import Sentence

_MOST_LINES = MAX_DOCUMENT_CHARS // 2
_HASHTAG = re.compile(r"#\w++")
_COMMENTS = re.compile(r"\n*+(?:#.*+\n*+)++")  # They may prove to end the file.
_NUMBERS = list(map(str, range(1, 500)))
_NO_WORD = re.compile(r"[0-9]++[-.][0-9]++")  # CoNLL-U's multiword tokens and empty nodes


def read_columns(source: Source) -> Iterator[Document]:
    parser = _Parser(source)
    origin = partial(ColumnOrigin, parser.layout)
    # CoNLL-U has lines for multiword tokens among its words.
    one_word_a_line = not parser.layout.conllu
    author: Author = "model" if parser.layout.predicted else "person"
    return documents_from(
        source, parser.sentences(), origin, one_word_a_line=one_word_a_line, author=author
    )


def misc_value(cell: str, key: str) -> str | None:
    """A value from CoNLL-U's last column."""
    values = (item.partition("=") for item in cell.split("|"))
    return next((value.replace(r"\p", "|") for name, _, value in values if name == key), None)


class _Parser:
    def __init__(self, source: Source) -> None:
        source.refuse_lone_returns()
        sample = Sample(source)
        self.layout = find_layout(source, sample)
        self._source, self._header = source, sample.header
        self._separator = "\t" if self.layout.tabs else " "
        self._row_end = f"{self._separator}\n{self._separator}"
        self._tag = None if source.options.ignore_labels else self.layout.tag
        head = f"\n{source.head}"
        self._has_documents = any(m in head for m in ("\n-DOCSTART-", "\n# newdoc", "\n#newdoc"))
        self._starts_document = True
        self._leading = ""  # Comments and markers that wait for their sentence.
        self._last: Lines | None = None  # While its document has not been given out.

    def sentences(self) -> Iterator[Found | None]:
        number, source = 1, self._source
        is_pipe, each_alone = not source.path.is_file(), source.options.documents == "line"
        for blocks, is_tidy, unfinished in self._blocks():
            for block in blocks:
                first, n_lines = number, block.count("\n") + 1
                number += n_lines + 1
                if block[:1] == "\n":
                    block, n_lines, first = block[1:], n_lines - 1, first + 1
                if not block:
                    continue
                if is_tidy and (found := self._parse_regular(block, n_lines, first)):
                    yield found
                else:
                    yield from self._parse_with_care(block.split("\n"), first)
            is_complete = each_alone or self._starts_document or not self._has_documents
            if is_pipe and is_complete and not _COMMENTS.fullmatch(self._leading + unfinished):
                self._last = None
                yield None
        if self._leading and self._last:
            self._last.text += "\n\n" + self._leading.rstrip("\n")
        elif self._leading and is_pipe:
            source.note("comments and markers after the last word, left out", None)

    def _blocks(self) -> Iterator[tuple[list[str], bool, str]]:
        """The text, split at empty lines; whether single separators divide its cells; and what
        has come of the next sentence."""
        unfinished = ""
        for text in self._source.whole_lines():
            if "\r" in text:
                text = text.replace("\r\n", "\n")
            if " \n" in text or "\t\n" in text:
                text = "\n".join([line.rstrip(" \t") for line in text.split("\n")])
            text = unfinished + text
            untidy: tuple[str, ...]
            if self.layout.tabs:
                untidy = ("\t ", " \t", "\n ") if " " in text else ()
            else:
                untidy = ("  ", "\n ")
            is_tidy = not (text[0] == " " or any(flaw in text for flaw in untidy))
            *blocks, unfinished = text.split("\n\n")
            yield (
                blocks,
                is_tidy and not self._header and not isinstance(self._tag, str),
                unfinished,
            )
            if len(unfinished) > MAX_RECORD_CHARS or unfinished.count("\n") > _MOST_LINES:
                raise self._source.error(None, f"a run of lines with no empty one {TOO_LONG}")
        yield [unfinished.removesuffix("\n")], False, ""

    def _found(self, sentence: Sentence, text: str, words: list[int] | range) -> Found:
        if self.layout.conllu and set(sentence.tags) == {"_"}:
            sentence.tags = []
        if self._leading:
            n_leading = self._leading.count("\n")
            words = [n_leading + word for word in words]
            text, self._leading = self._leading + text, ""
        starts = self._starts_document or not self._has_documents
        self._starts_document = False
        self._last = lines = Lines(text, words)
        return sentence, starts, lines

    def _parse_regular(self, block: str, n_lines: int, number: int) -> Found | None:
        """Split a whole sentence in one call, if it is a few comments and then full rows."""
        layout, body, n_rows = self.layout, block, n_lines
        if "#" in block:
            while body[:1] == "#":
                comment, _, body = body.partition("\n")
                n_rows -= 1
                if n_lines - n_rows > 20 or NEW_DOCUMENT.match(comment):
                    return None
                if not self._is_comment(comment):
                    return None
            if "\n#" in body:
                return None
        cells = body.replace("\n", self._row_end).split(self._separator)
        step = layout.width + 1
        if (
            len(cells) != n_rows * step - 1
            or cells[step - 1 :: step].count("\n") != n_rows - 1
            or (not layout.tabs and "\t" in body)
            or (layout.indexed and cells[::step] != _NUMBERS[:n_rows])
            or DOCUMENT_MARKER in body
            or (body[0] == "-" and is_marker(body))
        ):
            return None
        tags = cells[self._tag :: step] if isinstance(self._tag, int) else []
        sentence = Sentence(cells[layout.word :: step], tags, 0, number + n_lines - n_rows)
        return self._found(sentence, block, range(n_lines - n_rows, n_lines))

    def _parse_with_care(self, block: list[str], number: int) -> Iterator[Found]:
        layout = self.layout
        sentence, first = Sentence([], []), 0
        words: list[int] = []
        for at, line in enumerate(block):
            is_comment = line[0] == "#" and self._is_comment(line)
            if NEW_DOCUMENT.match(line) if is_comment else (line[0] in "- " and is_marker(line)):
                if words:
                    yield self._found(sentence, "\n".join(block[first:at]), words)
                    sentence, first, words = Sentence([], []), at, []
                self._has_documents = self._starts_document = True
            elif is_comment:
                if _HASHTAG.fullmatch(line):
                    self._source.note(
                        "lines like #word with no tag, read as comments", number + at, line
                    )
            else:
                row = split_row(line, layout.tabs)
                if row == self._header:
                    self._header = []
                elif not layout.indexed or row[0].isdigit() or not _NO_WORD.fullmatch(row[0]):
                    self._add_word(sentence, row, number + at)
                    words.append(at - first)
        if words:
            yield self._found(sentence, "\n".join(block[first:]), words)
        elif len(self._leading) < BLOCK_BYTES:
            self._leading += "\n".join([*block[first:], "", ""])
        else:
            raise self._source.error(number, "the file has only comments and markers. Check it.")

    def _is_comment(self, line: str) -> bool:
        """A `#` line is a word when it has a word's columns, except where words are numbered."""
        layout = self.layout
        if layout.indexed or ("\t" not in line and METADATA.match(line)):
            return True
        if layout.width == 1:
            return line.startswith("# ")
        row = split_row(line, layout.tabs)
        if layout.lenient and len(row) > 1:
            has_tag = parse_tag(row[-1]) is not None
            if has_tag != (row[0] == "#"):
                return not has_tag
        return len(row) != layout.width

    def _word_of_ragged(self, row: list[str]) -> str:
        """Where it is unclear which cells are the word, all that may be."""
        layout = self.layout
        if len(row) <= layout.word or (layout.indexed and not row[0].isdigit()):
            return " ".join(row)
        if layout.tabs:
            return row[layout.word]
        n_after = layout.width - layout.word - 1 if parse_tag(row[-1]) else 0
        return " ".join(row[layout.word : max(len(row) - n_after, layout.word + 1)])

    def _add_word(self, sentence: Sentence, row: list[str], at: int) -> None:
        layout, tag = self.layout, self._tag
        if layout.lenient and len(row) > 1 and (layout.tabs or len(row) < layout.width):
            whole = len(row) == layout.width or parse_tag(row[-1]) is not None
            tag = None if tag is None else -1
        elif layout.indexed and not layout.conllu:
            whole = len(row) > max(layout.word, tag if isinstance(tag, int) else 0)
        else:
            whole = len(row) == layout.width > layout.word or (tag is None and row[1:] == [])
        if whole and len(row) > layout.word:
            word = row[layout.word]
        elif self._source.options.ignore_labels:
            word = self._word_of_ragged(row)
            self._source.note("rows with another number of columns", at, f"tagged as {word!r}")
        else:
            raise self._source.error(
                at,
                f"expected {layout.width} columns, found {len(row)}. Give each word its tag, "
                "start other lines with '# ', and separate columns by tabs if words hold spaces.",
            )
        sentence.line = sentence.line or at
        sentence.words.append(word)
        if isinstance(tag, str):
            sentence.tags.append(misc_value(row[-1], tag) or OUTSIDE)
        elif tag is not None:
            sentence.tags.append(row[tag])
