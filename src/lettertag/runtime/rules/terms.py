"""Finding any of very many terms, as whole words, in time that does not grow with their number.

Terms and text are both spelt as symbols: a folded code point, and flags for what folding took
away. A table of hashes finds the terms with the same code points, and the flags then tell whether
their case and spaces are the same too.
"""

import secrets
import sys
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex

from lettertag.arrays import Array
from lettertag.compiled import kernel
from lettertag.text.conventions import UNSPACED
from lettertag.text.scanning import code_points

SEPARATOR = "\0"
"""No term runs across this."""
CAPITAL, SPACED, _MAY_START, _MAY_END = 1, 2, 4, 8
"""A symbol's flags. The last three are about the gap before it."""
_FLAG_BITS = 4
_SPACE, _INVISIBLE, _LETTER, _MARK, _UNSPACED, _OTHER = range(1, 7)
_KIND = regex.compile(
    rf"([\s\x1c-\x1f\u200b])|([\p{{Cf}}\ufe00-\ufe0f])|([\p{{L}}\p{{N}}_](?<![{UNSPACED}]))"
    rf"|(\p{{M}})|([{UNSPACED}])|(.)",
    regex.DOTALL,
)
"""Its groups are the kinds above."""
_PLAIN_MARKS = str.maketrans("’‘ʼ“”‐‑–", "'''\"\"---")
_BLANK, _APOSTROPHE, _SMALL_T = map(ord, " 't")
FEW_CHARS = 50_000
"""Plain Python indexes so many before Numba would have loaded."""
_SEED = secrets.randbits(29) | 1 << 29 | 1
_SIZE, _KIND_OF, _CASE, _FOLDED = range(4)
_characters = np.zeros((sys.maxunicode + 1, 8), np.int32)
"""Those columns, and room for five folded code points. A row is filled when first needed."""


def _describe(code: int) -> None:
    char = chr(code)
    folded = unicodedata.normalize("NFD", char.casefold()).translate(_PLAIN_MARKS)
    kind = next(_KIND.finditer(char)).lastindex or _OTHER
    row = [kind, CAPITAL * (char != char.lower()), *map(ord, folded)]
    _characters[code, _KIND_OF : _KIND_OF + len(row)] = row
    _characters[code, _SIZE] = len(folded)  # Last, since other threads take it to mean ready.


@kernel
def _fold(codes: Array, characters: Array, symbols: Array, origins: Array) -> int:
    n, before, is_spaced = 0, _OTHER, False
    for at in range(len(codes)):
        code = codes[at]
        kind = int(characters[code, _KIND_OF])
        if kind in (_SPACE, _INVISIBLE):
            is_spaced = is_spaced or kind == _SPACE
            continue
        flags = 0
        if is_spaced:
            flags = SPACED | _MAY_START | _MAY_END
            if kind == _LETTER and before == _LETTER:  # Only here does a space change the words.
                symbols[n], origins[n] = _BLANK << _FLAG_BITS | _MAY_END, at
                n += 1
        elif kind != _MARK:
            flags |= _MAY_START if before != _LETTER or kind == _UNSPACED else 0
            flags |= _MAY_END if kind != _LETTER or before == _UNSPACED else 0
        flags |= int(characters[code, _CASE])
        for part in range(characters[code, _SIZE]):
            symbols[n], origins[n] = characters[code, _FOLDED + part] << _FLAG_BITS | flags, at
            n, flags = n + 1, 0
        before, is_spaced = before if kind == _MARK else kind, False
    return n


def _spell(text: str) -> tuple[Array, Array]:
    """The symbols of a text and two separators, and the offset from which each came."""
    codes = code_points(text + 2 * SEPARATOR)
    sizes = _characters[:, _SIZE][codes]
    if not sizes.all():
        for code in np.unique(codes[sizes == 0]).tolist():
            _describe(code)
        sizes = _characters[:, _SIZE][codes]
    symbols, origins = np.empty((2, sizes.sum()), np.int32)
    n_symbols = _fold(codes, _characters, symbols, origins)
    return symbols[:n_symbols], origins[:n_symbols]


