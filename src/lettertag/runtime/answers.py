"""From the CRF's states to tags and scored spans, for many sentences at once."""

from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.runtime.config import SUREST, ModelConfig
from lettertag.runtime.decoder import Decoded
from lettertag.text.schemes import OUTSIDE, parse_tag, spell_tag


class Answers(NamedTuple):
    """For sentences laid end to end."""

    tags: list[str]
    spans: list[tuple[int, int, str, float]]
    """The first word, one past the last, the label and the score. Empty without probabilities."""


class AnswerReader:
    """`schemes.decode` on arrays: an orphan `I-` opens a span here too."""

    def __init__(self, config: ModelConfig, min_score: float) -> None:
        self._has_spans, self._min_score = config.has_spans, min_score
        self._slope, self._intercept = config.calibration
        parsed = [parse_tag(state) or (OUTSIDE, "") for state in config.states]
        roles, self._labels = (np.array(column, object) for column in zip(*parsed, strict=True))
        numbers = np.unique(self._labels, return_inverse=True)[1]
        self._is_inside = roles != OUTSIDE
        self._leaves_open = np.where(np.isin(roles, ["B", "I"]), numbers, -1)
        self._continues = np.where(np.isin(roles, ["I", "E"]), numbers, -2)
        tags = config.states
        if config.has_spans:
            tags = [OUTSIDE if r == OUTSIDE else spell_tag(p, x) for p in "BI" for r, x in parsed]
        self._tags = np.array(tags, object)

    def read(self, decoded: Decoded, sentence_starts: list[int]) -> Answers:
        states = decoded.states
        if not self._has_spans:
            return Answers(self._tags[states].tolist(), [])
        goes_on = np.zeros(len(states) + 1, bool)
        goes_on[1:-1] = self._leaves_open[states[:-1]] == self._continues[states[1:]]
        goes_on[sentence_starts] = False
        is_inside, goes_on, is_followed = self._is_inside[states], goes_on[:-1], goes_on[1:]
        tags = self._tags[states + len(self._labels) * goes_on]
        firsts = (is_inside > goes_on).nonzero()[0]
        if decoded.steps is None or not len(firsts):
            return Answers(tags.tolist(), [])
        stops = (is_inside > is_followed).nonzero()[0] + 1
        factors = np.where(goes_on, decoded.steps, np.float64(1))
        factors[firsts] = decoded.probabilities[firsts]  # type: ignore[index]
        scores = self._calibrated(np.multiply.reduceat(factors, firsts))
        columns = firsts, stops, self._labels[states[firsts]], scores
        spans = list(zip(*(column.tolist() for column in columns), strict=True))
        if self._min_score:
            for first, stop, _, score in spans:
                if score < self._min_score:
                    tags[first:stop] = OUTSIDE
            spans = [span for span in spans if span[3] >= self._min_score]
        return Answers(tags.tolist(), spans)

    def _calibrated(self, probabilities: Array) -> Array:
        chance = np.minimum(np.maximum(probabilities, 1 - SUREST), SUREST)
        odds_against = (1 / chance - 1) ** self._slope * np.exp(-self._intercept)
        scores: Array = np.rint(1e5 / (1 + odds_against)) / 1e5
        return scores
