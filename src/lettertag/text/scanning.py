"""Finding words in an array of code points, with no `str` made for them.

Most chunks between spaces are plain words in brackets, quotes and stops, and the scan splits those
itself. It hands every other chunk back to the rules in `text.words`, and learns from those rules
which chunks are plain.
"""

import re
import secrets
from codecs import utf_32_le_encode
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.compiled import kernel, plain
from lettertag.text.conventions import Conventions
from lettertag.text.sentences import STOPS
from lettertag.text.words import WordSplitter, plain_form

_SPACE, _LETTER, _DIGIT, _OPENING, _CLOSING, _FINAL, _HYPHEN, _APOSTROPHE, _STOP = (
    1 << bit for bit in range(9)
)
"""What a character can be. Several of these may hold."""
_CODE_POINT = np.dtype("<i4")
_LAST_LISTED = 0xFFFF
_LAST_LETTER = 0x52F  # Latin, Greek and Cyrillic.
_SPACES = "".join(map(chr, range(33))) + "\x85\xa0\u2028\u2029"
_FULL_STOP, _SMALL_S = ord("."), ord("s")
_SEED = secrets.randbits(29) | 1 << 29 | 1  # So that no text can be made to collide in a table.


def code_points(text: str) -> Array:
    return np.frombuffer(utf_32_le_encode(text, "surrogatepass")[0], _CODE_POINT)


def _mixed(digest: int, code: int) -> int:
    return (digest * 1021 + int(code)) & _LAST_LISTED


@cache
def _letters() -> tuple[Array, Array]:
    """Their code points, and those of their lower case."""
    chars = [c for c in map(chr, range(_LAST_LETTER + 1)) if c.isalpha() and len(c.lower()) == 1]
    return code_points("".join(chars)), code_points("".join(map(str.lower, chars)))


class Shortcut(NamedTuple):
    kinds: Array
    forms: Array
    """Each character as `plain_form` gives it."""
    doubtful: Array
    """By the digest of a word, or of a word and the mark after it: whether a rule may name it."""

    @classmethod
    def of(cls, conventions: Conventions, splitter: WordSplitter) -> Shortcut:
        kinds = np.zeros(_LAST_LISTED + 1, np.uint16)
        forms = np.arange(_LAST_LISTED + 1, dtype=np.uint16)
        letters, lowered = _letters()
        forms[letters], forms[ord("’")] = lowered, ord("'")

        def mark(kind: int, marks: str, *words: str) -> None:
            """Only if the full rules split these words apart, with the mark in place of `_`."""
            for char in marks:
                wanted = [word.replace("_", char) for word in words]
                chunk = "".join(wanted)
                if [chunk[start:end] for start, end in splitter.split(chunk)] == wanted:
                    kinds[ord(char)] |= kind

        kinds[code_points(_SPACES)], kinds[code_points(STOPS)] = _SPACE, _STOP
        if not conventions.every_character:
            kinds[letters], kinds[ord("0") : ord("9") + 1] = _LETTER, _DIGIT
            mark(_OPENING, '(["“', "_", "_", "dog")
            mark(_CLOSING, ')]",”', "dog", "_", "_")
            mark(_FINAL, ".!?;:", "dog", "_")
            mark(_HYPHEN, "-", "dog", "_", "cat")
            if sum(clitic.endswith("'s") for clitic in conventions.clitics) == 1:
                mark(_APOSTROPHE, "'’", "dog", "_s")
        named = [
            *conventions.abbreviations,
            *conventions.proclitics,
            *(f"{prefix}-" for prefix in conventions.hyphen_prefixes),
            *(pair.replace(" ", "") for pair in conventions.fused),
        ]
        doubtful = np.zeros(_LAST_LISTED + 1, np.bool_)
        for beginning in re.findall(r"^[^\W_]++.?", plain_form("\n".join(named)), re.MULTILINE):
            doubtful[reduce(_mixed, map(ord, beginning), 0)] = True
        return plain(cls(kinds, forms, doubtful))


def _kind(codes: Array, at: int, kinds: Array) -> int:
    return int(kinds[min(codes[at], _LAST_LISTED)])


