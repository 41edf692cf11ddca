"""Reading files with one word a line: CoNLL columns of every year, and CoNLL-U."""

import re
from collections.abc import Generator, Iterator
from functools import lru_cache, partial

from lettertag.formats.conll.layout import (
    METADATA,
    NEW_DOCUMENT,
    Sample,
    find_layout,
    is_marker,
    split_row,
)
from lettertag.formats.conll.spacing import lay_out_as_written
from lettertag.formats.origins import ColumnLayout, ColumnOrigin, Lines
from lettertag.formats.source import BLOCK_BYTES, Source
from lettertag.formats.split_words import Found, documents_from
from lettertag.limits import MAX_DOCUMENT_CHARS, MAX_RECORD_CHARS, TOO_LONG
from lettertag.text.annotation import Author
from lettertag.text.document import Document
from lettertag.text.schemes import OUTSIDE, parse_tag
from lettertag.text.sentence import Sentence

_MOST_LINES = MAX_DOCUMENT_CHARS // 2
_EMPTY_LINE = re.compile(r"\n[ \t]*+\n")
_CHARS_A_COLUMN = 110_000  # So that a piece's arrays stay in the processor's cache.
_HASHTAG = re.compile(r"#\w++")
_COMMENTS = re.compile(r"\n*+(?:#.*+\n*+)++")  # They may prove to end the file.
_NO_WORD = re.compile(r"[0-9]++[-.][0-9]++")  # CoNLL-U's multiword tokens and empty nodes


def read_columns(source: Source) -> Iterator[Document]:
    parser = _Parser(source)
    origin = partial(ColumnOrigin, parser.layout)
    # CoNLL-U has lines for multiword tokens among its words.
    one_word_a_line = not parser.layout.conllu
    author: Author = "model" if parser.layout.predicted else "person"
    return documents_from(
        source,
        parser.sentences(),
        origin,
        one_word_a_line=one_word_a_line,
        author=author,
        own_lay_out=lay_out_as_written if parser.layout.conllu else None,
        more_tags=partial(_more_tags, parser.layout) if parser.layout.more_tags else None,
    )


def _more_tags(layout: ColumnLayout, kept: Lines) -> list[list[str]]:
    lines = kept.lines
    rows = [split_row(lines[at], layout.tabs) for at in kept.words]
    return [
        [misc_value(row[-1], column) or OUTSIDE for row in rows]
        if isinstance(column, str)
        else ["".join(row[column : column + 1]) for row in rows]
        for column in layout.more_tags
    ]


