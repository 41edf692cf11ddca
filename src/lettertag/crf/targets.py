"""What training aims at where a word's state is not simply known."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.crf.chain import Chain, Posterior

Run = tuple[int, tuple[int, ...]]
"""A word's number, and the states of it and of the words that follow."""
_MOST_CASES = 64


class Targets(NamedTuple):
    """For sentences laid end to end."""

    scores: Array
    """The log weight of each state at each word, -inf where it is ruled out."""
    is_taught: Array
    """The words whose scores are a teacher's log-probabilities. A sentence with any is to imitate
    the teacher's distribution. Any other may take whichever path its weights allow."""
    rejected: Sequence[Run] = ()
    """No path may hold one of these."""


def _without(weights: Array, first: int, states: tuple[int, ...]) -> Iterator[Array]:
    """The paths that lack a run, in disjoint cases: by the word at which they first leave it."""
    if np.isinf(weights[range(first, first + len(states)), states]).any():
        yield weights
        return
    weights = weights.copy()
    for word, state in enumerate(states, first):
        leaving = weights.copy()
        leaving[word, state] = -np.inf
        if np.isfinite(leaving[word]).any():
            yield leaving
        weights[word, np.arange(weights.shape[1]) != state] = -np.inf


def _avoiding(chain: Chain, scores: Array, rejected: list[Run]) -> Posterior:
    """For one sentence. Cases multiply, so runs beyond what `_MOST_CASES` allows are let pass."""
    cases = [scores]
    for run in rejected:
        divided = [part for case in cases for part in _without(case, *run)]
        cases = divided if 0 < len(divided) <= _MOST_CASES else cases
    parts = [chain.posterior(case, np.array([0, len(case)]), count=True) for case in cases]
    logs, marginals, counts = map(np.array, zip(*parts, strict=True))
    shares = np.exp(logs - (total := np.logaddexp.reduce(logs)))
    return Posterior(total, np.tensordot(shares, marginals, 1), np.tensordot(shares, counts, 1))


def aim(chain: Chain, moves: Array, scores: Array, targets: Targets, bounds: Array) -> Posterior:
    """The term that the loss takes from the log partition function, and its two gradients.

    For a taught sentence it is Σ_y q(y) score(y), where q is the teacher's distribution over the
    legal paths. For any other it is log Σ_y w(y) exp score(y), where w is the product of weights.
    """
    lengths, legal = np.diff(bounds), np.isfinite(moves)
    sentence_of = np.repeat(np.arange(len(lengths)), lengths)
    is_taught = np.bincount(sentence_of, targets.is_taught, len(lengths)) > 0
    rejected: dict[int, list[Run]] = {}
    for first, states in targets.rejected:
        if not is_taught[sentence := sentence_of[first]]:
            rejected.setdefault(sentence, []).append((first - bounds[sentence], states))
    is_plain = ~is_taught
    is_plain[list(rejected)] = False
    total, marginals, counts = 0.0, np.empty(scores.shape, np.float32), np.zeros(moves.shape)

    def add(words: Array | slice, part: Posterior) -> None:
        nonlocal total, counts
        total, counts = total + part.log_partition, counts + part.transition_counts
        marginals[words] = part.marginals

    def search(using: Chain, given: Array, chosen: Array) -> tuple[Array, Posterior]:
        words, own_bounds = chosen[sentence_of], np.append(0, np.cumsum(lengths[chosen]))
        return words, using.posterior(given[words], own_bounds, count=True)

    weighted = scores + targets.scores
    if is_plain.any():
        add(*search(chain, weighted, is_plain))
    for sentence, runs in rejected.items():
        own = slice(bounds[sentence], bounds[sentence + 1])
        add(own, _avoiding(chain, weighted[own], runs))
    if is_taught.any():
        words, q = search(Chain(np.where(legal, 0, -np.inf)), targets.scores, is_taught)
        expected = (q.marginals * scores[words]).sum(dtype=float)
        add(words, q._replace(log_partition=expected + q.transition_counts[legal] @ moves[legal]))
    return Posterior(total, marginals, counts)
