"""Whether the labels that were read are all there are, and a person's."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice

from lettertag.analysis.checking.sentences import line_of
from lettertag.formats import Corpus
from lettertag.formats.conll.layout import NOT_READ, split_row
from lettertag.formats.notes import Notes
from lettertag.formats.origins import ColumnOrigin, TableOrigin, records_of
from lettertag.text import schemes
from lettertag.text.document import Document

_BLANK_TAGS = frozenset({schemes.OUTSIDE, schemes.UNKNOWN, "_", "-", "0"})
_AS_LAYERS = "several columns, as in 2,3, are read as nested spans"
_MOST_CELLS = 500_000


def _unread_cells(documents: list[Document]) -> Iterator[tuple[str, str]]:
    """The cells of the columns that gave neither the words nor the labels."""
    read: tuple[int | str | None, ...]
    for document in documents:
        if isinstance(origin := document.source, ColumnOrigin):
            layout = origin.layout
            read = (layout.word, layout.tag, layout.width - 1 if layout.conllu else None)
            read += layout.more_tags
            for kept in origin.sentences if layout.width > 2 else ():
                lines = kept.lines
                for row in (split_row(lines[at], layout.tabs) for at in kept.words):
                    yield from ((str(n + 1), cell) for n, cell in enumerate(row) if n not in read)
        elif isinstance(origin, TableOrigin):
            read = (origin.layout.word, origin.layout.tag, *origin.layout.more_tags)
            for table_row in chain.from_iterable(origin.sentences):
                cells = enumerate(zip(origin.layout.table.names, table_row.cells, strict=False))
                yield from (named for n, named in cells if n not in read)


def note_unread_spans(documents: list[Document], file: str, notes: Notes) -> None:
    """Of records, the readers say it."""
    if NOT_READ in notes.counts:
        return
    n_cells: Counter[str] = Counter()
    n_fitting: Counter[str] = Counter()
    labels: defaultdict[str, set[str]] = defaultdict(set)
    for name, item in islice(_unread_cells(documents), _MOST_CELLS):
        n_cells[name] += 1
        if tag := schemes.parse_tag(item[:100]):
            n_fitting[name] += 1
            labels[name].update(tag[1:] if tag[1][:1].isalpha() else ())
    for name, count in n_cells.items():
        if labels[name] and n_fitting[name] > 0.9 * count:
            examples = ", ".join(sorted(labels[name])[:5])
            notes.add(NOT_READ, file, None, f"--tag-column {name} has {examples}; {_AS_LAYERS}")


def note_unknown_words(documents: list[Document], notes: Notes) -> int:
    """Returns their number. Words of documents with no labels at all count too."""
    n_unknown = 0
    for document in documents:
        mark = schemes.UNKNOWN if document.kind == "spans" else None
        for number, sentence in enumerate(document.sentences):
            tags = sentence.tags
            if count := tags.count(mark or "") if tags else len(sentence.words):
                n_unknown += count
                first = tags.index(mark or "") if tags else 0
                detail = f"{count:,} of {len(sentence.words):,}, from {sentence.words[first]!r}"
                kind = "sentences with words whose label is unknown"
                notes.add(kind, document.file, line_of(document, number, first), detail)
    return n_unknown


def note_mostly_empty(documents: list[Document], file: str, notes: Notes) -> None:
    """Most sentences of a corpus may well have no span, but most whole texts have one."""
    labelled = [document for document in documents if document.is_labelled]
    empty = [document for document in labelled if not document.marks]
    is_by_sentence = all(document.presplit for document in labelled)
    if len(empty) >= max(5, (0.895 if is_by_sentence else 0.6) * len(labelled)):
        notes.add(
            "files whose records are mostly empty of spans",
            file,
            empty[0].line,
            f"{len(empty):,} of {len(labelled):,} have none, and teach a model that there are "
            "none. Remove those that nobody has labelled",
        )


def note_doubtful_tags(counts: Counter[str], file: str, notes: Notes) -> None:
    """For plain tags, which any column could pass for."""
    if all(tag.lstrip("-").isdigit() for tag in counts):
        kind = "files whose tags are numbers, read as plain tags"
        notes.add(kind, file, None, "--labels names them, and --tag-column chooses another column")
    elif len(counts) > max(20, counts.total() / 2):
        kind = "files in which most words have a tag of their own"
        notes.add(kind, file, None, "--tag-column chooses another column")


def why_unlabelled(corpus: Corpus, documents: list[Document], labels: Counter[str]) -> str | None:
    """The cause and the remedy, if no label was found."""
    kinds = {document.kind for document in documents}
    if labels.keys() - (_BLANK_TAGS if "plain" in kinds and len(labels) == 1 else set()):
        return None
    if corpus.options.chooses_labels and kinds - {None}:
        return "--keep, --drop and --rename leave none. Check them against the file's labels."
    if corpus.format == "text" and any("\r" in d.text and "\n" not in d.text for d in documents):
        return "its lines end in CR alone. Save the file with LF or CRLF line ends."
    if corpus.format == "text":
        return (
            "it was read as plain text. If it has labels, say how with --format: conll for a word "
            "a line, inline for labels within the text, or joined for word/TAG. For brat, name "
            "the .ann file. Anything else must be converted to a format in docs/formats.md."
        )
    if not documents:
        return f"read as {corpus.format}, all its records were skipped. Export the labelled ones."
    fields = dict.fromkeys(name for name, _ in islice(_unread_cells(documents), 10_000))
    for record in records_of(documents[0].source):
        fields |= dict.fromkeys(key for key in record.fields if key not in record.content_keys)
    others = f" It also has: {', '.join(list(fields)[:20])}." if fields else ""
    if kinds == {None}:
        cause = "it has only words or texts"
    elif all(document.presplit for document in documents):
        cause = f"every word is tagged {next(iter(labels), schemes.OUTSIDE)} or unknown"
    else:
        cause = "no text has a span"
    return (
        f"read as {corpus.format}, {cause}. Label it or, if its labels are in another column or "
        f"field, name that with --tag-column.{others}"
    )
