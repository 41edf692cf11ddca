"""Finding out from its first lines how a column file is laid out."""

import re
from collections import Counter
from functools import cached_property
from itertools import groupby

from lettertag.formats import names
from lettertag.formats.origins import ColumnLayout
from lettertag.formats.source import Source
from lettertag.text import tag_kinds
from lettertag.text.schemes import OUTSIDE, UNKNOWN, parse_tag

DOCUMENT_MARKER = "-DOCSTART-"
NEW_DOCUMENT = re.compile(r"# ?newdoc\b")
METADATA = re.compile(r"# ?(?:new(?:doc|par)\b|\w[\w.]{0,50} = )")
TAG_COLUMN_COMMENT = "# tag_column = "
"""Written by us where the tags are not in the column that is read by default."""
PREDICTED_MARK = " (predicted)"
"""Ends that comment where the tags are a model's, so that they never pass as the file's own."""
CONLLU_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
UPOS = CONLLU_COLUMNS.index("upos")
ENTITY_KEY = "NE"
"""Where entities go in CoNLL-U's last column. spaCy's converter looks for it."""
ENTITY_ITEM = re.compile(r"(?m)[\t|]((?i:NE|NER|name))=(?:O|[BIESLUM]-[^\s|]++)(?=[|\s]|$)")
_ENTITY_KEYS = ("ne", "ner", "name")
NOT_READ = "columns or fields that look like labels and are not read; --tag-column chooses one"
_DIGITS = frozenset("0123456789")
_CODE = re.compile(r"[A-Z]{3,5}|(?=.*[^\w.@/'-])[^\s\d]+|-[A-Z]+-")
_NO_LABEL = (UNKNOWN, "_")
_PROSE_SUFFIXES = {".md", ".rst", ".log", ".html", ".htm", ".eml", ".srt", ".vtt", ".tex"}
_PUNCTUATION = frozenset(".,!?。，！？、।؟،")
# Unlike I-95 and e-mail, which are spelt like span tags too.
_SURE_SPAN_TAG = re.compile(r"[BIESLUM][-_](?:[A-Z]{2}.*|[A-Z])")
_SUFFIXES = {".conll", ".conllu", ".iob", ".iob1", ".iob2", ".bio", ".bioes", ".bmes", ".bilou"}
_INDEX = re.compile(r"[0-9]+(?:[-.][0-9]+)?")


