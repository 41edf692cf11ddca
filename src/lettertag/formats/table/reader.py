"""Reading CSV and TSV: deciding whether a row is a word, or a record with a text or a sentence."""

import re
from collections.abc import Iterator

from lettertag.formats import names
from lettertag.formats.layers import layers_beside
from lettertag.formats.origins import Record
from lettertag.formats.records.reader import read_records
from lettertag.formats.records.spaced import SAMPLE_ROWS, are_spaced
from lettertag.formats.records.tools.span_rows import NO_TEXT, are_span_rows
from lettertag.formats.records.unread import are_span_tags
from lettertag.formats.source import Source
from lettertag.formats.table.header import Header, find_header
from lettertag.formats.table.lists import is_abridged, parse_list
from lettertag.formats.table.rows import read_rows, sample_columns, table_of
from lettertag.formats.table.word_rows import WordTable
from lettertag.text.document import Document
from lettertag.text.schemes import OUTSIDE

_LIST_COLUMNS = (*names.TAGS, *names.SPANS, "sentences", "nestedspans", "setaside")
_IN_LIST = re.compile(r"""[^\s,'"[\]]++""")
_LIST_STARTS = ("[", "{")
_ABRIDGED = "NumPy has left out the middle of a list in this row. Save the data as JSON or Parquet."


def read_table(source: Source) -> Iterator[Document]:
    source.refuse_lone_returns()
    header = find_header(source, is_table=True)
    word = header and _column(
        source, header, source.options.content_column, names.WORDS + names.TEXTS
    )
    if header is None and (chosen := source.options.content_column):
        raise source.error(1, f"found no header that names a column {chosen!r}. Check the name.")
    has_places = header is not None and are_span_rows(header.names, source.options.span_fields)
    if header and word is None and has_places:
        raise source.error(header.line, NO_TEXT)
    if header is None or word is None:
        raise source.error(
            1,
            "found no header that names a column `word`, `token` or `text`. "
            "Add one, or name the column with --word-column or --text-column.",
        )
    sample = sample_columns(source, header)
    tag = _tag_column(source, header, sample, word)
    text = _column(source, header, None, names.TEXTS)
    if source.options.content_column is None and text is not None and text != word:
        word = text if _text_wins(sample[word], sample[text]) else word
    words, tags = list(filter(None, sample[word])), [] if tag is None else sample[tag]
    are_lists = sum(len(w) > 3 and w.lstrip('"')[:1] == "[" for w in words) > len(words) / 2
    are_texts = sum(" " in cell for cell in words) > len(words) / 4
    has_tags = any(tags) and not any("[" in cell[:2] for cell in tags)
    is_named = word in names.find(header.names, names.WORDS)
    if has_places and OUTSIDE not in tags and not are_span_tags(tags):  # A row is a span.
        has_tags, is_named = False, is_named and not any(" " in cell for cell in words)
    are_sentences = are_lists or are_spaced(zip(sample[word][:SAMPLE_ROWS], tags, strict=False))
    if source.options.text_column is not None:
        are_lists = False
    elif not are_sentences and (is_named or (has_tags and not are_texts)):
        more = () if tag is None else _more_tag_columns(source, header, tag)
        return WordTable(source, header, sample, word, tag, more).read()
    lists = {*names.find(header.names, _LIST_COLUMNS), tag}
    if not source.options.ignore_labels:  # Labels may be under any name.
        lists.update(range(len(header.names)))
    lists.discard(word)
    return read_records(
        source, _records(source, header, word, lists | {word} if are_lists else lists)
    )


def _tag_column(source: Source, header: Header, sample: list[list[str]], word: int) -> int | None:
    """The chosen one, or one with a usual name. Span tags under any name come before syntax."""
    tag = _column(source, header, source.options.tag_column, names.TAGS)
    if source.options.tag_column is None and tag in (None, *names.find(header.names, names.SYNTAX)):
        named = {word, *names.find(header.names, names.TAGS)}
        others = (at for at in range(len(sample)) if at not in named)
        tags = ((at, _IN_LIST.findall(" ".join(sample[at][:500])[:20_000])) for at in others)
        return next((at for at, found in tags if are_span_tags(found)), tag)
    return tag


def _more_tag_columns(source: Source, header: Header, tag: int) -> tuple[int, ...]:
    choices = names.further_choices(header.names, tag, source.options.more_tag_columns)
    if source.options.tag_column is None:
        choices = layers_beside(header.names[tag], header.names)
    places = (_column(source, header, choice, ()) for choice in choices)
    return tuple(place for place in places if place is not None)


def _text_wins(words: list[str], texts: list[str]) -> bool:
    """Beside a column of texts, one called `tokens` may well hold their number, or an id."""
    if any(cell[:1] == "[" or " " in cell for cell in words):
        return False
    if all(not cell or cell.replace(".", "").isdigit() for cell in words):
        return True
    # A table of words may repeat each word's sentence beside it.
    are_prose = 2 * sum(" " in cell for cell in texts) > len(texts)
    return are_prose and 2 * len(set(texts)) > len(texts)


def _column(
    source: Source, header: Header, choice: str | int | None, usual: tuple[str, ...]
) -> int | None:
    if choice is None:
        return next(iter(names.find(header.names, usual)), None)
    if (place := names.find_chosen(header.names, choice)) is None:
        raise source.error(header.line, names.no_such_column(choice, header.names))
    return place


def _records(source: Source, header: Header, word: int, lists: set[int | None]) -> Iterator[Record]:
    table = table_of(source, header)
    for row in read_rows(source, header, table, word, one_word_a_row=False):
        cells = [
            parse_list(cell) if at in lists and cell[:1] in _LIST_STARTS else cell
            for at, cell in enumerate(row.cells)
        ]
        fields = dict(zip(table.names, cells, strict=False))
        if row.problem and (beyond := cells[len(table.names) :]):
            fields["more_cells"] = beyond
        problem = row.problem or source.bad_bytes_in(row.line, row.cells)
        if word in lists and isinstance(cells[word], str) and is_abridged(cells[word]):
            problem = source.bad_item(row.line, _ABRIDGED)
        yield Record(fields, row.line, row=row, problem=problem)
