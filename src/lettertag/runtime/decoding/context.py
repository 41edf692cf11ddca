"""Document context: a word's labels elsewhere in its document vote on its label here."""

import numpy as np

from lettertag.arrays import Array
from lettertag.compiled import kernel
from lettertag.runtime.config import ModelConfig
from lettertag.text.schemes import OUTSIDE, parse_tag


@kernel
def _number_recurring(keys: Array, documents: Array, last_seen: Array, groups: Array) -> None:
    n_groups = 0
    for document in range(len(documents)):
        for t in range(documents[document, 0], documents[document, 1]):
            earlier, last_seen[keys[t]] = last_seen[keys[t]], t
            if earlier >= documents[document, 0]:
                if groups[earlier] < 0:
                    groups[earlier] = n_groups
                    n_groups += 1
                groups[t] = groups[earlier]


@kernel
def _add_votes(marginals: Array, labels: Array, groups: Array, votes: Array) -> None:
    for t in range(len(groups)):
        if groups[t] >= 0:
            for state in range(len(labels)):
                votes[groups[t], labels[state]] += marginals[t, state]


@kernel
def _apply_votes(
    scores: Array, marginals: Array, labels: Array, groups: Array, votes: Array, weights: Array
) -> None:
    others = votes[-1]  # A spare row.
    for t in range(len(groups)):
        if groups[t] >= 0:
            n_mentions = 0.0
            for label in range(len(others)):
                others[label] = votes[groups[t], label]
                n_mentions += others[label]
            for state in range(len(labels)):
                others[labels[state]] -= marginals[t, state]
            for state in range(len(labels)):
                # Counting this mention too trusts many others more than a single one.
                scores[t, state] += weights[state] * others[labels[state]] / n_mentions


def group_mentions(distinct: list[str], word_ids: Array, bounds: Array, documents: Array) -> Array:
    """Number the words that recur within a document of several sentences. Others get -1.

    A headline's `JAPAN` goes with `Japan`, but `US` stays apart from `us`.

    Args:
        bounds, documents: The first word of each sentence and document, then the number of words.
    """
    keys: dict[str, int] = {}
    folded = [keys.setdefault(w.title() if w.isupper() else w, len(keys)) for w in distinct]
    has_several = bounds.searchsorted(documents[1:]) > bounds.searchsorted(documents[:-1], "right")
    groups, seen = np.full(len(word_ids), -1, np.int32), np.full(len(keys), -1, np.int32)
    ranges = np.stack([documents[:-1], documents[1:]], axis=1)[has_several]
    _number_recurring(np.array(folded, np.int32)[word_ids], ranges, seen, groups)
    return groups


class Vote:
    """Sums label probabilities for each recurring word, then adds them to the words' scores."""

    def __init__(self, config: ModelConfig) -> None:
        parsed = [(config.has_spans and parse_tag(tag)) or ("", tag) for tag in config.states]
        names = [None if role == OUTSIDE else label for role, label in parsed]
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        self._labels, self._n_labels = np.array([numbers[name] for name in names]), len(numbers)
        # Votes for O get no weight: that `of` is mostly outside says nothing of `Bank of Oslo`.
        self._weights = np.array([config.context_weight * (name is not None) for name in names])

    def empty_tally(self, n_groups: int) -> Array:
        return np.zeros((n_groups + 1, self._n_labels))

    def add(self, tally: Array, groups: Array, marginals: Array) -> None:
        _add_votes(marginals, self._labels, groups, tally)

    def apply(self, tally: Array, groups: Array, marginals: Array, scores: Array) -> None:
        _apply_votes(scores, marginals, self._labels, groups, tally, self._weights)
