"""Tables with one word a row."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from operator import itemgetter

from lettertag.formats import names
from lettertag.formats.origins import Row, TableLayout, TableOrigin
from lettertag.formats.source import Source
from lettertag.formats.split_words import Found, documents_from
from lettertag.formats.table.cells import unguard
from lettertag.formats.table.header import Header
from lettertag.formats.table.rows import read_rows, table_of
from lettertag.limits import MAX_DOCUMENT_CHARS, TOO_LONG
from lettertag.text.annotation import Author
from lettertag.text.document import Document
from lettertag.text.schemes import OUTSIDE
from lettertag.text.sentence import Sentence

_DOCSTART = "-DOCSTART-"
_NO_WORDS = frozenset(("", _DOCSTART))
_TO_CLEAN = re.compile("[ \n]|\0'")


def _stays_the_same(ids: list[str]) -> bool:
    """An id that does is a sentence's; one that changes on every row is a word's."""
    return sum(later in (earlier, "") for earlier, later in pairwise(ids)) > len(ids) / 3


def _may_be_ids(header: Header, at: int, word: int) -> bool:
    name = header.names[at].lower()
    return name.endswith("id") or (name.startswith("column_") and at < word)


class WordTable:
    def __init__(
        self,
        source: Source,
        header: Header,
        sample: list[list[str]],
        word: int,
        tag: int | None,
        more_tags: tuple[int, ...],
    ) -> None:
        self._source, self._header = source, header
        others = [at for at in range(len(header.names)) if at not in (word, tag, *more_tags)]
        documents = [at for at in names.find(header.names, names.DOCUMENT_IDS) if at in others][:1]
        sentences = [at for at in names.find(header.names, names.SENTENCE_IDS) if at in others]
        sentences += [
            at
            for at in others
            if at not in documents
            and _may_be_ids(header, at, word)
            and any(sample[at])
            and _stays_the_same(sample[at])
        ]
        self._has_documents, self._id_columns = bool(documents), documents + sentences[:1]
        self._layout = TableLayout(table_of(source, header), word, tag, not sentences, more_tags)

    def read(self) -> Iterator[Document]:
        origin = partial(TableOrigin, self._layout)
        tag = self._layout.tag
        is_predicted = tag is not None and self._header.names[tag] == names.PREDICTED
        author: Author = "model" if is_predicted else "person"
        found = self._found()
        more = self._more_tags if self._layout.more_tags else None
        return documents_from(
            self._source, found, origin, one_word_a_line=True, author=author, more_tags=more
        )

    def _more_tags(self, rows: list[Row]) -> list[list[str]]:
        return [[unguard(row.cells[at]) for row in rows] for at in self._layout.more_tags]

    def _found(self) -> Iterator[Found]:
        source, layout, columns = self._source, self._layout, self._id_columns
        word, has_documents = layout.word, self._has_documents
        sentence: list[Row] = []
        passed: list[list[str]] = []
        ids, id_cells = [""] * len(columns), itemgetter(*columns) if columns else None
        starts_document, is_marked, last_cells = True, False, None
        for row in read_rows(source, self._header, layout.table, word, one_word_a_row=True):
            cells, new_ids = row.cells, ids
            if cells[word] in _NO_WORDS and self._divides(cells):
                passed += [*row.before, cells]
                is_marked |= cells[word] == _DOCSTART
                continue
            if id_cells and (own_cells := id_cells(cells)) != last_cells:
                # An id may stand on a sentence's first row only.
                new_ids = [cells[at].strip() or old for at, old in zip(columns, ids, strict=True)]
                last_cells = own_cells
            if row.before or passed or new_ids != ids:
                is_apart = layout.blank_rows and not all("".join(c).strip() for c in row.before)
                if sentence and (new_ids != ids or is_apart or passed):
                    yield self._sentence(sentence), starts_document, sentence
                    sentence, starts_document = [], not has_documents
                starts_document |= is_marked or (self._has_documents and new_ids[0] != ids[0])
                has_documents |= is_marked
                row.before, passed, ids, is_marked = [*passed, *row.before], [], new_ids, False
            sentence.append(row)
            if len(sentence) > MAX_DOCUMENT_CHARS // 2:
                raise source.error(sentence[0].line, f"the sentence that starts here {TOO_LONG}")
        layout.table.last_rows = [*passed, *layout.table.last_rows]
        if sentence:
            yield self._sentence(sentence), starts_document, sentence

    def _divides(self, cells: list[str]) -> bool:
        """CoNLL's empty lines and markers, saved as a table, may have been given the tag O."""
        word, tag = self._layout.word, self._layout.tag
        is_untagged = tag is None or cells[tag].strip() in ("", OUTSIDE)
        return cells[word] == _DOCSTART or (self._layout.blank_rows and is_untagged)

    def _sentence(self, rows: list[Row]) -> Sentence:
        word, tag, line = self._layout.word, self._layout.tag, rows[0].line
        words = [row.cells[word] for row in rows]
        if _TO_CLEAN.search("\0" + "\0".join(words)):
            words = [unguard(cell.strip(" ") or cell) for cell in words]
            for row, cell in zip(rows, words, strict=True):
                if "\n" in cell and self._header.delimiter in cell:
                    problem = 'a quotation mark is not closed. Write one as """".'
                    row.problem = self._source.bad_item(row.line, problem)
        if tag is None or self._source.options.ignore_labels:
            return Sentence(words, [], line=line)
        tags = [row.cells[tag] for row in rows]
        if "'" in (written := "".join(tags)):
            tags = list(map(unguard, tags))
        elif not written.strip():
            self._source.note("sentences that nobody has labelled", line)
            tags = []
        return Sentence(words, tags, line=line)