@lru_cache(maxsize=4096)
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
        self._sentence_column = sample.sentence_column
        self._tag = None if source.options.ignore_labels else self.layout.tag
        head = f"\n{source.head}"
        marks = ("\n# newdoc", "\n-DOCSTART-", "\n#newdoc")
        self._has_documents = any(mark[1] in head and mark in head for mark in marks)
        self._starts_document = True
        self._leading = ""  # Comments and markers that wait for their sentence.
        self._last: Lines | None = None  # While its document has not been given out.

    def sentences(self) -> Iterator[Found | None]:
        number, source = 1, self._source
        is_pipe, each_alone = not source.path.is_file(), source.options.documents == "line"
        for text, unfinished in self._whole_blocks():
            start = 0
            while start < len(text):
                end = text.find("\n\n", start + _CHARS_A_COLUMN * self.layout.width) + 2
                end = end if end > 1 else len(text)
                number += yield from self._parse(text[start:end], number)
                start = end
            is_complete = each_alone or self._starts_document or not self._has_documents
            if is_pipe and is_complete and not _COMMENTS.fullmatch(self._leading + unfinished):
                self._last = None
                yield None
        if self._leading and self._last:
            self._last.text += "\n\n" + self._leading.rstrip("\n")
        elif self._leading and is_pipe:
            source.note("comments and markers after the last word, left out", None)

    def _whole_blocks(self) -> Iterator[tuple[str, str]]:
        """Pieces of the text that end in an empty line, and what has come after that."""
        unfinished = ""
        for text in self._source.whole_lines():
            if "\r" in text:
                text = text.replace("\r\n", "\n")
            since, text = max(len(unfinished) - 1, 0), unfinished + text
            end = text.rfind("\n\n", since) + 2
            for empty_line in _EMPTY_LINE.finditer(text, max(end - 1, since)):
                end = empty_line.end()
            end *= end > 1
            unfinished = text[end:]
            yield text[:end], unfinished
            if len(unfinished) > MAX_RECORD_CHARS or unfinished.count("\n") > _MOST_LINES:
                raise self._source.error(None, f"a run of lines with no empty one {TOO_LONG}")
        yield unfinished, ""

    def _parse(self, text: str, number: int) -> Generator[Found, None, int]:
        """Returns the number of lines."""
        from lettertag.formats.conll.grid import Grid  # NumPy is slow to import.

        layout, tag = self.layout, self._tag
        grid = Grid(text, layout, self._is_comment)
        read = [layout.word, tag if isinstance(tag, int) else 0]
        is_quick = self._sentence_column is None and max(read) < layout.width
        words = grid.cells(layout.word) if is_quick else []
        tags = grid.cells(tag) if is_quick and isinstance(tag, int) else []
        if is_quick and isinstance(tag, str):
            tags = [misc_value(cell, tag) or OUTSIDE for cell in grid.cells(layout.width - 1)]
        may_lack_tags = layout.conllu and "_" in tags
        for kept, first, line, own, is_regular, is_new in zip(*grid.blocks(), strict=True):
            if not (is_regular and is_quick) or self._header:
                yield from self._parse_with_care(kept.lines, number + first)
                continue
            if is_new:
                self._has_documents = self._starts_document = True
            sentence = Sentence(words[own], tags[own], 0, number + line)
            if self._leading or self._starts_document or may_lack_tags:
                yield self._found(sentence, kept)
            else:
                self._last = kept
                yield sentence, not self._has_documents, kept
        return grid.n_lines

    def _found(self, sentence: Sentence, lines: Lines) -> Found:
        if self.layout.conllu and set(sentence.tags) == {"_"}:
            sentence.tags = []
        if self._leading:
            n_leading = self._leading.count("\n")
            lines = Lines(self._leading + lines.text, [n_leading + word for word in lines.words])
            self._leading = ""
        starts = self._starts_document or not self._has_documents
        self._starts_document = False
        self._last = lines
        return sentence, starts, lines

    def _parse_with_care(self, block: list[str], number: int) -> Iterator[Found]:
        layout = self.layout
        sentence, first = Sentence([], []), 0
        words: list[int] = []
        identifier: list[str] = []
        for at, line in enumerate(block):
            is_comment = line[0] == "#" and self._is_comment(line)
            if NEW_DOCUMENT.match(line) if is_comment else (line[0] in "- " and is_marker(line)):
                if words:
                    yield self._found(sentence, Lines("\n".join(block[first:at]), words))
                    sentence, first, words = Sentence([], []), at, []
                self._has_documents = self._starts_document = True
            elif is_comment:
                if _HASHTAG.fullmatch(line):
                    self._source.note(
                        "lines like #word with no tag, read as comments", number + at, line
                    )
            else:
                row = split_row(line, layout.tabs)
                if line[0] == " " and layout.lenient and len(row) == 1 and parse_tag(row[0]):
                    row.insert(0, " ")  # As in Chinese corpora, where each character is a word.
                    self._source.note("rows with only a tag, read as that of a space", number + at)
                if row == self._header:
                    self._header = []
                elif not layout.indexed or row[0].isdigit() or not _NO_WORD.fullmatch(row[0]):
                    if self._sentence_column is not None:
                        before, identifier = identifier, row[: self._sentence_column + 1]
                        if words and identifier != before:
                            yield self._found(sentence, Lines("\n".join(block[first:at]), words))
                            sentence, first, words = Sentence([], []), at, []
                    self._add_word(sentence, row, number + at)
                    words.append(at - first)
        if words:
            yield self._found(sentence, Lines("\n".join(block[first:]), words))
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
            if not has_tag and row[0].startswith(("# ", "## ")):
                return True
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
