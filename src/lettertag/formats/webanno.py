"""WebAnno TSV 3, as INCEpTION and WebAnno export it: one document, with layers of spans."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lettertag.formats import names
from lettertag.formats.offsets import Marked, OffsetReader
from lettertag.formats.source import Source
from lettertag.limits import MAX_DOCUMENT_CHARS, TOO_LONG
from lettertag.text.annotation import WordTags
from lettertag.text.document import Document
from lettertag.text.schemes import OUTSIDE
from lettertag.text.sentence import Sentence
from lettertag.text.spans import Stretch

_FORMAT = "#FORMAT=WebAnno TSV 3"
_ROW = re.compile(r"[0-9]++-[0-9]++(\.[0-9]++)?\t([0-9]{1,15})-([0-9]{1,15})\t(.*)", re.DOTALL)
_STACKED = re.compile(r"(?:[^\\|]|\\.?)++", re.DOTALL)
_NUMBERED = re.compile(r"(.*?)(?:\[([0-9]++)\])?", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:([tnfrb])|([][\\|_;*\0-\x1f]|->))")
_CONTROLS = dict(zip("tnfrb", "\t\n\f\r\b", strict=True))
_LABEL_FEATURES = ("value", "label", "labels", "entity", "entitytype", "type", "tag", "posvalue")
_NO_VALUE, _NO_SPAN = "*", "_"
_WIDEST_GAP = 10_000


def is_webanno(source: Source) -> bool:
    return any(line.startswith(_FORMAT) for line in source.head_lines[:5])


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: match[2] or _CONTROLS[match[1]], text)


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


class _Row(NamedTuple):
    """A word, or a part of one."""

    line: int
    is_part: bool
    begin: int
    end: int
    """As the file counts, in UTF-16 units."""
    word: str
    cells: list[str]


class _Column(NamedTuple):
    """One feature of a layer of spans."""

    number: int
    layer: str
    feature: str
    is_grammar: bool

    @property
    def name(self) -> str:
        return f"{self.layer}.{self.feature}".removesuffix(".")


@dataclass
class _Export:
    columns: list[_Column] = field(default_factory=list)
    width: int = 0
    sentences: list[tuple[list[str], list[_Row]]] = field(default_factory=list)
    """Each one's lines of text, and its rows."""

    def add_layer(self, line: str) -> None:
        full_name, *features = line.partition("=")[2].rstrip("\t ").split("|")
        is_grammar = bool(re.search(r"\.api\.(?:lexmorph|segmentation|syntax)\.", full_name))
        for feature in features or [""]:
            # A link to another span takes two columns, which hold no labels.
            if line.startswith("#T_SP") and not re.search(r"^ROLE_|\.", feature):
                layer = full_name.rpartition(".")[2]
                self.columns.append(_Column(self.width, layer, feature, is_grammar))
            self.width += 1


def _exports(source: Source) -> Iterator[_Export]:
    """Several, if files were joined."""
    export, size, is_open = _Export(), 0, False
    for number, line in enumerate(source.lines(), 1):
        row = _ROW.fullmatch(line)
        if line.lstrip("\ufeff").startswith(_FORMAT):
            if export.sentences:
                yield export
            export, size, is_open = _Export(), 0, False
        elif line.startswith(("#T_SP=", "#T_CH=", "#T_RL=")):
            if export.sentences:
                raise source.error(number, "a layer is declared below the text. Move it up.")
            export.add_layer(line)
            if not line.startswith("#T_SP"):
                source.note("layers of relations or chains skipped", number, line)
        elif line.startswith("#Text="):
            if not is_open or export.sentences[-1][1]:
                export.sentences.append(([], []))
            export.sentences[-1][0].append(_unescaped(line.removeprefix("#Text=")))
            size, is_open = size + len(line) - len("#Text="), True
        elif row and is_open:
            word, *cells = row[4].split("\t")
            is_full = len(cells) >= export.width and not "".join(cells[export.width :]).strip("_ ")
            if not is_full and not source.options.ignore_labels:
                raise source.error(
                    number, f"expected {export.width + 3} columns, as the header says. Mend it."
                )
            rows = export.sentences[-1][1]
            rows.append(_Row(number, bool(row[1] and rows), int(row[2]), int(row[3]), word, cells))
        elif line.strip() and line[0] != "#":
            raise source.error(
                number, "expected '#Text=' and then rows like '1-1<tab>0-3<tab>Ada'. Mend it."
            )
        if size > MAX_DOCUMENT_CHARS:
            raise source.error(number, f"this text {TOO_LONG}")
    if export.sentences:
        yield export


def _laid_out(
    source: Source, export: _Export
) -> tuple[str, list[Sentence], list[tuple[_Row, Stretch]]]:
    """The text, its words, and each row's place. Words are looked up in their sentence, since
    many scripts that write this format miscount. The text between sentences is not in the file."""
    pieces, sentences, placed = [], [], []
    size = stated_end = 0
    for lines, rows in export.sentences:
        text = "\n".join(lines)
        begin = rows[0].begin if rows else stated_end + 1
        gap = begin - stated_end if 0 <= begin - stated_end < _WIDEST_GAP else 1
        pieces += ["\n".rjust(gap) if gap else "", text]
        shift, size, stated_end = size + gap, size + gap + len(text), begin + len(_utf16(text)) // 2
        if size > MAX_DOCUMENT_CHARS:
            raise source.error(None, f"this text {TOO_LONG}")
        words: list[str] = []
        starts: list[int] = []
        at = word_begin = 0
        for row in rows:
            if row.is_part:
                units = _utf16(words[-1])
                start, end = (
                    starts[-1]
                    + len(units[: 2 * max(n - word_begin, 0)].decode("utf-16-le", "replace"))
                    for n in (row.begin, max(row.begin, row.end))
                )
                placed.append((row, (start, end)))
                continue
            word = row.word  # Older versions escape it.
            if "\\" in word and not text.startswith(word, text.find(word[0], at)):
                word = _unescaped(word)
            if not word or (found := text.find(word, at)) < 0:
                raise source.error(row.line, f"{word[:50]!r} is not in its #Text= line. Mend it.")
            at, word_begin = found + len(word), row.begin
            words.append(word)
            starts.append(shift + found)
            placed.append((row, (shift + found, shift + at)))
        if words:
            sentences.append(Sentence(words, [], starts, rows[0].line))
    return "".join(pieces), sentences, placed


