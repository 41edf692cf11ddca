"""Finding spans that a file only quotes, as language models give them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from unicodedata import normalize

from lettertag.formats.offsets.units import Marked, is_inside_word, squeezed
from lettertag.text.spans import Stretch

_ALIKE = ({*"'\u2018\u2019"}, {*'"\u201c\u201d'}, {*"-\u2010\u2013\u2014"})


def _as_written(text: str, quote: str) -> Iterator[Stretch]:
    start = text.find(quote)
    while start >= 0:
        yield start, start + len(quote)
        start = text.find(quote, start + len(quote))


def _spellings(piece: str) -> str:
    alike = next((marks for marks in _ALIKE if piece in marks), {piece, normalize("NFD", piece)})
    return f"(?:{'|'.join(map(re.escape, sorted(alike)))})"


def _loosely(text: str, quote: str) -> Iterator[Stretch]:
    """In any case, with any spaces around punctuation, and however marks and accents are typed."""
    pieces = re.findall(r"\w+|\S", normalize("NFC", quote))
    pattern = r"\s*+".join(map(_spellings, pieces))
    return (match.span() for match in re.finditer(pattern, text, re.IGNORECASE))


def places_of(text: str, quote: str) -> list[Stretch]:
    """Where the quote stands as whole words."""
    for search in (_as_written, _loosely) if (quote := quote.strip()) else ():
        places = search(text, quote)
        if whole := [p for p in places if not any(is_inside_word(text, at) for at in p)]:
            return whole
    return []


def find_quoted(
    text: str, marks: Sequence[Marked], note: Callable[[str, str], None]
) -> tuple[list[Marked], list[Marked]]:
    """The marks at their places, and those that the text does not have.

    Args:
        note: Takes a kind of guess, and the quote that it was made for.
    """
    by_quote = defaultdict(list)
    for mark in marks:
        by_quote[(mark.quote or "").strip()].append(mark)
    found, missing, taken = [], [], bytearray(len(text))
    for quote in sorted(by_quote, key=len, reverse=True):
        listed, places = by_quote[quote], places_of(text, quote)
        if not places:
            missing += listed
            continue
        # "York" means the one in "New York" only if the text has no other.
        places = [(a, b) for a, b in places if taken.find(1, a, b) < 0] or places
        if squeezed(text[slice(*places[0])]) != squeezed(quote):
            note("quoted spans found only in another letter case or spelling", quote)
        if len({mark.label for mark in listed}) == 1:
            if len(places) > len(listed):
                note("quoted spans that the text repeats, labelled each time", quote)
            pairs = [(place, listed[0]) for place in places]
        elif len(places) == 1:
            pairs = [(places[0], mark) for mark in listed]
        elif len(places) == len(listed):
            note("quoted spans with several labels, given in the order of the text", quote)
            pairs = list(zip(places, listed, strict=True))
        else:
            pairs = [(place, listed[0]._replace(label="")) for place in places]
        for (start, end), mark in pairs:
            taken[start:end] = b"\1" * (end - start)
            found.append(mark._replace(fragments=((start, end),), quote=None))
    return found, missing
