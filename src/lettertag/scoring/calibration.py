"""Whether spans with a score of 0.8 are right eight times in ten, and making them so."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lettertag.scoring.matching import judged, nested_among
from lettertag.scoring.scores import Scores

_N_BINS = 10
_PRIOR = 2.0  # Keeps a few dev spans from moving the scores far.


def _outcomes(scores: Scores, nested: bool | None = None) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each predicted span's score, and whether it is right. `nested` takes only one sort."""
    rows = []
    for matched, (_, predicted) in zip(scores.matches, scores.pairs, strict=True):
        wrong = set(matched.wrong)
        score_of = {(s.start, s.end, s.label): s.score for s in predicted.all_spans}
        inner = nested_among(score_of)
        rows += [
            (score_of[item], item not in wrong)
            for item in judged(matched.gold, list(score_of))
            if score_of[item] is not None and nested in (None, item in inner)
        ]
    given, right = np.array(rows, float).reshape(-1, 2).T
    return given, right


def calibration_error(scores: Scores) -> float | None:
    """The mean gap between score and precision, over ten equal bins. None without scores."""
    given, right = _outcomes(scores)
    if not len(given):
        return None
    bins = (given * _N_BINS).astype(int).clip(0, _N_BINS - 1)
    return float(np.abs(np.bincount(bins, given - right)).sum() / len(given))


def fit_calibration(scores: Scores, surest: float, *, nested: bool = False) -> tuple[float, float]:
    """Platt scaling: the slope and intercept of a logistic regression on the log-odds.

    It is fitted to the outermost spans, or else to the nested ones.
    """
    given, right = _outcomes(scores, nested)
    given = given.clip(1 - surest, surest)
    features = np.stack([np.log(given / (1 - given)), np.ones_like(given)], axis=1)
    unchanged, fit = np.array([1.0, 0.0]), np.zeros(2)
    for _ in range(25):  # Newton's method, from where the curvature is greatest.
        chance = 1 / (1 + np.exp(-features @ fit))
        gradient = features.T @ (chance - right) + _PRIOR * (fit - unchanged)
        curvature = features.T * (chance * (1 - chance)) @ features + _PRIOR * np.eye(2)
        fit -= np.linalg.solve(curvature, gradient)
    return max(float(fit[0]), 0.05), float(fit[1])
