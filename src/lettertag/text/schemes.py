"""Tag schemes: the ways of spelling spans as one tag a word."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal

Scheme = Literal["BIO", "IOB1", "BIOES", "BILOU", "BMES"]
Chunk = tuple[int, int, str]
"""A span in words: the first word, one past the last, and the label."""

OUTSIDE = "O"
UNKNOWN = "?"
"""Among span tags: nobody has said what this word is."""
_TAG = re.compile(r"([BIESLUMbieslum])[-_](.+)|([BIESLUM])", re.DOTALL)
_ROLES = {"L": "E", "U": "S", "M": "I"}
# The prefixes of a span's first, middle, last and only word.
_PREFIXES: dict[Scheme, str] = {
    "BIO": "BIIB",
    "IOB1": "IIII",
    "BIOES": "BIES",
    "BILOU": "BILU",
    "BMES": "BMES",
}


@lru_cache(maxsize=4096)
def parse_tag(tag: str) -> tuple[str, str] | None:
    """A span tag's role (B, I, E, S or O) and label, or None for a tag of no scheme."""
    if tag in ("O", "o"):
        return OUTSIDE, ""
    match = _TAG.fullmatch(tag)
    if match is None:
        return None
    if match[2] == OUTSIDE:
        return OUTSIDE, ""  # Some tools write B-O.
    prefix = (match[1] or match[3]).upper()
    return _ROLES.get(prefix, prefix), match[2] or ""


def spell_tag(prefix: str, label: str) -> str:
    return f"{prefix}-{label}" if label else prefix


def detect_scheme(sentences: Iterable[Sequence[str]]) -> Scheme | None:
    """The scheme that these sentences' tags follow best, or None for plain tags."""
    pairs: dict[tuple[str, str], int] = {}
    for tags in sentences:
        for pair in pairwise([OUTSIDE, *tags]):
            pairs[pair] = pairs.get(pair, 0) + 1
    pairs = {pair: count for pair, count in pairs.items() if pair[1] != UNKNOWN}
    opened_by = {"B": 0, "I": 0}
    for (before, tag), count in pairs.items():
        # After an unknown word, `I-` may well go on with a span.
        previous, current = parse_tag(tag if before == UNKNOWN else before), parse_tag(tag)
        if previous is None or current is None:
            return None
        if current[0] in opened_by and (previous[0] == OUTSIDE or previous[1] != current[1]):
            opened_by[current[0]] += count
    prefixes = {tag[0].upper() for _, tag in pairs}
    if prefixes & {"L", "U"}:
        return "BILOU"
    if "M" in prefixes:
        return "BMES"
    if prefixes & {"E", "S"}:
        return "BIOES"
    return "IOB1" if opened_by["I"] > opened_by["B"] else "BIO"


def decode(tags: Sequence[str]) -> list[Chunk]:
    """The spans in any scheme's tags, by conlleval's rules: an orphan `I-` opens a span."""
    chunks: list[Chunk] = []
    open_at = -1  # The word that may continue the last span.
    for index, tag in enumerate(tags):
        if tag == OUTSIDE:
            continue
        role, label = parse_tag(tag) or (OUTSIDE, "")
        if role == OUTSIDE:
            continue
        if index == open_at and role in "IE" and label == chunks[-1][2]:
            chunks[-1] = (chunks[-1][0], index + 1, label)
        else:
            chunks.append((index, index + 1, label))
        open_at = index + 1 if role in "BI" else -1
    return chunks


def encode(chunks: Iterable[Chunk], n_words: int, scheme: Scheme = "BIO") -> list[str]:
    """One tag a word for spans that are in order and do not overlap."""
    first, middle, last, only = list(_PREFIXES[scheme])
    tags = [OUTSIDE] * n_words
    previous = None
    for start, end, label in chunks:
        if end - start == 1:
            tags[start] = spell_tag(only, label)
        else:
            tags[start:end] = [spell_tag(middle, label)] * (end - start)
            tags[start], tags[end - 1] = spell_tag(first, label), spell_tag(last, label)
        if scheme == "IOB1" and previous == (start, label):
            tags[start] = spell_tag("B", label)
        previous = (end, label)
    return tags


def respell(tags: Sequence[str], scheme: Scheme, chunks: list[Chunk] | None = None) -> list[str]:
    """The tags' spans, or these in their place, in another scheme. Unknown words stay so."""
    spelt = encode(decode(tags) if chunks is None else chunks, len(tags), scheme)
    if UNKNOWN in tags:
        return [UNKNOWN if old == UNKNOWN else new for old, new in zip(tags, spelt, strict=True)]
    return spelt


def open_edges(tags: Sequence[str], chunk: Chunk) -> tuple[bool, bool]:
    """Whether the span may begin earlier, as in `? I-PER`, and end later, as in `B-PER ?`."""
    start, end, _ = chunk
    first, last = ((parse_tag(tags[at]) or OUTSIDE)[0] for at in (start, end - 1))
    return (
        start > 0 and tags[start - 1] == UNKNOWN and first in "IE",
        end < len(tags) and tags[end] == UNKNOWN and last in "BI",
    )


def respell_openly(tags: Sequence[str], scheme: Scheme) -> list[str]:
    """As `respell`, but a span with an open edge is spelt as if it went on there."""
    spelt = respell(tags, scheme)
    for start, end, label in decode(tags) if UNKNOWN in tags else ():
        before, after = map(int, open_edges(tags, (start, end, label)))
        if before or after:
            n_words = before + end - start + after
            spelt[start:end] = encode([(0, n_words, label)], n_words, scheme)[
                before : n_words - after
            ]
    return spelt


class _BioAfter(dict[str, tuple[str, "_BioAfter"]]):
    """For the tag that follows one given tag: its spelling in BIO, and the table after that."""

    def __init__(self, previous: str) -> None:
        self._previous = previous

    def __missing__(self, tag: str) -> tuple[str, _BioAfter]:
        if len(self) > 4096:
            self.clear()
        self[tag] = entry = respell([self._previous, tag], "BIO")[1], _bio_after(tag)
        return entry


_bio_after = lru_cache(maxsize=4096)(_BioAfter)


def as_bio(tags: list[str]) -> list[str]:
    """`respell(tags, "BIO")` in one quick pass. Equal tags come out as one shared string."""
    table, respelt = _bio_after(OUTSIDE), []
    for tag in tags:
        spelling, table = table[tag]
        respelt.append(spelling)
    return respelt


def split_by_legality(tags: Sequence[str], scheme: Scheme) -> tuple[list[Chunk], list[Chunk]]:
    """The spans that are spelt as `scheme` demands, and those that only conlleval accepts."""
    chunks = decode(tags)
    spelt = respell_openly(tags, scheme) if UNKNOWN in tags else encode(chunks, len(tags), scheme)
    expected = list(map(parse_tag, spelt))
    found = list(map(parse_tag, tags))
    legal: list[Chunk] = []
    illegal: list[Chunk] = []
    for chunk in chunks:
        words = slice(chunk[0], chunk[1])
        (legal if found[words] == expected[words] else illegal).append(chunk)
    return legal, illegal
