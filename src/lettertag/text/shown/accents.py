"""Composing a text's accents, so that rules count and match its letters as they are seen."""

from collections.abc import Iterator
from functools import lru_cache
from unicodedata import is_normalized, normalize

import regex

from lettertag.text.shown.edits import Edit

_MOST_MARKS = 30  # Unicode's bound for real text. Normalising a longer run takes quadratic time.
_FOLLOWERS = r"[\p{M}\u1160-\u11ff]"  # Korean's vowels and final consonants compose too.
_WITH_MARKS = regex.compile(rf"\S?{_FOLLOWERS}{{1,{_MOST_MARKS}}}")
_FOLLOWER = regex.compile(_FOLLOWERS)
_ASCII = bytes(range(128))


def is_decomposed(text: str) -> bool:
    if text.isascii():
        return False
    # English with a few curly quotes is ruled out several times sooner without its ASCII.
    others = text.encode(errors="replace").translate(None, _ASCII).decode()
    return bool(_FOLLOWER.search(others)) and not is_normalized("NFC", text)


@lru_cache(maxsize=4096)
def _shorter(letter: str) -> str | None:
    return new if len(new := normalize("NFC", letter)) < len(letter) else None


def accent_edits(text: str) -> Iterator[Edit]:
    for found in _WITH_MARKS.finditer(text):
        if new := _shorter(found[0]):
            yield *found.span(), new
