"""A list's entries as spans to swap into the training sentences.

The network soon knows its few training spans by heart, and then has no need of a list. Entries
that are new to it show what a match is worth, and what the spans that no list has may look like.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count, pairwise

import numpy as np

from lettertag.arrays import Array
from lettertag.runtime.rules.definition import TermList, entries_by_label
from lettertag.text.accents import composed
from lettertag.text.conventions import Conventions
from lettertag.text.tokenizer import Tokenizer
from lettertag.training.data.gaps import Gaps
from lettertag.training.data.target_table import TargetTable

Entries = Mapping[str, list[list[str]]]
"""For each label, the words of each entry."""
_MOST_WORDS, _MOST_ENTRIES = 12, 50_000


def split_entries(lists: Sequence[TermList], conventions: Conventions, seed: int) -> Entries:
    """Of long lists, a sample."""
    split, by_label = {}, entries_by_label(lists)
    for label, own in by_label.items():
        sample = random.Random(seed).sample(own, min(len(own), _MOST_ENTRIES // len(by_label)))
        layout, distinct, ids = Tokenizer(conventions).read(sample)
        words = list(map(composed(distinct).__getitem__, ids.tolist()))
        ranges = pairwise(layout.first_words)
        split[label] = [words[a:b] for a, b in ranges if 0 < b - a <= _MOST_WORDS]
    return split


def words_of(entries: Entries) -> Iterable[str]:
    return chain.from_iterable(chain.from_iterable(entries.values()))


def _case_of(words: Iterable[str]) -> tuple[bool, bool]:
    text = "".join(words)
    return text.islower(), text.isupper()


class ListedSpans:
    """Words are numbers among the `spellings`."""

    def __init__(self, entries: Entries, spellings: list[str], targets: TargetTable) -> None:
        self._spellings, self._targets = spellings, targets
        self.soundness: Mapping[str, float] = {}
        """For each label, the share of its list's entries that seem to be spans."""
        self._alike: defaultdict[object, list[list[int]]] = defaultdict(list)
        numbers = dict(zip(spellings if entries else (), count()))
        for label, own in entries.items():
            for words in own:
                self._alike[label, _case_of(words)].append([numbers[word] for word in words])

    def draw(self, label: str, old: Array, n_spans: int, rng: np.random.Generator) -> Array | None:
        """An example's rows for an entry to replace `old`, unless the draw falls on another span.

        The entry is in the same case, since a list is often all in capitals or in none.
        """
        if label not in self.soundness or rng.random() >= self.soundness[label]:
            return None
        alike = self._alike[label, _case_of(self._spellings[word] for word in old)]
        if (number := rng.integers(len(alike) + n_spans)) >= len(alike):
            return None
        words = alike[number]
        return np.array(
            [words, self._targets.column([(0, len(words), label)], len(words), Gaps())]
        ).T
