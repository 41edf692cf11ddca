"""The other mentions, in its document, of what has been found."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence

from lettertag.redaction.suspects import SURE, Found
from lettertag.runtime.rules.terms import CAPITAL, SEPARATOR, TermIndex

PERSON = "PERSON"
_NAME_PART = re.compile(r"[^\W\d_]{2,}(?:['’][^\W\d_]{2,})?")
_NOT_NAMES = frozenset(
    """mr mrs ms miss dr prof sir jr sr st ii iii md the and of van von de der den del la le da di
    du dos el al bin""".split()
)
_SHORTEST, _LONGEST = 4, 200
_CONCEIVABLE = 0.01


def name_parts(name: str) -> list[str]:
    return [part for part in _NAME_PART.findall(name) if part.lower() not in _NOT_NAMES]


def _terms(
    value: str, found: Found, chance_at: Callable[[int], float]
) -> Iterator[tuple[float, str]]:
    """Each with its chance: a doubtful word of a sure name, as `Justice` may be, stays doubtful."""
    if found.label in (PERSON, "PER"):
        for part in name_parts(value):
            yield 1.0 if found.is_by_rule else chance_at(found.start + value.index(part)), part
    elif sum(map(str.isalnum, value)) >= _SHORTEST and len(value) <= _LONGEST:
        yield found.chance, value.lstrip("@#").replace(SEPARATOR, " ")


def other_mentions(
    texts: Sequence[str],
    offsets: list[int],
    documents: Sequence[int],
    found: list[Found],
    chance_at: Callable[[int], float],
) -> Iterator[Found]:
    """Where a word may as well be a common one, as `will` for `Will`, the model has a say.

    Args:
        offsets: Where each text starts, when they lie one character apart.
        documents: The number of the document that each text is part of.
    """
    joined = SEPARATOR.join(texts)
    searched = joined.replace("_", " ").replace("%20", "   ")  # As in files' names.
    origins: dict[tuple[str, int], tuple[float, Found]] = {}
    for one in found:
        document = documents[bisect_right(offsets, one.start) - 1]
        for chance, term in _terms(searched[one.start : one.end], one, chance_at):
            if chance >= origins.get((term, document), (0, one))[0]:
                origins[term, document] = chance, one
    if not (terms := list(dict.fromkeys(term for term, _ in origins))):
        return
    mentions = (column.tolist() for column in TermIndex(terms).find(searched))
    for start, end, term, differences in zip(*mentions, strict=True):
        if not (known := origins.get((terms[term], documents[bisect_right(offsets, start) - 1]))):
            continue
        chance, origin = known
        if origin.start <= start < origin.end:
            continue
        word, around = joined[start:end], joined[max(start - 1, 0) : start] + joined[end : end + 1]
        may_be_common = word.isalpha() and word.islower() and not set(around) & set("_/@")
        is_plain = not (may_be_common and (differences & CAPITAL or len(word) < _SHORTEST))
        if (chance >= SURE and is_plain) or chance_at(start) >= _CONCEIVABLE:
            yield Found(start, end, origin.label, 0.0)
