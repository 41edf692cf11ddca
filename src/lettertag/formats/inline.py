"""Texts with their labels written into them, one a line, and Rasa's training data."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lettertag.formats.offsets import Marked, OffsetReader
from lettertag.formats.source import Source
from lettertag.text import tag_kinds
from lettertag.text.document import Document

_NAME = r"[^\W\d][\w.-]{0,60}+"
_RASA_ENTITY = re.compile(r"""["']entity["']\s*+:\s*+["']([^"']++)""")
_RASA_START = re.compile(r"(?m)^nlu: *+\r?$|^## ?intent:")
_OTHER_SUFFIXES = re.compile(r"\.(?:json|jsonl|ndjson|[ct]sv|md|rst|html?|py|ya?ml|log|conll.?)")
_HTML = frozenset("big code del div ins kbd mark pre small span strong sub sup title".split())
_MOST_LINES_IN_A_SPAN = 20


class _Markup(NamedTuple):
    """Either end may name the label, as its one group."""

    opening: str
    closing: str
    is_sure: bool = False
    """No prose looks like it."""
    other: str = "(?!)"
    """Mark-up that is no label, and is dropped."""

    def pattern(self) -> re.Pattern[str]:
        return re.compile(f"{self.other}|(?P<opens>{self.opening})|(?P<closes>{self.closing})")


_SGML = _Markup(
    r"""(?i:<(?:ENAMEX|TIMEX|NUMEX)\s[^<>]{0,200}?\bTYPE=["']?([^"'\s<>]++)[^<>]*+>)""",
    r"(?i:</(?:ENAMEX|TIMEX|NUMEX)>)",
    is_sure=True,
    other=r"(?i:<(?!/?(?:ENA|TI|NU)MEX)/?[A-Z?!][^<>]*+>)",
)
_WRAPPERS = r"(?i:</?(?:s|p|sent|sentence|seg|doc|text)(?:\s[^<>]*+)?>)"
_ELEMENTS = _Markup(rf"<({_NAME})>", rf"</({_NAME})>", other=_WRAPPERS)
_TYPED_ELEMENTS = _Markup(
    r"""(?i:<(?:category|(?:entity|ent|ne)\s[^<>]{0,200}?\b(?:type|label))="([^"<>]++)"[^<>]*+>)""",
    r"(?i:</(?:category|entity|ent|ne)>)",
    other=_WRAPPERS,
)
_RASA_LABEL = (
    r"\((?:([^:()]{1,200}+)(?::(?!//)[^()]{0,200}+)?)\)|(\{[^{}]{1,500}+\}|\[\{[^][]{1,500}\}\])"
)
_LINKS = _Markup(
    r"\[(?=[^][]++\](?:\((?![a-z]++://)[^()]{1,400}+\)|\[?\{))", rf"\](?:{_RASA_LABEL})"
)
_BRACKETS = _Markup(r"\[([A-Z][A-Z_-]{1,60}+) ", r" ?\]")  # Logs look like this too.
_MARKUPS = (
    _SGML,
    _Markup(rf"<START:({_NAME})> ?", r" ?<END>", is_sure=True),  # OpenNLP
    _Markup(r"\[[@$]", rf"#({_NAME})\*\]"),  # YEDDA
    _Markup(rf"\{{\{{({_NAME}):", r"\}\}"),
    _TYPED_ELEMENTS,
    _ELEMENTS,
    _LINKS,
    _Markup(rf"\[({_NAME}) : ", r"\]"),  # MASSIVE
    _BRACKETS,
)


class _Line(NamedTuple):
    text: str
    marks: list[Marked]
    problem: str | None


def _parse(content: str, line: int, markup: _Markup) -> _Line:
    pieces, marks = [], []
    opened: list[tuple[int, str | None]] = []
    at = size = 0
    unescape = html.unescape if markup in (_SGML, _ELEMENTS, _TYPED_ELEMENTS) else str
    for match in markup.pattern().finditer(content):
        named = next((g for g in match.groups() if g and g != match[0]), None)
        if match["closes"] and not opened:
            if match[0].strip() in ("]", "}}"):
                continue
            return _Line(content, [], f"{match[0][:50]} closes nothing")
        pieces.append(unescape(content[at : match.start()]))
        at, size = match.end(), size + len(pieces[-1])
        if match["opens"]:
            opened.append((size, named))
        elif match["closes"]:
            start, label = opened.pop()
            if label and named and label.lower() != named.lower():
                return _Line(content, [], f"{match[0]} closes <{label}>")
            label = (label or named or "").strip()
            if not (labels := _RASA_ENTITY.findall(label) if label[:1] in "{[" else [label]):
                return _Line(content, [], f"{match[0][:50]} names no entity")
            marks += [Marked(((start, size),), name, line) for name in labels]
    if opened:
        return _Line(content, [], "a span is not closed")
    text = "".join([*pieces, unescape(content[at:])])
    return _Line(text, marks, None)


def _find_markup(source: Source, *, is_stated: bool) -> _Markup | None:
    """Unless the format was stated, it takes labels like those of entities, in running text."""
    lines = [line[:10_000] for line in source.head_lines[:100] if line.strip()]
    head = "\n".join(lines)
    for markup in _MARKUPS:
        if not (re.search(markup.opening, head) and re.search(markup.closing, head)):
            continue
        if markup.is_sure:
            return markup
        parsed = [_parse(line, 0, markup) for line in lines]
        marked = [line for line in parsed if line.marks]
        labels = Counter(mark.label for line in marked for mark in line.marks)
        if is_stated and labels:
            return markup
        n_in_text = sum(map(_has_text_outside, marked))
        n_bad = sum(bool(line.problem) or "</" in line.text for line in parsed)
        if 10 * n_in_text >= len(lines) > 10 * n_bad and _are_labels(labels, markup):
            return markup
    return None


def _are_labels(labels: Counter[str], markup: _Markup) -> bool:
    if labels.total() < 2 or not all(re.fullmatch(_NAME, label) for label in labels):
        return False
    if tag_kinds.has_entity_names(labels) or markup == _TYPED_ELEMENTS:
        return True
    if (
        markup in (_BRACKETS, _LINKS)
        or min(map(len, labels)) < 3
        or _HTML & set(map(str.lower, labels))
    ):
        return False
    return labels.total() >= 3 * len(labels) + 7 or all(map(str.isupper, labels))


def _has_text_outside(line: _Line) -> bool:
    widths = (end - start for mark in line.marks for start, end in mark.fragments)
    return len(line.text.strip()) > max(widths)


def is_inline(source: Source) -> bool:
    """Never for tagging, where what looks like mark-up may be text."""
    if source.options.ignore_labels or _OTHER_SUFFIXES.fullmatch(source.suffix):
        return False
    if re.match(r'\s*+(?:\[\s*+)*+(?:\{\s*+"|\(?["\'].*["\'],\s*+\{)', source.head[:10_000]):
        return False
    return _find_markup(source, is_stated=False) is not None


def _documents(
    source: Source, lines: Iterable[tuple[int, str]], markup: _Markup
) -> Iterator[Document]:
    source.refuse_lone_returns()
    reader, lines = OffsetReader(source), iter(lines)
    for line, content in lines:
        reader.check_length(content, line)
        parsed = _parse(content, line, markup)
        for _ in range(_MOST_LINES_IN_A_SPAN if markup == _SGML else 0):
            if not parsed.problem or not (following := next(lines, None)):
                break
            parsed = _parse(content := f"{content}\n{following[1]}", line, markup)
        if parsed.problem:
            raise source.error(
                line, f"{parsed.problem}. Mend it or, if this is plain text, give --format text."
            )
        text = parsed.text
        if source.options.ignore_labels and text.strip():
            yield reader.unlabelled(text, line)
        elif text.strip():
            quoted = [m._replace(quote=text[slice(*m.fragments[0])]) for m in parsed.marks]
            yield reader.document(text, quoted, line)
    reader.finish()


def read_inline(source: Source) -> Iterator[Document]:
    markup = _find_markup(source, is_stated=False) or _find_markup(source, is_stated=True)
    if markup is None:
        raise source.error(
            None,
            "its first lines have no labels like <PER>Ada</PER>, {{PER:Ada}} or [Ada](PER). "
            "Check --format.",
        )
    return _documents(source, enumerate(source.lines(), 1), markup)


def is_rasa(source: Source) -> bool:
    if source.options.ignore_labels or source.suffix not in ("", ".yml", ".yaml", ".md"):
        return False
    return "intent:" in source.head and bool(_RASA_START.search(source.head))


def _rasa_examples(source: Source) -> Iterator[tuple[int, str]]:
    """Those of intents, in YAML or the older Markdown. Synonyms and look-up tables are no texts."""
    in_intent = in_examples = is_markdown = text_follows = False
    indent = None
    for line, content in enumerate(source.lines(), 1):
        stripped = content.strip()
        depth = len(content) - len(content.lstrip())
        section = re.match(r"(## ?|- )(intent|synonym|regex|lookup):", stripped)
        if section and (depth == 0 or (section[1] == "- " and (indent is None or depth < indent))):
            is_markdown, in_intent, indent = section[1] != "- ", section[2] == "intent", None
            in_examples = in_intent and is_markdown
        elif not stripped or (stripped[0] == "#" and not text_follows):
            continue
        elif text_follows:
            text_follows = False
            yield line, stripped
        elif in_examples and re.match(r"[-*+]\s", stripped) and indent in (None, depth):
            indent = None if is_markdown else depth
            example = re.sub(r"<!--.{0,500}?-->", "", stripped[2:]) if is_markdown else stripped[2:]
            text_follows = bool(re.fullmatch(r"text: *+[|>]-?", example))
            if not text_follows:
                yield line, example.removeprefix("text: ").strip()
        elif not is_markdown and (indent is None or depth < indent):
            in_intent &= depth > 0
            in_examples = in_intent and stripped.startswith("examples:")
        elif in_examples and stripped[0] == "-" and indent is not None and depth <= indent + 1:
            raise source.error(line, "start each example with '- ', below the one before.")


def read_rasa(source: Source) -> Iterator[Document]:
    return _documents(source, _rasa_examples(source), _LINKS)