class _Table(NamedTuple):
    symbols: Array
    bounds: Array
    """Where each term's symbols start. A separator ends them."""
    slots: Array
    """By digest, with linear probing: a term's number plus one."""
    beginnings: Array
    """By digest: whether some term may begin with these words."""
    seed: int


def _mixed(digest: int, symbol: int, seed: int) -> int:
    digest = (digest ^ int(symbol) >> _FLAG_BITS) * seed & 0xFFFFFFFF
    return digest ^ digest >> 15


@kernel
def _fill(table: _Table) -> None:
    symbols, bounds, slots, beginnings, seed = table
    for term in range(len(bounds) - 1):
        digest = 0
        for at in range(bounds[term], bounds[term + 1] - 1):
            digest = _mixed(digest, symbols[at], seed)
            if symbols[at + 1] & (_MAY_START | _MAY_END):
                beginnings[digest & len(beginnings) - 1] = True
        slot = digest & len(slots) - 1
        while slots[slot]:
            slot = slot + 1 & len(slots) - 1
        slots[slot] = term + 1


def _differences(table: _Table, term: int, text: Array, first: int, stop: int) -> int:
    """The flags in which a term differs from the text, or -1 if its code points do."""
    start, flags = table.bounds[term], 0
    if table.bounds[term + 1] - 1 - start != stop - first:
        return -1
    for at in range(stop - first):
        flags |= int(table.symbols[start + at] ^ text[first + at]) & (-1 if at else ~SPACED)
    return -1 if flags >> _FLAG_BITS else flags & (CAPITAL | SPACED)


def _is_before_not(text: Array, at: int) -> bool:
    """Such as `Don` in `Don't`."""
    is_glued = not (text[at] | text[at + 1]) & SPACED
    is_not = text[at] >> _FLAG_BITS == _APOSTROPHE and text[at + 1] >> _FLAG_BITS == _SMALL_T
    return bool(is_glued and is_not and text[at + 2] & _MAY_END)


@kernel
def _search(table: _Table, text: Array, found: Array) -> int:
    """Gives the number of matches, of which `found` gets as many as fit."""
    _, _, slots, beginnings, seed = table
    n_found = 0
    for first in range(len(text)):
        digest, stop = 0, first
        while text[first] & _MAY_START and text[stop] >> _FLAG_BITS:
            digest = _mixed(digest, text[stop], seed)
            stop += 1
            if not text[stop] & _MAY_END:
                continue
            if not beginnings[digest & len(beginnings) - 1]:
                break
            slot = digest & len(slots) - 1
            while slots[slot]:
                flags = _differences(table, slots[slot] - 1, text, first, stop)
                if flags >= 0 and not _is_before_not(text, stop):
                    if n_found < len(found):
                        found[n_found, 0], found[n_found, 1] = first, stop - 1
                        found[n_found, 2], found[n_found, 3] = slots[slot] - 1, flags
                    n_found += 1
                slot = slot + 1 & len(slots) - 1
    return n_found


class Mentions(NamedTuple):
    starts: Array
    ends: Array
    terms: Array
    """Each one's place in the list."""
    differences: Array
    """CAPITAL if its case is not the term's, plus SPACED if spaces beside punctuation are not."""


class TermIndex:
    """Any run of white space is one space, and composed accents equal decomposed ones.

    Args:
        terms: None of which holds a `SEPARATOR`.
    """

    def __init__(self, terms: Sequence[str]) -> None:
        symbols, _ = _spell(SEPARATOR.join(terms))
        bounds = np.append(0, np.flatnonzero(symbols >> _FLAG_BITS == 0)[:-1] + 1)
        slots = np.zeros(1 << (2 * len(bounds)).bit_length(), np.int32)
        beginnings = np.zeros(1 << len(symbols).bit_length(), np.bool_)
        self._table = _Table(symbols, bounds, slots, beginnings, _SEED)
        _fill(self._table)

    def find(self, text: str) -> Mentions:
        """All of them, even those that overlap."""
        symbols, origins = _spell(text)
        found = np.empty((len(symbols) // 8, 4), np.int32)
        if (n_found := _search(self._table, symbols, found)) > len(found):
            _search(self._table, symbols, found := np.empty((n_found, 4), np.int32))
        firsts, lasts, terms, differences = found[:n_found].T
        return Mentions(origins[firsts], origins[lasts] + 1, terms, differences)
