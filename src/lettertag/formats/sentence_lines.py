"""A sentence a line, with each tag joined to its word, or on the same line of a second file."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, zip_longest
from pathlib import Path

from lettertag.errors import LettertagError
from lettertag.formats import names
from lettertag.formats.source import Source
from lettertag.formats.split_words import Found, documents_from
from lettertag.text import tag_kinds
from lettertag.text.document import Document
from lettertag.text.sentence import Sentence

_JOINTS = "|/_"
_SPAN_TAG_AT_END = re.compile(r"(.+?)_([BIES][-_].+)")
_PAIRS = (
    *(("in", "out"), ("src", "tgt"), ("source", "target")),
    *(
        (words, tags)
        for words in ("words", "tokens", "sentences", "text")
        for tags in ("tags", "labels", "label")
    ),
)
"""What the names of a file of words and its file of tags differ in."""


def _tokens(line: str) -> list[str]:
    return [token for token in line.replace("\t", " ").split(" ") if token]


def _are_tags(tags: Counter[str]) -> bool:
    is_closed = tags.total() >= 200 and 1 < len(tags) < tags.total() / 5
    is_closed &= all(len(tag) <= 20 and not tag.isdigit() for tag in tags)
    return is_closed or tag_kinds.are_familiar(tags)


def _documents(source: Source, sentences: Iterator[Sentence]) -> Iterator[Document]:
    source.refuse_lone_returns()
    found: Iterator[Found] = (
        (sentence.untagged() if source.options.ignore_labels else sentence, True, None)
        for sentence in sentences
    )
    return documents_from(source, found, lambda _: None, one_word_a_line=False)


def _fields(token: str, joint: str, n_fields: int) -> list[str]:
    if joint == "_" and (match := _SPAN_TAG_AT_END.fullmatch(token)):
        return [match[1], match[2]]
    return token.rsplit(joint, n_fields - 1)


def _find_joint(source: Source) -> tuple[str, int, list[list[str]]] | None:
    """What joins nearly every word to its tag, how many fields a word has, and a sample of them."""
    tokens = [token for line in source.head_lines[:50] for token in _tokens(line[:5000])]
    for joint in _JOINTS:
        counts = Counter(token.count(joint) for token in tokens)
        if counts[0] < 0.05 * len(tokens):
            n_fields = 1 + counts.most_common(1)[0][0] if joint == "|" else 2
            return joint, n_fields, [_fields(token, joint, n_fields) for token in tokens]
    return None


def is_joined(source: Source) -> bool:
    """Never for tagging, where slashes may be text."""
    if source.options.ignore_labels or not (found := _find_joint(source)):
        return False
    tags = Counter(fields[-1] for fields in found[2])
    if max(len(_tokens(line)) for line in source.head_lines[:50]) > 1:
        return _are_tags(tags)
    is_table = found[1] > 2 or names.find(tuple(found[2][0]), names.WORDS)
    return not is_table and tag_kinds.are_familiar(tags)


def read_joined(source: Source) -> Iterator[Document]:
    if not (found := _find_joint(source)):
        raise source.error(None, "expected words like Ada/NNP, Ada_NNP or Ada|NNP. Check --format.")
    joint, n_fields, _ = found
    column: int | None = n_fields - 1
    if (choice := source.options.tag_column) is not None:
        column = names.find_chosen([""] * n_fields, choice)
    if column is None:
        raise source.error(None, names.no_such_column(choice or "", [""] * n_fields))
    one_word_a_line = all(len(_tokens(line)) < 2 for line in source.head_lines[:50])

    def sentences() -> Iterator[Sentence]:
        lines = ((line, _tokens(content)) for line, content in enumerate(source.lines(), 1))
        for _, group in groupby(lines, lambda row: bool(row[1]) if one_word_a_line else row[0]):
            sentence = Sentence([], [])
            for line, tokens in group:
                for token in tokens:
                    fields = _fields(token, joint, n_fields)
                    if len(fields) != n_fields or not (fields[0] and fields[column]):
                        problem = f"{token[:50]!r} is not like word{joint}TAG. Give it its tag."
                        raise source.error(line, problem)
                    sentence.line = sentence.line or line
                    sentence.words.append(fields[0])
                    sentence.tags.append(fields[column])
            if sentence.words:
                yield sentence

    return _documents(source, sentences())


def _pairs(source: Source) -> Iterator[tuple[Source, Source]]:
    """The words and the tags, for each file beside this one that may hold the other."""
    for pair in _PAIRS:
        for side, own in enumerate(pair):
            name = re.sub(rf"(?<![a-z]){own}(?![a-z])", pair[1 - side], source.path.name)
            path = Path(source.path.parent, name)
            if name != source.path.name and path.is_file():
                other = Source(path, source.options, source.notes)
                yield (other, source) if side else (source, other)


def is_paired(source: Source) -> bool:
    if source.options.ignore_labels:
        return False
    with contextlib.suppress(LettertagError):  # The other file may be anything.
        return any(_fit(*pair) for pair in _pairs(source))
    return False


def _fit(words: Source, tags: Source) -> bool:
    lines = zip(words.head_lines[:50], tags.head_lines, strict=False)
    rows = [(_tokens(ours), _tokens(theirs)) for ours, theirs in lines if ours.strip()]
    are_as_long = sum(len(ours) == len(theirs) for ours, theirs in rows) > len(rows) / 2
    counts = Counter(tag for _, own in rows for tag in own)
    are_named = bool(tags.options.labels) or _are_tags(counts)
    return are_as_long and counts.total() > len(rows) and are_named


def read_paired(source: Source) -> Iterator[Document]:
    pairs = sorted(_pairs(source), key=lambda pair: not _fit(*pair))
    if not pairs:
        raise source.error(
            None, "found no second file. Name the two like seq.in and seq.out, in one folder."
        )
    words, tags = pairs[0]

    def sentences() -> Iterator[Sentence]:
        for line, both in enumerate(zip_longest(words.lines(), tags.lines(), fillvalue=""), 1):
            ours, theirs = map(_tokens, both)
            if len(ours) != len(theirs):
                problem = f"this has {len(ours)} words, and {tags.name} has {len(theirs)} tags"
                raise words.error(line, f"{problem} on that line. Give each word one tag.")
            if ours:
                yield Sentence(ours, theirs, 0, line)

    return _documents(source, sentences())
