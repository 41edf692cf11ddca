"""The CRF's recurrences, as loops that run the same in Python and under Numba.

Sentences lie end to end: sentence `s` is `scores[bounds[s]:bounds[s + 1]]`. With `n` states,
transition matrices are (n + 1, n + 1), and index `n` stands for the sentence's edge. Only the
states in `range(*reach[i])` can follow state `i`, so no other transition is visited. A path that
falls more than `beam` behind the best at some word is given up there.
"""

import math

import numpy as np

from lettertag.arrays import Array

# A state this far below the best is as good as impossible; the floor rules out underflow.
_LOWEST_SCORE = np.float32(-80)


def viterbi(
    scores: Array, bounds: Array, transitions: Array, reach: Array, beam: float, path: Array
) -> None:
    """Write each sentence's best sequence of states into `path`."""
    n = scores.shape[1]
    longest = 0
    for s in range(len(bounds) - 1):
        longest = max(longest, bounds[s + 1] - bounds[s])
    best, lead = np.empty((longest, n)), 0.0
    for s in range(len(bounds) - 1):
        first, length = bounds[s], bounds[s + 1] - bounds[s]
        for t in range(length):
            for j in range(n):
                best[t, j] = transitions[n, j] if t == 0 else -np.inf
            for i in range(n if t else 0):
                before = best[t - 1, i]
                if before >= lead - beam:
                    for j in range(reach[i, 0], reach[i, 1]):
                        best[t, j] = max(best[t, j], before + transitions[i, j])
            lead = -np.inf
            for j in range(n):
                best[t, j] += scores[first + t, j]
                if best[t, j] > lead:
                    lead = best[t, j]
        # Finding the one needed predecessor again is cheaper than storing them all.
        following = n
        for t in range(length - 1, -1, -1):
            top, top_state = -np.inf, 0
            for i in range(n):
                total = best[t, i] + transitions[i, following]
                if total > top:
                    top, top_state = total, i
            following = top_state
            path[first + t] = top_state


def forward_backward(
    scores: Array,
    bounds: Array,
    weights: Array,
    reach: Array,
    beam: float,
    path: Array,
    marginals: Array,
    steps: Array,
    counts: Array,
) -> float:
    """Return the summed log partition function, and fill in the last three arrays.

    Works on probabilities, rescaled at each word, so that the inner loops only multiply and add.

    Args:
        weights: The exponentials of the transition scores.
        marginals: P(y_t = j). Shape (n_words, n).
        steps: P(y_t = path_t | y_{t-1} = path_{t-1}). Skipped if `path` is empty.
        counts: Expected uses of each transition, divided by its weight. Skipped if empty.
    """
    n = scores.shape[1]
    longest = 0
    for s in range(len(bounds) - 1):
        longest = max(longest, bounds[s + 1] - bounds[s])
    alpha, emitted = np.empty((longest, n)), np.empty((longest, n))
    beta, ahead = np.empty(n), np.empty(n)
    log_partition, least = 0.0, math.exp(-beam)
    for s in range(len(bounds) - 1):
        first, length = bounds[s], bounds[s + 1] - bounds[s]
        if length == 0:
            continue
        for t in range(length):
            top = scores[first + t, 0]
            for j in range(n):
                top = max(top, scores[first + t, j])
            for j in range(n):
                alpha[t, j] = weights[n, j] if t == 0 else 0.0
            for i in range(n if t else 0):
                before = alpha[t - 1, i]
                if before < least and not (len(path) and path[first + t - 1] == i):
                    alpha[t - 1, i] = 0.0
                    continue
                for j in range(reach[i, 0], reach[i, 1]):
                    alpha[t, j] += before * weights[i, j]
            for j in range(n):
                gap = max(scores[first + t, j] - top, _LOWEST_SCORE)
                emitted[t, j] = np.float32(math.exp(gap)) if alpha[t, j] else 0.0
            total = 0.0
            for j in range(n):
                total += alpha[t, j] * emitted[t, j]
            scale = 1 / total
            for j in range(n):
                emitted[t, j] *= scale
                alpha[t, j] *= emitted[t, j]
            log_partition += float(top) + math.log(total)

        total = 0.0
        for i in range(n):
            total += alpha[length - 1, i] * weights[i, n]
        log_partition += math.log(total)
        for i in range(n):
            beta[i] = weights[i, n] / total
            if len(counts):
                counts[i, n] += alpha[length - 1, i] / total
        for t in range(length - 1, -1, -1):
            for j in range(n):
                marginals[first + t, j] = alpha[t, j] * beta[j]
                ahead[j] = emitted[t, j] * beta[j]
            if t == 0:
                break
            for i in range(n):
                total = 0.0
                if alpha[t - 1, i]:
                    for j in range(reach[i, 0], reach[i, 1]):
                        total += weights[i, j] * ahead[j]
                beta[i] = total
            for i in range(n if len(counts) else 0):
                before = alpha[t - 1, i]
                for j in range(reach[i, 0], reach[i, 1]):
                    counts[i, j] += before * ahead[j]
            if len(path):
                i, j = path[first + t - 1], path[first + t]
                steps[first + t] = weights[i, j] * ahead[j] / beta[i]
        for j in range(n if len(counts) else 0):
            counts[n, j] += ahead[j]
    return log_partition