def _split_plainly(codes: Array, at: int, shortcut: Shortcut, ends: Array, n: int) -> int:
    """Add the ends of a chunk's words after the first `n`. Gives their new number, or else -1."""
    kinds, forms, doubtful = shortcut
    kind = _kind(codes, at, kinds)
    while kind & _OPENING:
        ends[n] = at = at + 1
        n += 1
        kind = _kind(codes, at, kinds)
    while kind & (_LETTER | _DIGIT):
        start, first, last, seen, digest = at, kind, kind, 0, 0
        while kind & (_LETTER | _DIGIT):
            digest, last, seen = _mixed(digest, forms[codes[at]]), kind, seen | kind
            at += 1
            kind = _kind(codes, at, kinds)
        is_named = doubtful[digest] | doubtful[_mixed(digest, forms[codes[at] & _LAST_LISTED])]
        is_initial = at == start + 1 and codes[at] == _FULL_STOP
        if is_named or is_initial or (first == _DIGIT and seen != _DIGIT):
            return -1
        ends[n] = at
        n += 1
        if last == _LETTER and kind == _APOSTROPHE and codes[at + 1] == _SMALL_S:
            ends[n] = at = at + 2
            n += 1
            kind = _kind(codes, at, kinds)
            break
        if last == _LETTER and kind == _HYPHEN and _kind(codes, at + 1, kinds) == _LETTER:
            ends[n] = at = at + 1
            n += 1
            kind = _LETTER
    allowed = _CLOSING | _FINAL
    while kind & allowed:
        if kind & _FINAL:  # Two would be a run, and a bracket after a colon a smiley.
            allowed = _CLOSING if kind & _STOP else 0
        ends[n] = at = at + 1
        n += 1
        kind = _kind(codes, at, kinds)
    return n if kind == _SPACE else -1


@kernel
def scan(codes: Array, shortcut: Shortcut, pieces: Array, found: Array) -> tuple[int, int, int]:
    """Find the words of a text that ends in a space.

    Args:
        pieces: For each chunk that the shortcut leaves, its number of words, then the start and
            end of each within it. If this is empty, those chunks are only listed.
        found: Room for the words' starts, their ends, the numbers of those that end in a stop,
            and the start and end of each listed chunk. Shape (4, len(codes)).

    Returns:
        How much of the first, the third and the fourth row is filled.
    """
    starts, ends, stops, listed = found[0], found[1], found[2], found[3]
    kinds, _, _ = shortcut
    at = n_words = n_stops = n_listed = piece = 0
    while at < len(codes):
        if _kind(codes, at, kinds) == _SPACE:
            at += 1
            continue
        n_now = _split_plainly(codes, at, shortcut, ends, n_words)
        if n_now >= 0:
            for word in range(n_words, n_now):
                starts[word], at = at, int(ends[word])
            n_words = n_now
        else:
            start = at
            while _kind(codes, at, kinds) != _SPACE:
                at += 1
            if not len(pieces):
                listed[n_listed], listed[n_listed + 1] = start, at
                n_listed += 2
                continue
            for _word in range(pieces[piece]):
                starts[n_words], ends[n_words] = (
                    start + pieces[piece + 1],
                    start + pieces[piece + 2],
                )
                n_words += 1
                piece += 2
            piece += 1
    for word in range(n_words):
        stops[n_stops] = word
        n_stops += _kind(codes, ends[word] - 1, kinds) // _STOP
    return n_words, n_stops, n_listed


@kernel
def _number(codes: Array, places: Array, seed: int, table: Array, ids: Array, firsts: Array) -> int:
    n_distinct = 0
    for word in range(len(ids)):
        start, length, digest = places[0, word], places[1, word] - places[0, word], 0
        for at in range(start, start + length):
            digest = (digest ^ int(codes[at])) * seed & 0xFFFFFFFF
            digest ^= digest >> 15
        slot = digest & len(table) - 1
        while table[slot]:
            other, n_same = firsts[0, table[slot] - 1], 0
            if firsts[1, table[slot] - 1] - other == length:
                while n_same < length and codes[other + n_same] == codes[start + n_same]:
                    n_same += 1
            if n_same == length:
                break
            slot = slot + 1 & len(table) - 1
        if not table[slot]:
            firsts[0, n_distinct], firsts[1, n_distinct] = start, start + length
            table[slot] = n_distinct = n_distinct + 1
        ids[word] = table[slot] - 1
    return n_distinct


def number_words(text: str, codes: Array, places: Array) -> tuple[list[str], Array]:
    """The distinct words in their first order, and each word's number among them."""
    n_words = places.shape[1]
    table = np.zeros(1 << (n_words + n_words // 4).bit_length(), np.int32)
    ids, firsts = np.empty(n_words, np.int32), np.empty_like(places)
    n_distinct = _number(codes, places, _SEED, table, ids, firsts)
    starts, ends = firsts[:, :n_distinct].tolist()
    return [text[start:end] for start, end in zip(starts, ends, strict=True)], ids
