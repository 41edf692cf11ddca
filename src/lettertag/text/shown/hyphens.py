"""Telling a hyphen that only divides a word at a line's end from one that belongs to it."""

import re
from functools import cached_property

_PART = re.compile(r"[^\W\d_]*")
_WORD = re.compile(r"[^\W\d_]+(?:[-‐][^\W\d_]+)*")
_LONGEST_PART = 60
_CONJUNCTIONS = frozenset(["and", "und", "oder", "och", "og"])
_FIRST_PARTS = frozenset(
    """anti non self vice well half cross high low long short full first second third one two three
    four five six seven eight nine twenty thirty forty fifty sixty seventy eighty ninety""".split()
)
_SECOND_PARTS = frozenset(
    """based led born backed owned run held made built bound style like wide era old year month
    term speaking language related controlled funded sponsored listed registered winning nominated
    educated trained linked affiliated supported appointed approved operated occupied dominated
    brokered themed inspired oriented called specific friendly free class area only elect general
    level scale sized known""".split()
)
_ENDINGS = frozenset("teen teenth ty th ly er est ing ed age ness ish ary way land".split())


class Hyphens:
    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _words(self) -> set[str]:
        return set(_WORD.findall(self._text.lower().replace("‐", "-")))

    def is_suspended(self, following: str) -> bool:
        """As in `pre- and post-war`, where the space stays too."""
        return following in _CONJUNCTIONS

    def is_soft(self, before: str, following: str) -> bool:
        """The document's own spelling elsewhere decides, and failing that the two parts' looks.

        Args:
            before, following: The text between spaces on each side of the hyphen.
        """
        first = _letters(before[: -_LONGEST_PART - 1 : -1])[::-1]
        second = _letters(following[:_LONGEST_PART])
        if not (first and second) or "@" in before + following or "://" in before:
            return False
        head, tail = first.lower(), second.lower()
        if (is_whole := head + tail in self._words) or f"{head}-{tail}" in self._words:
            return is_whole
        if first.isupper() or not second.islower():
            is_shouted = first.isupper() and second.isupper()
            if not (is_shouted or first in ("Mc", "Mac")):
                return False
        is_in_compound = before.endswith(f"-{first}") or following.startswith(f"{second}-")
        is_name = first.istitle() and head not in ("self", "vice")  # Longfellow, Antigua.
        begins_compound = is_in_compound or (head in _FIRST_PARTS and not is_name)
        return tail in _ENDINGS or not (begins_compound or tail in _SECOND_PARTS)


def _letters(text: str) -> str:
    """Those that it begins with."""
    return next(_PART.finditer(text))[0]
