"""Writing CoNLL columns and CoNLL-U."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

from lettertag.errors import LettertagError
from lettertag.formats import losses
from lettertag.formats.conll.layout import (
    DOCUMENT_MARKER,
    ENTITY_ITEM,
    ENTITY_KEY,
    PREDICTED_MARK,
    TAG_COLUMN_COMMENT,
    UPOS,
    is_marker,
    split_row,
)
from lettertag.formats.layers import Columns, count_layers, layer_names, tag_columns
from lettertag.formats.options import WriteOptions
from lettertag.formats.origins import ColumnLayout, ColumnOrigin
from lettertag.formats.source import BLOCK_BYTES
from lettertag.text.document import Document, kind_of
from lettertag.text.schemes import OUTSIDE
from lettertag.text.sentence import Sentence

_PREDICTED_KEY = "Predicted"
_HAS_LABELS = {
    UPOS: re.compile(r"(?m)^[0-9]++\t[^\t]*+\t[^\t]*+\t(?!_\t|_$)"),
    ENTITY_KEY: ENTITY_ITEM,
}
_BREAKS = re.compile(r"[\t\n\r]")


def write_columns(
    documents: Iterable[Document], options: WriteOptions, *, conllu: bool
) -> Iterator[str]:
    first, documents = losses.peek(documents, -1)
    if options.looks_ahead and not (first and _is_written_at_once(first[0], conllu)):
        # As far ahead as the reader looks for the first document marker.
        first, documents = losses.peek(documents, BLOCK_BYTES)
    writer = _Writer(first, options, conllu)
    for document in documents:
        yield "\n".join([*writer.lines(document), ""])


def _is_written_at_once(first: Document, conllu: bool) -> bool:
    """Predictions need not wait if their file has settled the layout."""
    origin = first.source
    is_settled = isinstance(origin, ColumnOrigin) and origin.layout.conllu == conllu
    return losses.is_prediction(first) and is_settled


def _with_misc(cell: str, key: str, tag: str) -> str:
    items = [item for item in cell.split("|") if item != "_" and item.partition("=")[0] != key]
    return "|".join([*items, f"{key}=" + tag.replace("|", r"\p")])


@lru_cache(maxsize=4096)
def _as_cell(tag: str, tabs: bool) -> str:
    return _BREAKS.sub(" ", tag) if tabs else "_".join(tag.split())


class _Writer:
    def __init__(self, first: list[Document], options: WriteOptions, conllu: bool) -> None:
        self._options, self._conllu = options, conllu
        self._marks_documents = any(len(document.sentences) > 1 for document in first)
        self._has_spans = kind_of(first) == "spans" and any(d.is_labelled for d in first)
        self._is_prediction = any(map(losses.is_prediction, first))
        self._is_by_model = any(map(losses.is_by_model, first))
        self._is_labelled = any(document.is_labelled for document in first)
        origins = [d.source for d in first if isinstance(d.source, ColumnOrigin)]
        self._layout = None
        if origins and origins[0].layout.conllu == conllu:
            self._layout = origins[0].layout
        self._columns = self._choose_columns()
        self._column = self._columns[0]
        self._places = self._choose_places(count_layers(first, options) if self._is_labelled else 1)
        self._n_sentences = 0

    def _choose_columns(self) -> list[int | str | None]:
        """Where the tags go: a column, a key of CoNLL-U's last one, or None to add a column."""
        layout = self._layout
        if layout and not self._is_prediction:
            return [layout.tag]
        if not self._conllu:
            return [None]
        usual = ENTITY_KEY if self._has_spans else UPOS
        if not (layout and layout.filled):
            return [usual]
        is_free = usual == ENTITY_KEY and usual not in layout.filled
        return [_PREDICTED_KEY, usual] if is_free else [_PREDICTED_KEY]

    def _choose_places(self, n_layers: int) -> list[int | str | None]:
        """As `_column`, for each layer of nested spans."""
        layout, column = self._layout, self._column
        if layout and column is not None and not self._is_prediction:
            return [column, *layout.more_tags]
        if isinstance(column, str):
            return list(layer_names(column, n_layers))
        return [column] * (n_layers if column is None else 1)

    def lines(self, document: Document) -> Iterator[str]:
        origin = document.source
        if not self._n_sentences and document.sentences:
            yield from self._preface()
        if isinstance(origin, ColumnOrigin) and origin.layout == self._layout:
            taken = _HAS_LABELS.get(self._columns[-1] or "") if self._is_prediction else None
            layers = tag_columns(document, self._options, len(self._places))
            for sentence, kept, columns in zip(
                document.sentences, origin.sentences, layers, strict=True
            ):
                if taken and taken.search(kept.text):
                    problem = "labels start here, and would be replaced. Tag this part on its own."
                    raise LettertagError.at(document.file or "", sentence.line, problem)
                original, lines = kept.lines, kept.lines
                if columns and self._column is None and len(lines) > len(columns[0]):
                    lines = [self._widened(line, origin.layout) for line in lines]
                rows = self._retagged([original[at] for at in kept.words], columns, origin.layout)
                for number, row in zip(kept.words, rows, strict=True):
                    lines[number] = row
                if TAG_COLUMN_COMMENT in kept.text:
                    lines = [line for line in lines if not line.startswith(TAG_COLUMN_COMMENT)]
                yield "\n".join(lines)
                yield ""
                self._n_sentences += 1
            return
        losses.note_word_format_losses(document, self._options)
        losses.note_lost_extras(document, self._options, keeps_fields=False)
        if self._is_labelled and not document.is_labelled:
            if document.sentences:
                losses.note(self._options, "documents left out, having no labels", document)
            return
        self._marks_documents |= len(document.sentences) > 1
        if self._marks_documents and document.sentences:
            marker = DOCUMENT_MARKER + f"\t{OUTSIDE}" * self._is_labelled * len(self._places)
            yield from ["# newdoc"] if self._conllu else [marker, ""]
        layers = tag_columns(document, self._options, len(self._places))
        for sentence, columns in zip(document.sentences, layers, strict=True):
            if not sentence.words:
                losses.note(self._options, "sentences left out, since they have no words", document)
                continue
            self._n_sentences += 1
            yield from self._new_lines(document, sentence, columns)
            yield ""

    def _preface(self) -> Iterator[str]:
        """Say which column has the tags, if a reader would take another, or take them for the
        file's own."""
        column, layout = self._column, self._layout
        is_added = layout is not None and column is None and self._is_prediction
        stands_beside = (
            column == _PREDICTED_KEY
            or bool(layout and is_added and layout.tag is not None)
            or bool(layout and layout.predicted and self._is_by_model)
        )
        mark = PREDICTED_MARK * stands_beside
        is_unusual = len(self._places) > 1 or isinstance(column, str)
        if is_unusual or stands_beside or (layout and is_added and layout.indexed):
            numbered = enumerate(self._places, layout.widest if layout else 1)
            places = [added if at is None else at for added, at in numbered]
            stated = ",".join(at if isinstance(at, str) else str(at + 1) for at in places)
            yield f"{TAG_COLUMN_COMMENT}{', '.join([stated, *map(str, self._columns[1:])])}{mark}"

    def _widened(self, line: str, layout: ColumnLayout) -> str:
        """Markers and a header gain the added column too, as conlleval expects."""
        if line[:1] in ("", "#") or layout.indexed:
            return line
        names = layer_names("predicted", len(self._places))
        columns = [[OUTSIDE if is_marker(line) else name] for name in names]
        return self._retagged([line], columns, layout)[0]

    def _retagged(self, lines: list[str], columns: Columns, layout: ColumnLayout) -> list[str]:
        if not columns:
            return lines
        tabs, separator = layout.tabs, "\t" if layout.tabs else " "
        columns = [[_as_cell(tag, tabs) for tag in tags] for tags in columns]
        if self._column is None and not layout.indexed:
            return list(map(separator.join, zip(lines, *columns, strict=True)))
        rows = [split_row(line, tabs) for line in lines]
        for row, cells in zip(rows, zip(*columns, strict=True), strict=True):
            if layout.conllu:
                row += ["_"] * (layout.width - len(row))
            if self._column is None:
                row += ["_"] * (layout.widest - len(row))
                row[layout.widest : layout.widest] = cells
            elif layout.lenient:
                row[-1] = cells[0]
                if len(row) == 1:  # Its word is a space.
                    row.insert(0, " ")
            else:
                self._fill(row, cells)
        return list(map(separator.join, rows))

    def _fill(self, row: list[str], cells: Sequence[str]) -> None:
        pairs = [
            *zip(self._places, cells, strict=True),
            *((key, cells[0]) for key in self._columns[1:]),
        ]
        for place, cell in pairs:
            if isinstance(place, str):
                row[-1] = _with_misc(row[-1], place, cell)
            elif place is not None:
                row += ["_"] * (place + 1 - len(row))
                row[place] = cell

    def _new_lines(self, document: Document, sentence: Sentence, columns: Columns) -> Iterator[str]:
        words = [
            f"_{word}" if not self._conllu and is_marker(word) else _BREAKS.sub(" ", word)
            for word in sentence.shown_words
        ]
        if words != sentence.shown_words or any(map(_BREAKS.search, chain(*columns))):
            losses.note(self._options, "sentences with a word or tag changed to fit", document)
            columns = [[_BREAKS.sub(" ", tag) for tag in tags] for tags in columns]
        if not self._conllu:
            yield from map("\t".join, zip(words, *columns, strict=True))
            return
        offsets = sentence.offsets
        yield f"# sent_id = {self._n_sentences}"
        yield f"# text = {' '.join(document.text[offsets[0][0] : offsets[-1][1]].split())}"
        for number, word in enumerate(words):
            row = [str(number + 1), word, *"_" * 8]
            if number + 1 < len(words) and offsets[number][1] == offsets[number + 1][0]:
                row[-1] = "SpaceAfter=No"
            if columns and isinstance(self._column, str):
                self._fill(row, [tags[number] for tags in columns])
            elif columns:
                row[UPOS] = columns[0][number]
            yield "\t".join(row)
