"""Tables with one word a row."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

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
from lettertag.text.sentence import Sentence


def _stays_the_same(ids: list[str]) -> bool:
    """An id that does is a sentence's; one that changes on every row is a word's."""
    return sum(later in (earlier, "") for earlier, later in pairwise(ids)) > len(ids) / 3


class WordTable:
    def __init__(
        self, source: Source, header: Header, sample: list[list[str]], word: int, tag: int | None
    ) -> None:
        self._source, self._header = source, header
        others = [at for at in range(len(header.names)) if at not in (word, tag)]
        documents = [at for at in names.find(header.names, names.DOCUMENT_IDS) if at in others][:1]
        sentences = [at for at in names.find(header.names, names.SENTENCE_IDS) if at in others]
        sentences += [
            at
            for at in others
            if at not in documents
            and header.names[at].lower().endswith("id")
            and any(sample[at])
            and _stays_the_same(sample[at])
        ]
        self._has_documents, self._id_columns = bool(documents), documents + sentences[:1]
        self._layout = TableLayout(table_of(source, header), word, tag, not sentences)

    def read(self) -> Iterator[Document]:
        origin = partial(TableOrigin, self._layout)
        tag = self._layout.tag
        is_predicted = tag is not None and self._header.names[tag] == names.PREDICTED
        author: Author = "model" if is_predicted else "person"
        found = self._found()
        return documents_from(self._source, found, origin, one_word_a_line=True, author=author)

    def _found(self) -> Iterator[Found]:
        source, layout, columns = self._source, self._layout, self._id_columns
        sentence: list[Row] = []
        ids = [""] * len(columns)
        starts_document = True
        for row in read_rows(source, self._header, layout.table, layout.word, one_word_a_row=True):
            # An id may stand on a sentence's first row only.
            new_ids = [row.cells[at].strip() or old for at, old in zip(columns, ids, strict=True)]
            is_apart = (
                row.before and layout.blank_rows and not all("".join(c).strip() for c in row.before)
            )
            if sentence and (new_ids != ids or is_apart):
                yield self._sentence(sentence), starts_document, sentence
                sentence, starts_document = [], not self._has_documents
            starts_document |= new_ids[:1] != ids[:1]
            ids = new_ids
            sentence.append(row)
            if len(sentence) > MAX_DOCUMENT_CHARS // 2:
                raise source.error(sentence[0].line, f"the sentence that starts here {TOO_LONG}")
        if sentence:
            yield self._sentence(sentence), starts_document, sentence

    def _sentence(self, rows: list[Row]) -> Sentence:
        word, tag, line = self._layout.word, self._layout.tag, rows[0].line
        words = [unguard(row.cells[word].strip(" ") or row.cells[word]) for row in rows]
        for row, cell in zip(rows, words, strict=True):
            if "\n" in cell and self._header.delimiter in cell:
                problem = 'a quotation mark is not closed. Write one as """".'
                row.problem = self._source.bad_item(row.line, problem)
        tags = []
        if tag is not None and not self._source.options.ignore_labels:
            tags = [unguard(row.cells[tag]) for row in rows]
        if tags and not "".join(tags).strip():
            self._source.note("sentences that nobody has labelled", line)
            tags = []
        return Sentence(words, tags, line=line)
