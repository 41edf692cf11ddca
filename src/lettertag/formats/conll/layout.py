"""Finding out from its first lines how a column file is laid out."""

import re
from collections import Counter
from functools import cached_property
from itertools import groupby

from lettertag.formats import names
from lettertag.formats.origins import ColumnLayout
from lettertag.formats.source import Source
from lettertag.text.schemes import parse_tag

DOCUMENT_MARKER = "-DOCSTART-"
NEW_DOCUMENT = re.compile(r"# ?newdoc\b")
METADATA = re.compile(r"# ?(?:new(?:doc|par)\b|\w[\w.]{0,50} = )")
TAG_COLUMN_COMMENT = "# tag_column = "
"""Written by us where the tags are not in the column that is read by default."""
PREDICTED_MARK = " (predicted)"
"""Ends that comment where the tags are a model's, so that they never pass as the file's own."""
CONLLU_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_SUFFIXES = {".conll", ".conllu", ".iob", ".iob1", ".iob2", ".bio", ".bioes", ".bmes", ".bilou"}
_INDEX = re.compile(r"[0-9]+(?:[-.][0-9]+)?")


def split_row(line: str, tabs: bool) -> list[str]:
    """The cells of a line; none for an empty one."""
    if not tabs:
        return [cell for cell in line.replace("\t", " ").split(" ") if cell]
    line = line.rstrip(" \t")
    if " " not in line:
        return line.split("\t") if line else []
    return [cell.strip(" ") or cell for cell in line.split("\t")]


def is_marker(line: str) -> bool:
    return line.lstrip(" ")[:10].upper() == DOCUMENT_MARKER


class Sample:
    """The rows of a file's beginning, without comments, markers and a header."""

    def __init__(self, source: Source) -> None:
        self.has_markers = any(map(is_marker, source.head_lines))
        lines = [line for line in source.head_lines if line[:1] != "#" and not is_marker(line)]
        if not any(line.strip() for line in lines):  # The words may all be hashtags.
            lines = [line for line in source.head_lines if line[:1] == "#"]
            lines = [line for line in lines if not METADATA.match(line)]
        filled = [stripped for line in lines if (stripped := line.rstrip(" \t"))]
        tabbed = sum("\t" in line for line in filled)
        self.tabs = tabbed > 0 and tabbed >= sum(" " in x and "\t" not in x for x in filled)
        rows = [split_row(line, self.tabs) for line in lines]
        self.sentences = [list(group) for filled, group in groupby(rows, bool) if filled]
        self.rows = [row for row in rows if row]
        widths = Counter(len(row) for row in self.rows if len(row) > 1)
        self.width = widths.most_common(1)[0][0] if widths else 1
        self.header: list[str] = []
        if self.rows and len(self.rows[0]) == self.width:
            first = tuple(self.rows[0])
            if names.find(first, names.WORDS) and names.find(first, names.TAGS):
                self.header = self.rows.pop(0)
                del self.sentences[0][0]

    def has_span_tags(self, column: int) -> bool:
        cells = [row[column] for row in self.rows if len(row) > max(column, 1)]
        return sum(map(bool, map(parse_tag, cells))) > 0.7 * len(cells)

    def has_labelled_spans(self, column: int) -> bool:
        """Stricter: bare letters like `I` and `O` may well be words."""
        tags = [parse_tag(row[column]) for row in self.rows[:200] if len(row) > column]
        return len(tags) > 2 and all(tags) and any(tag and tag[1] for tag in tags)

    @cached_property
    def is_indexed(self) -> bool:
        """Whether the first column counts the words of each sentence."""
        if self.width < 2 or (self.width == 2 and self.has_span_tags(-1)):
            return False
        counting = 0
        for rows in self.sentences:
            numbers = [row[0] for row in rows if not ({"-", "."} & set(row[0]))]
            start = 0 if numbers[:1] == ["0"] else 1
            expected = list(map(str, range(start, start + len(numbers))))
            counting += numbers == expected and all(_INDEX.fullmatch(row[0]) for row in rows)
        return counting > 0.7 * len(self.sentences) and (self.width > 2 or len(self.rows) > 2)

    @property
    def is_conllu(self) -> bool:
        return self.width == len(CONLLU_COLUMNS) and self.is_indexed

    def looks_like_columns(self, suffix: str) -> bool:
        """As opposed to lines of prose."""
        n_rows = len(self.rows)
        if suffix in _SUFFIXES or not n_rows:
            return suffix in _SUFFIXES
        regular = sum(len(row) == self.width for row in self.rows) / n_rows
        if self.width == 1:
            short = sum(len(row[0]) for row in self.rows) < 9 * n_rows
            return short and 1 < len(self.sentences) < n_rows / 2
        lasts = [row[-1] for row in self.rows if len(row) > 1]
        if self.is_indexed and (self.tabs or n_rows > len(self.sentences) > 1):
            return True
        if self.width == 2 and self.has_labelled_spans(0):
            return True
        if self.has_span_tags(-1) and len(lasts) > n_rows / 2:
            return self.tabs or (self.width <= 20 and regular > 0.5 and set(lasts) != {"I"})
        if self.tabs:
            wordy = sum(cell.count(" ") > 2 for row in self.rows for cell in row)
            return regular > 0.7 and wordy < 0.1 * n_rows
        tag_like = sum(tag == tag.upper() for tag in lasts) > 0.9 * len(lasts)
        recurring = n_rows >= 8 and len(set(lasts)) < 0.6 * n_rows
        in_sentences = 1 < len(self.sentences) < n_rows
        alone = self.width == 2 and n_rows > 1 and tag_like
        return regular > 0.8 and (alone or (in_sentences and (tag_like or recurring)))


