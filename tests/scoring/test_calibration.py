import numpy as np
import pytest
from msgspec.structs import replace

import lettertag
from lettertag import Document
from lettertag.scoring.calibration import calibration_error, fit_calibration


def scored(given, right):
    words = [["w"]] * len(given)
    gold = Document.from_words(words, [["B-X" if is_right else "O"] for is_right in right])
    predicted = Document.from_words(words, [["B-X"]] * len(given))
    predicted.spans = [
        replace(span, score=float(p)) for span, p in zip(predicted.spans, given, strict=True)
    ]
    return lettertag.evaluate([gold], [predicted], quiet=True)


def test_the_error_worked_by_hand():
    # One bin has a mean score of 0.95 and precision 0.5; the other has 0.3 and 1.
    scores = scored([1.0, 0.9, 0.3], [True, False, True])
    assert calibration_error(scores) == pytest.approx(2 / 3 * 0.45 + 1 / 3 * 0.7)
    assert calibration_error(lettertag.evaluate([(["a"], ["DT"])], [(["a"], ["DT"])])) is None


def test_the_fit_finds_how_the_scores_were_bent():
    rng = np.random.default_rng(0)
    odds = rng.normal(2, 3, 8000)
    right = rng.random(8000) < 1 / (1 + np.exp(-(0.5 * odds - 0.4)))
    fit = fit_calibration(scored(1 / (1 + np.exp(-odds)), right), 1 - 1e-5)
    assert fit == pytest.approx((0.5, -0.4), abs=0.06)
