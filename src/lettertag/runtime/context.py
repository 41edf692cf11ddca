"""Document context: a word's labels elsewhere in its document vote on its label here."""

from collections.abc import Sequence

import numpy as np

from lettertag.arrays import Array
from lettertag.crf import compiled
from lettertag.runtime.config import ModelConfig
from lettertag.text.schemes import OUTSIDE, parse_tag


def _add_votes(marginals: Array, labels: Array, groups: Array, votes: Array) -> None:
    for t in range(len(groups)):
        if groups[t] >= 0:
            for state in range(len(labels)):
                votes[groups[t], labels[state]] += marginals[t, state]


def _apply_votes(
    scores: Array, marginals: Array, labels: Array, groups: Array, votes: Array, weights: Array
) -> None:
    others = np.empty(votes.shape[1])
    for t in range(len(groups)):
        if groups[t] >= 0:
            n_others = -1.0
            for label in range(len(others)):
                others[label] = votes[groups[t], label]
                n_others += others[label]
            for state in range(len(labels)):
                others[labels[state]] -= marginals[t, state]
            for state in range(len(labels)):
                # The added 1 trusts many mentions more than a single one.
                scores[t, state] += weights[state] * others[labels[state]] / (n_others + 1)


def group_mentions(distinct: Sequence[str], word_ids: Array, document_ids: Array) -> Array:
    """Number the words that recur within a document; others, and those of document -1, get -1.

    A headline's `JAPAN` goes with `Japan`, but `US` stays apart from `us`.
    """
    keys: dict[str, int] = {}
    folded = [keys.setdefault(w.title() if w.isupper() else w, len(keys)) for w in distinct]
    pairs = document_ids * len(keys) + np.array(folded)[word_ids]
    found, groups, sizes = np.unique(pairs, return_inverse=True, return_counts=True)
    recurs = (sizes > 1) & (found >= 0)
    numbers: Array = np.where(recurs, recurs.cumsum() - 1, -1)[groups]
    return numbers


class Vote:
    """Sums label probabilities for each recurring word, then adds them to the words' scores."""

    def __init__(self, config: ModelConfig, *, jit: bool) -> None:
        parsed = [(config.has_spans and parse_tag(tag)) or ("", tag) for tag in config.states]
        names = [None if role == OUTSIDE else label for role, label in parsed]
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        self._labels, self._n_labels = np.array([numbers[name] for name in names]), len(numbers)
        # Votes for O get no weight: that `of` is mostly outside says nothing of `Bank of Oslo`.
        self._weights = np.array([config.context_weight * (name is not None) for name in names])
        self._jit = jit

    def empty_tally(self, groups: Array) -> Array:
        return np.zeros((groups.max() + 1, self._n_labels))

    def add(self, tally: Array, groups: Array, marginals: Array) -> None:
        run = compiled(_add_votes) if self._jit else _add_votes
        run(marginals, self._labels, groups, tally)

    def apply(self, tally: Array, groups: Array, marginals: Array, scores: Array) -> None:
        run = compiled(_apply_votes) if self._jit else _apply_votes
        run(scores, marginals, self._labels, groups, tally, self._weights)