def find_layout(source: Source, sample: Sample) -> ColumnLayout:
    options, width, indexed = source.options, sample.width, sample.is_indexed
    conllu = sample.is_conllu
    widest = max(map(len, sample.rows)) if indexed and not conllu else width
    columns = sample.header or (CONLLU_COLUMNS if conllu else [""] * widest)

    def chosen(choice: str | int) -> int:
        if (column := names.find_chosen(columns, choice)) is None:
            raise source.error(None, names.no_such_column(choice, columns))
        return column

    word = chosen(options.word_column) if options.word_column is not None else int(indexed)
    if options.word_column is None and sample.header:
        word = names.find(tuple(columns), names.WORDS)[0]
    elif options.word_column is None and width == 2 and sample.has_labelled_spans(0):
        word = 1  # The tag comes first, as in the MIT corpora.
    stated = [line for line in source.head_lines[:5] if line.startswith(TAG_COLUMN_COMMENT)]
    statement = stated[0].removeprefix(TAG_COLUMN_COMMENT).strip() if stated else ""
    stated_column = statement.removesuffix(PREDICTED_MARK)
    choice = options.tag_column
    if choice is None and stated:
        choice = stated_column
    tag: int | str | None
    if choice is not None:
        in_misc = conllu and f"{choice}=" in source.head
        tag = str(choice) if in_misc else chosen(choice)
    elif conllu:
        tag = CONLLU_COLUMNS.index("upos")
    elif sample.header:
        tag = names.find(tuple(columns), names.TAGS)[0]
    elif indexed:
        later = range(word + 1, width)
        tag = next(filter(sample.has_span_tags, later), later[0] if later else None)
    else:
        tag = next((column for column in (width - 1, 0) if column != word), None)
    if options.word_column is None and sample.has_labelled_spans(word):
        raise source.error(None, f"column {word + 1} holds tags, not words. Give --word-column.")
    if (
        choice is None
        and isinstance(tag, int)
        and not (options.ignore_labels or sample.has_span_tags(tag))
    ):
        for column in filter(sample.has_labelled_spans, range(width)):
            kind = "columns of span tags that are not read; --tag-column chooses one"
            source.note(kind, None, f"column {column + 1}")
    lenient = not indexed and (word, tag) == (0, width - 1) and sample.has_span_tags(-1)
    predicted = statement != stated_column and str(choice) == stated_column
    return ColumnLayout(sample.tabs, width, widest, indexed, conllu, word, tag, lenient, predicted)
