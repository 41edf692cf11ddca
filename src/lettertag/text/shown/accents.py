"""Composing a text's accents, so that rules count and match its letters as they are seen."""

from collections.abc import Iterator
from functools import lru_cache
from unicodedata import normalize

import regex

from lettertag.text.shown.edits import Edit

_MOST_MARKS = 30  # Unicode's bound for real text. Normalising a longer run takes quadratic time.
_FOLLOWERS = r"[\p{M}\u1160-\u11ff]"  # Korean's vowels and final consonants compose too.
_WITH_MARKS = regex.compile(rf"\S?{_FOLLOWERS}{{1,{_MOST_MARKS}}}")


@lru_cache(maxsize=4096)
def _shorter(letter: str) -> str | None:
    return new if len(new := normalize("NFC", letter)) < len(letter) else None


def accent_edits(text: str) -> Iterator[Edit]:
    for found in _WITH_MARKS.finditer(text):
        if new := _shorter(found[0]):
            yield *found.span(), new