def as_layers(*columns: object) -> str:
    """Advice for columns of spans, of which one is not read."""
    return f"--tag-column {','.join(map(str, columns))} reads them as nested spans"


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
        head = source.head_lines
        self._options, self._ends_in_empty_line = source.options, source.head.endswith("\n\n")
        self.has_markers = any(is_marker(line) for line in head if line[:1] in "- ")
        lines = [line for line in head if line[:1] != "#"]
        if self.has_markers:
            lines = [line for line in lines if not is_marker(line)]
        if not any(line.strip() for line in lines):  # The words may all be hashtags.
            lines = [line for line in head if line[:1] == "#"]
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
        self._tags: dict[int, Counter[str]] = {}
        if self.rows and len(self.rows[0]) == self.width:
            first = tuple(self.rows[0])
            if names.find(first, names.WORDS) and (
                names.find(first, names.TAGS) or any(map(self._has_title, range(self.width)))
            ):
                self.header = self.rows.pop(0)
                del self.sentences[0][0]

    def _has_title(self, column: int) -> bool:
        """Whether all its cells but the first are span tags."""
        first, *below = (parse_tag(row[column]) for row in self.rows[:50] if len(row) > column)
        return not first and len(below) > 2 and all(below)

    def tags_in(self, column: int) -> Counter[str]:
        """The cells of a column, but for those that say that nothing is known."""
        if column not in self._tags:
            least = max(column, 1)
            counts = Counter([row[column] for row in self.rows if len(row) > least])
            for blank in _NO_LABEL:
                del counts[blank]
            self._tags[column] = counts
        return self._tags[column]

    def has_span_tags(self, column: int) -> bool:
        tags = self.tags_in(column)
        return sum(n for tag, n in tags.items() if parse_tag(tag)) > 0.7 * tags.total()

    def has_labelled_spans(self, column: int) -> bool:
        """Stricter: bare letters like `I` and `O` may well be words."""
        counts = self.tags_in(column)
        tags = list(map(parse_tag, counts))
        return counts.total() > 2 and all(tags) and any(tag and tag[1] for tag in tags)

    @cached_property
    def is_indexed(self) -> bool:
        """Whether the first column counts the words of each sentence."""
        if self.width < 2 or (self.width == 2 and self.has_span_tags(-1)):
            return False
        if not any(row[0][:1] in _DIGITS for row in self.rows[:5]):
            return False
        counting = 0
        for rows in self.sentences:
            numbers = [row[0] for row in rows if "-" not in row[0] and "." not in row[0]]
            start = 0 if numbers[:1] == ["0"] else 1
            expected = list(map(str, range(start, start + len(numbers))))
            counting += (
                bool(numbers)
                and numbers == expected
                and all(_INDEX.fullmatch(row[0]) for row in rows)
            )
        return counting > 0.7 * len(self.sentences) and (self.width > 2 or len(self.rows) > 2)

    @property
    def is_conllu(self) -> bool:
        return self.width == len(CONLLU_COLUMNS) and self.is_indexed

    @cached_property
    def word_column(self) -> int:
        if self.header:
            return names.find(tuple(self.header), names.WORDS)[0]
        if self.is_indexed or (self.width == 2 and self.has_labelled_spans(0)):
            return 1  # In the MIT corpora, the tag comes first.
        word = 0
        while (
            word < min(self.width - 1, 5)
            and len(self.rows) > 3
            and (
                self.names_sentences(word)
                or all(_INDEX.fullmatch(row[word]) for row in self._full_rows)
            )
            and not self.has_span_tags(word + 1)
        ):
            word += 1
        return word

    @cached_property
    def _full_rows(self) -> list[list[str]]:
        return [row for row in self.rows if len(row) == self.width]

    def names_sentences(self, column: int) -> bool:
        """Whether it has the number or name of a sentence or document on each of its rows."""
        runs = [cell for cell, _ in groupby(row[column] for row in self._full_rows)]
        return 2 * len(runs) < len(self.rows) and not any(map(_DIGITS.isdisjoint, runs))

    @property
    def sentence_column(self) -> int | None:
        """The one that tells sentences apart, where no empty lines do."""
        if self.header or len(self.sentences) > 1:
            return None
        return max(filter(self.names_sentences, range(self.word_column)), default=None)

    def has_entities_or_chunks(self, column: int) -> bool:
        """With prefixes or without."""
        tags = self.tags_in(column)
        is_bare = len(tags) > 1 and tags[OUTSIDE] == max(tags.values())
        return is_bare or self.has_labelled_spans(column)

    def n_in_spans(self, column: int) -> int:
        return self.tags_in(column).total() - self.tags_in(column)[OUTSIDE]

    def has_chunks(self, column: int) -> bool:
        labels = {tag[2:] for tag in self.tags_in(column)}
        return bool(labels & {"NP", "VP", "NC", "VC"})

    def has_brackets(self, column: int) -> bool:
        tags = self.tags_in(column)
        return "*" in tags and any(tag[:1] == "(" and "*" in tag for tag in tags)

    def looks_like_columns(self, suffix: str) -> bool:
        """Only on evidence, since all but one word of each line would go untagged."""
        if suffix in _SUFFIXES or not self.rows:
            return suffix in _SUFFIXES
        word, options, n_rows = self.word_column, self._options, len(self.rows)
        words = [row[word] for row in self.rows if len(row) > word]
        if self.is_conllu and self.tabs:
            return True
        if 2 * sum(cell.count(" ") > 2 for cell in words) >= n_rows:
            return False
        regular = sum(len(row) == self.width for row in self.rows) / n_rows
        others = [
            c for c in range(min(self.width, 20)) if c > word or (self.width == 2 and c < word)
        ]
        if any(map(self._spells_spans, [-1, *others] if self.width > word + 1 else others)):
            return self.tabs or (self.width <= 20 and regular > 0.5)
        if regular <= 0.7 or (self.width > 20 and not self.tabs) or suffix in _PROSE_SUFFIXES:
            return False
        is_stated = bool(options.labels or options.tag_kind or options.tag_column)
        if self.has_markers or self.header or (is_stated and self.width > 1):
            return True
        if any(tag_kinds.are_familiar(self.tags_in(c)) for c in others) or self._is_as_we_write():
            return True
        if 10 * sum(" " in cell for cell in words) > n_rows:
            return False
        in_sentences = 1 < len(self.sentences) < n_rows / 2
        n_marks = sum(cell in _PUNCTUATION for cell in words)
        is_punctuated = 0.02 * n_rows < n_marks < 0.4 * n_rows and (
            n_marks > 20 or any(not _PUNCTUATION.isdisjoint(s[-1]) for s in self.sentences if s)
        )
        is_running = 2 * sum(w.isalpha() and w == w.lower() for w in words) > n_rows
        if self.width == word + 1:  # Words alone, of which none can be lost.
            is_short = sum(map(len, words)) < 9 * n_rows
            return is_short and in_sentences and (is_punctuated or is_running)
        if is_punctuated:
            return True
        has_few_tags = any(0 < 5 * len(self.tags_in(column)) < n_rows for column in others)
        return is_running and has_few_tags and in_sentences and len(self.sentences) >= 10

    def _spells_spans(self, column: int) -> bool:
        tags = self.tags_in(column)
        if 2 * sum(len(row) > 1 for row in self.rows) <= len(self.rows):
            return False
        if not self.has_span_tags(column) or any(" O" in tag for tag in tags):
            return False
        labels = {tag[2:] for tag in tags if _SURE_SPAN_TAG.fullmatch(tag)}
        is_last = column in (-1, self.width - 1)
        if not self.tabs and len(self.rows) < 3 and not (is_last and OUTSIDE in tags):
            return tag_kinds.has_entity_names(labels)  # A line or two of prose may have E-MAIL.
        if labels:
            return True
        roles = {
            parts[0] for parts in map(parse_tag, tags) if parts and parts[1][:1] not in _DIGITS
        }
        if OUTSIDE in roles:
            is_regular = self.tabs or len(self._full_rows) > max(1, 0.7 * len(self.rows))
            return is_regular and tag_kinds.has_prefixes(tags)
        return {"B", "I"} <= roles or {"B", "E"} <= roles

    def _is_as_we_write(self) -> bool:
        """A word, a tab and a code that is no word or number, and an empty line to end with."""
        is_shaped = self.tabs and self.width == 2 and self._ends_in_empty_line
        return is_shaped and all(map(_CODE.fullmatch, self.tags_in(1)))


