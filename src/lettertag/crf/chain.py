"""Decoding and probabilities for one set of transition scores."""

from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.crf import kernels
from lettertag.crf.jit import compiled

_NO_PATH = np.empty(0, np.int32)


class Posterior(NamedTuple):
    log_partition: float
    """Summed over the sentences."""
    marginals: Array
    """The probability of each state at each word. Shape (n_words, n_states)."""
    steps: Array
    """Along the path that was given, each state's probability given the one before."""
    transition_counts: Array
    """The expected uses of each transition, if asked for."""


class Chain:
    """score(y) = A[edge, y_1] + Σ_t scores[t, y_t] + Σ_t A[y_{t-1}, y_t] + A[y_T, edge]

    Methods take float32 `scores` of shape (n_words, n_states) for sentences laid end to end, and
    int64 `bounds`: where each sentence starts, then where the last one ends.

    Args:
        transitions: A, with the edge as last row and column. Forbidden transitions are -inf.
        jit: False runs the loops as Python, which for a few words beats loading Numba.
        beam: Give up paths that fall this far behind the best. By default results are exact.
    """

    def __init__(self, transitions: Array, *, jit: bool = True, beam: float = np.inf) -> None:
        self._transitions = transitions.astype(np.float64)
        self._weights = np.exp(self._transitions.clip(max=700))
        legal = np.isfinite(transitions[:-1, :-1])
        # Unsigned, so that Numba leaves out its checks for negative indices and can vectorise.
        self._reach = np.stack(
            [legal.argmax(axis=1), len(legal) - legal[:, ::-1].argmax(axis=1)], axis=1
        ).astype(np.uint32)
        self._jit, self._beam = jit, beam

    def _check(self, scores: Array, bounds: Array) -> None:
        """The compiled loops check no index, and a model's graph decides this shape."""
        if scores.shape != (bounds[-1], len(self._reach)):
            raise ValueError(f"scores of shape {scores.shape} do not fit the words and states")

    def best_path(self, scores: Array, bounds: Array) -> Array:
        self._check(scores, bounds)
        path = np.empty(len(scores), np.int32)
        viterbi = compiled(kernels.viterbi) if self._jit else kernels.viterbi
        viterbi(scores, bounds, self._transitions, self._reach, self._beam, path)
        return path

    def posterior(
        self, scores: Array, bounds: Array, *, path: Array = _NO_PATH, count: bool = False
    ) -> Posterior:
        self._check(scores, bounds)
        marginals = np.empty_like(scores)
        steps = np.ones(len(path), np.float32)
        counts = np.zeros(self._weights.shape if count else (0, 0))
        run = compiled(kernels.forward_backward) if self._jit else kernels.forward_backward
        total = run(
            scores, bounds, self._weights, self._reach, self._beam, path, marginals, steps, counts
        )
        return Posterior(total, marginals, steps, counts * self._weights if count else counts)
