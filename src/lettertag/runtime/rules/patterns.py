"""Users' regular expressions, which get only so much time."""

import time
from collections import deque
from collections.abc import Callable, Iterable

import regex

from lettertag.errors import LettertagError
from lettertag.text.spans import Stretch

MOST_SLOW_TEXTS = 10
"""A pattern that is too slow on more texts than this is at fault, and not those texts."""
_SECONDS, _SECONDS_A_CHAR = 1.0, 2e-6
_PROBES = ("", "Ab 12, c-D.\n")  # The second shows up patterns such as \b, which need neighbours.


class SlowPatternError(LettertagError):
    """The text got no answer, since one with a match missing would look whole."""


def compile_pattern(label: str, source: str) -> regex.Pattern[str]:
    named = f"The pattern for {label}, {source},"
    try:
        compiled = regex.compile(source)
        matches = [m[0] for probe in _PROBES for m in compiled.finditer(probe, timeout=_SECONDS)]
    except (regex.error, ValueError, KeyError, RecursionError, MemoryError, TimeoutError) as error:
        raise LettertagError(f"{named} is not valid: {error}. Mend it.") from error
    if "" in matches:
        raise LettertagError(f"{named} matches the empty string. Write + for *, or drop a ?.")
    return compiled


class Pattern:
    def __init__(self, label: str, source: str) -> None:
        self._label, self._compiled = label, compile_pattern(label, source)
        self._too_slow: deque[int] = deque(maxlen=2 * MOST_SLOW_TEXTS)
        """Texts' hashes, so that seeking the culprit in a batch does not cost the time again."""

    def find(self, text: str) -> list[Stretch]:
        """Its matches, with no white space at their ends."""
        allowed = timeout = _SECONDS + _SECONDS_A_CHAR * len(text)
        started = time.thread_time()
        while not (self._too_slow and hash(text) in self._too_slow):
            try:
                matches = self._compiled.finditer(text, timeout=timeout)
                return [_stripped(match) for match in matches if match[0].strip()]
            except (TimeoutError, MemoryError) as error:
                # The package's clock counts all threads, so others may have used the time up.
                if isinstance(error, MemoryError) or time.thread_time() - started > allowed / 2:
                    self._too_slow.append(hash(text))
                timeout *= 2
        raise SlowPatternError(
            f"The pattern for {self._label}, {self._compiled.pattern}, is too slow on a text of "
            f"{len(text):,} characters. Avoid repeats within repeats, as in (a+)+."
        )


def _stripped(match: regex.Match[str]) -> Stretch:
    start = match.end() - len(match[0].lstrip())
    return start, start + len(match[0].strip())


def sparing_slow[T, R](
    tag: Callable[[list[T]], Iterable[R]], items: list[T]
) -> list[R | SlowPatternError]:
    """Each item's result, or the error of a pattern that is too slow on it."""
    n_slow = 0

    def in_halves(some: list[T]) -> list[R | SlowPatternError]:
        nonlocal n_slow
        try:
            return list(tag(some))
        except SlowPatternError as error:
            if len(some) > 1:
                return in_halves(some[: len(some) // 2]) + in_halves(some[len(some) // 2 :])
            if (n_slow := n_slow + 1) > MOST_SLOW_TEXTS:
                raise
            return [error]

    return in_halves(items)