def _entity_key(source: Source) -> str | None:
    # Looking for the start alone is much quicker.
    head = source.head
    starts = (match.start() for match in re.finditer(r"=(?:O\b|[BIESLUM]-)", head))
    found = (ENTITY_ITEM.search(head, max(at - 5, 0), at + 100) for at in starts)
    return next((match[1] for match in found if match), None)


def find_layout(source: Source, sample: Sample) -> ColumnLayout:
    options, width, indexed = source.options, sample.width, sample.is_indexed
    conllu = sample.is_conllu
    widest = max(map(len, sample.rows)) if indexed and not conllu else width
    columns = sample.header or (CONLLU_COLUMNS if conllu else [""] * widest)

    def chosen(choice: str | int) -> int:
        if (column := names.find_chosen(columns, choice)) is None:
            raise source.error(None, names.no_such_column(choice, columns))
        return column

    word = sample.word_column if options.word_column is None else chosen(options.word_column)
    stated = [line for line in source.head_lines[:5] if line.startswith(TAG_COLUMN_COMMENT)]
    statement = stated[0].removeprefix(TAG_COLUMN_COMMENT).strip() if stated else ""
    stated_columns = statement.removesuffix(PREDICTED_MARK).split(", ")
    choice, further = options.tag_column, options.more_tag_columns
    if choice is None and stated:
        choice, *further = names.split_columns(stated_columns[0])
    entities = _entity_key(source) if conllu else None
    has_upos = conllu and bool(sample.tags_in(UPOS))
    tag: int | str | None
    if choice is not None:
        if entities and str(choice).lower() in _ENTITY_KEYS and f"{choice}=" not in source.head:
            choice = entities
        in_misc = conllu and f"{choice}=" in source.head
        tag = str(choice) if in_misc else chosen(choice)
    elif conllu:
        tag = UPOS if has_upos else entities or next(filter(sample.has_labelled_spans, [9]), UPOS)
        if has_upos and entities and not options.ignore_labels:
            source.note(NOT_READ, None, f"--tag-column {entities}")
    elif sample.header:
        named = names.find(tuple(columns), names.TAGS)
        tag = named[0] if named else next(filter(sample.has_span_tags, range(width)), None)
    elif indexed:
        later = range(word + 1, width)
        spans = [column for column in later if sample.has_span_tags(column)]
        spans.sort(key=sample.has_chunks)  # Entities before chunks, as in CoNLL-2003.
        tag = next(iter([*spans, *later]), None)
    else:
        tag = next((column for column in (width - 1, 0) if column != word), None)
    if options.word_column is None and sample.has_labelled_spans(word):
        raise source.error(None, f"column {word + 1} holds tags, not words. Give --word-column.")
    if choice is None and isinstance(tag, int) and not options.ignore_labels:
        if not conllu and any(map(sample.has_brackets, range(word + 1, min(width, 20)))):
            raise source.error(
                None,
                "spans in brackets, like (PERSON* ... *) in CoNLL-2012, are not read. "
                "Convert them to BIO tags, or choose a column of plain tags with --tag-column.",
            )
        if 2 * sum(n for cell, n in sample.tags_in(tag).items() if "O " in cell) > len(sample.rows):
            raise source.error(
                None,
                "each line seems to hold a sentence and its tags, which are not one for each "
                "word. Remove any others, such as an intent, and give --format tsv.",
            )
        for column in filter(sample.has_entities_or_chunks, range(min(width, 20))):
            is_fuller = 2 * sample.n_in_spans(tag) < sample.n_in_spans(column)
            is_only = not (sample.has_span_tags(tag) or sample.has_entities_or_chunks(tag))
            if is_only or (is_fuller and not sample.has_chunks(column)):
                both = f"; {as_layers(column + 1, tag + 1)}" * (not is_only)
                source.note(NOT_READ, None, f"column {column + 1}{both}")
    lenient = not indexed and (word, tag) == (0, width - 1) and sample.has_span_tags(-1)
    further = names.further_choices(columns, tag, further) if isinstance(tag, int) else further
    more = tuple(c if conllu and f"{c}=" in source.head else chosen(c) for c in further)
    predicted = statement.endswith(PREDICTED_MARK) and str(choice) in re.split(
        ", ?", ",".join(stated_columns)
    )
    filled = frozenset(key for key, has in ((UPOS, has_upos), (ENTITY_KEY, entities)) if has)
    return ColumnLayout(
        sample.tabs,
        width,
        widest,
        indexed,
        conllu,
        word,
        tag,
        lenient and not more,
        predicted,
        filled,
        more,
    )
