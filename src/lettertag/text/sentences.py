"""Deciding where sentences end."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from lettertag.text.conventions import TITLES, Conventions

_FIRM_STOPS = "。！？।॥؟۔።"
STOPS = ".!?…" + _FIRM_STOPS
_CLOSERS = "\"'”’»)]}」』）" + STOPS
USUAL_ABBREVIATIONS = Conventions().abbreviations
OPENING_WORDS = frozenset(
    """The This That These Those There He She It They We You His Her Its Their In At On But
    And However If When What After As""".split()
)
# German writes an ordinal with a stop, and these words with a capital: `am 3. Oktober`.
_AFTER_ORDINALS = frozenset(
    """Januar Jänner Februar März April Mai Juni Juli August September Oktober November Dezember
    Jahrhundert Jahrhunderts Jh. Geburtstag Jahrestag Lebensjahr Platz Minute Spieltag Liga
    Bundesliga FC Weltkrieg Weltkriegs Mal Auflage Klasse Etappe Runde Stock""".split()
)
_VOWELS = frozenset("aeiouy")
LINE_ENDS = "\n\r\f\u2028\u2029"
# A thread that has lost its line ends: `It works. Thanks, Ada Bram, Please try it.` A capital after
# a comma shows that a greeting ended there, and one with no `Dear` is nearly always a single name.
_SIGNED_BEFORE_A_GREETING = re.compile(
    r"""(?:(?:Thanks|Thank\ you|(?:Best|Kind)(?:\ [Rr]egards)?|Regards|Sincerely|Cheers),\ )?
    (?:(?!(?:Dear|H[ie]y?|Hello|Mr|Mrs|Ms|Dr|To|Attn)\b)[A-Z](?:[a-z]+|\.)\ ){1,4}
    (?=[A-Z][a-z]+(?:,|\ -+)\ (?:Thanks?|Please|Sorry|Hope|Attached|Here|This|There|It|We|You|Just
      |Let|As|Per|If|Can|Could|Would|Do|Did|Are|Is|How|What)(?:\ [a-z]|[.,!]))""",
    re.VERBOSE,
)


def has_lines(text: str) -> bool:
    """Whether it has any of `LINE_ENDS`. Spelt out, this is much quicker than a search."""
    return "\n" in text or "\r" in text or "\f" in text or "\u2028" in text or "\u2029" in text


def sentence_ends(
    text: str, starts: Sequence[int], ends: Sequence[int], stops: list[int], paragraphs: list[int]
) -> Iterator[int]:
    """One past the last word of each sentence that ends within its paragraph.

    Args:
        starts, ends: Each word's offsets.
        stops: The words that end in one of `STOPS`.
        paragraphs: The first word of each, then the number of words.
    """
    end = paragraph = 0
    for stop in stops:
        if stop < end:
            continue
        while paragraphs[paragraph] <= stop:
            paragraph += 1
        end = stop + 1
        while end < paragraphs[paragraph]:
            spaced, following = starts[end] > ends[end - 1], text[starts[end] : ends[end]]
            if not spaced and following[0] in _CLOSERS and following[-1] in _CLOSERS:
                end += 1
                continue
            start = starts[stop]
            before = text[starts[stop - 1] : start] if stop and ends[stop - 1] == start else ""
            if _ends_sentence(before, text[start : ends[stop]], following, spaced, end > stop + 1):
                yield end
                last = ends[paragraphs[paragraph] - 1]
                if signed := _SIGNED_BEFORE_A_GREETING.match(text, starts[end], last):
                    yield bisect_left(starts, signed.end())
            break


def _ends_sentence(before: str, stop: str, following: str, spaced: bool, closed: bool) -> bool:
    if stop[-1] in _FIRM_STOPS:
        return True
    first = following[0]
    if first in ",;:" or not (spaced or (first.isupper() and len(before) > 3)):
        return False
    if stop == "." and (f"{before}." in USUAL_ABBREVIATIONS or len(before) == 1):
        stop = f"{before}." if before.isalpha() else stop  # A corpus may split these stops off.
    if stop[0] not in STOPS:
        return stop not in TITLES and following in OPENING_WORDS
    if stop.endswith(("..", "…")) or closed:
        return not first.islower()
    if following in _AFTER_ORDINALS and stop == "." and before.isdigit() and len(before) < 4:
        return False
    if first.islower():  # Either informal writing, or an unknown abbreviation or `Yahoo!`.
        is_word = len(before) > 3 or not _VOWELS.isdisjoint(before)
        return not before or (before.islower() and (is_word or stop != "."))
    return not (first.isdigit() and stop == "." and before.isalpha() and len(before) <= 3)