def _values(row: _Row, column: _Column) -> Iterator[tuple[str, str | None]]:
    """Each stacked span's value as written, and its number if it has one."""
    for item in _STACKED.findall(row.cells[column.number].strip()):
        if (match := _NUMBERED.fullmatch(item)) and match[1] != _NO_SPAN:
            yield match[1], match[2]


def _choose_columns(source: Source, export: _Export) -> list[_Column]:
    """Named entities, else the project's own layers, else parts of speech."""
    rows = [row for _, own in export.sentences for row in own]
    values = {c: {value for row in rows for value, _ in _values(row, c)} for c in export.columns}
    used = [column for column in export.columns if values[column]]
    layers: dict[str, list[_Column]] = {}
    for column in export.columns:
        layers.setdefault(column.layer, []).append(column)

    def likeliest(layer: list[_Column]) -> list[_Column]:
        named = [c for c in layer if c.feature != "identifier"] or layer
        named = [c for c in named if values[c] - {_NO_VALUE, "true", "false"}] or named[:1]
        usual = names.find(tuple(column.feature for column in named), _LABEL_FEATURES)
        return [named[usual[0]]] if usual else named

    def unclear(problem: str) -> Exception:
        listed = ", ".join(column.name for column in export.columns[:30])
        return source.error(None, f"{problem}. Give --tag-column one or more of: {listed}.")

    if (choice := source.options.tag_column) is not None:
        chosen, given = [], ",".join([str(choice), *source.options.more_tag_columns])
        for name in given.lower().replace(" ", "").split(","):
            found = [
                c
                for c in export.columns
                if name in (c.name.lower(), c.layer.lower(), c.feature.lower(), str(c.number + 4))
            ]
            found = likeliest(found) if len({c.layer for c in found}) == 1 else found
            if len(found) != 1:
                raise unclear(f"{name!r} names {len(found)} columns")
            chosen += found
        return chosen
    wanted = (
        [c for c in used if c.layer == "NamedEntity"]
        or [c for c in used if not c.is_grammar]
        or [c for c in used if c.layer == "POS" and "NamedEntity" not in layers]
    )
    chosen = [c for name in dict.fromkeys(c.layer for c in wanted) for c in likeliest(layers[name])]
    if len(chosen) > 1 and any(column.feature for column in chosen):
        raise unclear("several layers or features may hold the labels")
    for name in dict.fromkeys(c.layer for c in used if c not in wanted and not c.is_grammar):
        source.note("layers of spans that are not read; --tag-column chooses one", None, name)
    return chosen


def _spans(
    placed: list[tuple[_Row, Stretch]], column: _Column, text: str
) -> Iterator[tuple[list[Stretch], str, int]]:
    """Each one's parts, value and line. The rows of one span have the same number."""
    numbered: dict[tuple[str, str], tuple[list[Stretch], str, int]] = {}
    for row, (start, end) in placed:
        for value, number in _values(row, column):
            if number is None:
                yield [(start, end)], value, row.line
                continue
            parts = numbered.setdefault((value, number), ([], value, row.line))[0]
            if parts and not text[parts[-1][1] : start].strip():
                parts[-1] = min(parts[-1][0], start), max(parts[-1][1], end)
            else:
                parts.append((start, end))
    yield from numbered.values()


def read_webanno(source: Source) -> Iterator[Document]:
    source.refuse_lone_returns()
    reader = OffsetReader(source)
    for export in _exports(source):
        text, sentences, placed = _laid_out(source, export)
        line = sentences[0].line if sentences else None
        if source.options.ignore_labels:
            yield Document(text, sentences, file=source.name, line=line)
            continue
        columns = _choose_columns(source, export)
        if len(columns) == 1 and columns[0].layer == "POS":
            firsts = (
                next(_values(row, columns[0]), (OUTSIDE,)) for row, _ in placed if not row.is_part
            )
            tags = (reader.filter(_unescaped(first[0])) or OUTSIDE for first in firsts)
            plain = WordTags([[next(tags) for _ in s.words] for s in sentences], kind="plain")
            yield Document(text, sentences, annotation=plain, file=source.name, line=line)
            continue
        marks = []
        for column in columns:
            # With no label, a span's words are unknown.
            stand_ins = {"true": column.layer, _NO_VALUE: "" if column.feature else column.layer}
            for parts, value, at in _spans(placed, column, text):
                quote = " ".join(text[start:end] for start, end in parts)
                if value != "false":
                    label = stand_ins.get(value, _unescaped(value))
                    marks.append(Marked(tuple(parts), label, at, quote))
        yield reader.document(text, marks, line, sentences=sentences)
    reader.finish()
