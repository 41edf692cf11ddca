"""From the CRF's states to tags and scored spans, for many sentences at once."""

import math
from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.compiled import kernel
from lettertag.crf import Decoded
from lettertag.runtime.config import SUREST, ModelConfig
from lettertag.text.schemes import OUTSIDE, parse_tag, spell_tag

_SCORE_STEPS = 100_000
_LABEL, _LEAVES_OPEN, _CONTINUES = range(3)
"""The rows of a table of states. O has the label -1."""
Found = tuple[int, int, str, float]
"""A span's first word, its last, its label and its score."""


class Labelled(NamedTuple):
    """For sentences laid end to end."""

    tags: Array
    """Each word's, as its place in `SpanReader.tags`."""
    spans: list[Found]


@kernel
def _read(
    states: Array, probabilities: Array, bounds: Array, roles: Array, settings: Array, found: Array
) -> int:
    """`schemes.decode` on arrays: an orphan `I-` opens a span here too.

    `found` gets each word's tag, and then four numbers for each span. Returns how much is filled.
    """
    slope, intercept, min_score = settings[0], settings[1], settings[2]
    word, at = 0, len(states)
    for sentence in range(1, len(bounds)):
        while word < bounds[sentence]:
            first, label = word, roles[_LABEL, states[word]]
            word += 1
            while (
                word < bounds[sentence]
                and roles[_LEAVES_OPEN, states[word - 1]]
                and roles[_CONTINUES, states[word]]
                and roles[_LABEL, states[word]] == label
            ):
                word += 1
            if label >= 0 and probabilities.size:
                chance: float = np.float64(probabilities[0, first])
                for later in range(first + 1, word):
                    chance *= probabilities[1, later]
                chance = min(max(chance, 1 - SUREST), SUREST)
                odds_against = math.exp(slope * math.log(1 / chance - 1) - intercept)
                score = np.rint(_SCORE_STEPS / (1 + odds_against))
                if score / _SCORE_STEPS < min_score:
                    continue
                found[at], found[at + 1], found[at + 2], found[at + 3] = (
                    first,
                    word - 1,
                    label,
                    score,
                )
                at += 4
            for inside in range(first, word if label >= 0 else first):
                found[inside] = 2 * label + (1 if inside == first else 2)
    return at


class SpanReader:
    def __init__(self, config: ModelConfig, min_score: float) -> None:
        parsed = [parse_tag(state) or (OUTSIDE, "") for state in config.states]
        self.labels = sorted({label for role, label in parsed if role != OUTSIDE})
        numbers = {label: number for number, label in enumerate(self.labels)}
        roles = [(-1 if r == OUTSIDE else numbers[x], r in "BI", r in "IE") for r, x in parsed]
        self._roles = np.array(roles, np.int32).T.copy()
        self._settings = np.array([*config.calibration, min_score], np.float64)
        self._has_spans = config.has_spans
        in_bio = [OUTSIDE, *(spell_tag(role, label) for label in self.labels for role in "BI")]
        self.tags = np.array(in_bio if config.has_spans else config.states, object)

    def read(self, decoded: Decoded, bounds: Array) -> Labelled:
        """Without probabilities, it finds the tags alone."""
        if not self._has_spans:
            return Labelled(decoded.states, [])
        n_words, labels = len(decoded.states), self.labels
        found = np.zeros(5 * n_words, np.int32)
        numbers = iter(
            found.data[n_words : _read(*decoded, bounds, self._roles, self._settings, found)]
        )
        spans = zip(numbers, numbers, numbers, numbers, strict=True)
        return Labelled(
            found[:n_words],
            [(a, b, labels[n], s / _SCORE_STEPS) for a, b, n, s in spans],
        )
