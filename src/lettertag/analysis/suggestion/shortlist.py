"""The most useful of any number of texts, in memory that depends only on how many are wanted.

A text's gain is the doubt of its words, over the cost of labelling it. A word counts for less each
time a chosen text has it, which makes the greedy choice a varied one. The first time, it counts
for more if it is doubtful all over the pool, or the choice would be one of oddities.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lettertag.text.document import Document

_REPEAT = 0.3
"""What is left of a word's worth once a text with it is chosen."""
_SPARE, _FEWEST_KEPT = 4, 500
Worth = Callable[[str], float]


def _as_any_other(_: str) -> float:
    return 1.0


class Candidate(NamedTuple):
    document: Document
    gains: dict[str, float]
    """What each doubtful word adds, while no chosen text has it."""


class Shortlist:
    def __init__(self, n_wanted: int) -> None:
        self._n_kept = max(_SPARE * n_wanted, _FEWEST_KEPT)
        self._candidates: dict[bytes, Candidate] = {}
        self.bar = -1.0
        """A text that gains no more than this by itself would not be kept."""

    def add(self, key: bytes, candidate: Callable[[], Candidate]) -> None:
        """Of texts with the same key, the first stands."""
        if key not in self._candidates:
            self._candidates[key] = candidate()
        if len(self._candidates) == 2 * self._n_kept:
            # Cut by the same choice, or many near copies of one text would push all others out.
            kept = self._choose(self._n_kept)
            self._candidates = {key: self._candidates[key] for key, _ in kept}
            self.bar = kept[-1][1]

    def best(self, n: int, first_worth: Worth = _as_any_other) -> list[Document]:
        return [self._candidates[key].document for key, _ in self._choose(n, first_worth)]

    def _choose(self, n: int, first_worth: Worth = _as_any_other) -> list[tuple[bytes, float]]:
        """In the order of choice, each with what it adds to those before it."""
        keys, candidates = list(self._candidates), list(self._candidates.values())
        holders: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for number, (_, gains) in enumerate(candidates):
            for word, gain in gains.items():
                holders[word][number] = gain
        shares = {w: (np.array([*own]), np.array([*own.values()])) for w, own in holders.items()}
        worths = {word: first_worth(word) for word in holders}
        totals = np.array([sum(g * worths[w] for w, g in gains.items()) for _, gains in candidates])
        chosen = []
        for _ in range(min(n, len(keys))):
            best = int(totals.argmax())
            chosen.append((keys[best], max(totals.item(best), 0)))
            totals[best] = -np.inf
            for word in candidates[best].gains:
                numbers, share = shares[word]
                totals[numbers] -= (worths.pop(word, 1) - _REPEAT) * share
                share *= _REPEAT
        return chosen
