"""Finding a table's header and separator."""

import csv
import re
from collections.abc import Iterator
from itertools import permutations, zip_longest
from typing import NamedTuple

from lettertag.formats import names
from lettertag.formats.records.spaced import SAMPLE_ROWS, are_spaced
from lettertag.formats.source import Source
from lettertag.formats.table.cells import unguard
from lettertag.text.schemes import parse_tag

_DELIMITERS = "\t,;|"
_CONTENT = names.WORDS + names.TEXTS
_KNOWN = (*_CONTENT, *names.TAGS, *names.SPANS, *names.SENTENCE_IDS, "id")


class Header(NamedTuple):
    line: int
    """0 if the file has none."""
    delimiter: str
    names: tuple[str, ...]
    padded: bool
    """Whether a space follows each delimiter."""


def _readings(line: int, text: str) -> Iterator[Header]:
    """The line as a header under each separator, the commonest first."""
    text = text[:10_000].replace("\r", " ")
    for delimiter in sorted(_DELIMITERS, key=text.count, reverse=True):
        row = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
        cells = tuple(unguard(cell.strip()) for cell in row)
        yield Header(line, delimiter, cells, f"{delimiter} " in text)


def find_header(source: Source, *, is_table: bool) -> Header | None:
    """The first row that names a column of words or texts. Title rows may stand above it.

    Args:
        is_table: The file is known to be a table, so one familiar name on its first line will do.
    """
    choice, fallback = str(source.options.content_column or ""), None
    for line, text in enumerate(source.head_lines[: 30 if is_table else 6], 1):
        for header in _readings(line, text):
            cells = header.names
            if choice and not choice.isdigit():
                has_content = names.find_chosen(cells, choice) is not None
                is_certain = has_content and len(cells) > 1
            else:
                has_content = bool(names.find(cells, _CONTENT)) or bool(choice and len(cells) > 1)
                is_certain = has_content and len(set(names.find(cells, _KNOWN))) > 1
            if is_certain:
                return header
            if has_content and is_table and line == 1 and not parse_tag(cells[-1]):
                fallback = fallback or header
        if not is_table and any(map(parse_tag, text.split()[1:][-1:])):
            break  # These are words with their tags already.
    return fallback or _implied_header(source)


def _of_sentences(lines: list[str]) -> Header | None:
    """For rows in which one cell has a sentence, and another its span tags."""
    readings = [reading for line in lines for reading in _readings(0, line)]
    for delimiter in _DELIMITERS:
        rows = [reading.names for reading in readings if reading.delimiter == delimiter]
        columns = list(zip_longest(*rows, fillvalue=""))
        for word, tag in permutations(range(min(len(columns), 4)), 2):
            tags = " ".join(columns[tag]).split()
            are_tags = sum(map(bool, map(parse_tag, tags))) > 0.7 * len(tags)
            if are_tags and are_spaced(zip(columns[word], columns[tag], strict=True)):
                named = {word: "words", tag: "tags"}
                cells = tuple(named.get(at, f"column_{at + 1}") for at in range(len(columns)))
                return Header(0, delimiter, cells, False)
    return None


def _implied_header(source: Source) -> Header | None:
    """Rows of exactly a word and a span tag, or a sentence and its tags, need no header."""
    lines = [line for line in source.head_lines[:SAMPLE_ROWS] if line.strip(" \t,;")]
    if any(" O" in line or "O " in line for line in lines) and (header := _of_sentences(lines)):
        return header
    for delimiter in "\t,;":
        row = re.compile(
            rf'(?:"(?:[^"]|"")*+"|[^"{delimiter} ]*+){delimiter}("?)([^"{delimiter}\s]++)\1'
        )
        found = [match for match in map(row.fullmatch, lines) if match and parse_tag(match[2])]
        # Unquoted cells between tabs are CoNLL columns.
        if lines and len(found) == len(lines) and (delimiter != "\t" or found[0][1]):
            return Header(0, delimiter, ("word", "tag"), False)
    return None
