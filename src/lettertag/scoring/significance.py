"""Whether one recipe is better than another, allowing for both the seeds and the test data."""

from collections.abc import Sequence

import numpy as np

from lettertag.scoring.scores import N_RESAMPLES, Scores, fbeta_of_rows

TEST_NAME = "paired Multi-Bootstrap (Sellam et al., 2022)"


def p_value(first: Sequence[Scores], second: Sequence[Scores]) -> float:
    """Two-sided, for the difference between two recipes' mean scores on the same data.

    Each resample draws the test documents once for both recipes, and each recipe's runs apart,
    since equal seeds do not make two networks alike.
    """
    rng = np.random.default_rng(0)
    counts = np.stack([scores.unit_counts for scores in (*first, *second)], axis=1).astype(float)
    n_units, beta = len(counts), first[0].metric.beta
    differences = np.empty(N_RESAMPLES)
    for draw in range(N_RESAMPLES):
        weights = np.bincount(rng.integers(n_units, size=n_units), minlength=n_units)
        runs = fbeta_of_rows(np.tensordot(weights, counts, 1), beta)
        ours, theirs = (rng.choice(side, len(side)) for side in np.split(runs, [len(first)]))
        differences[draw] = ours.mean() - theirs.mean()
    rarer = min((differences <= 0).sum(), (differences >= 0).sum())
    return min(2 * (int(rarer) + 1) / (N_RESAMPLES + 1), 1.0)
