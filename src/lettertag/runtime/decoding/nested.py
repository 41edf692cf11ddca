"""The inner layers of a nested model: the spans that lie within the outermost ones.

Each layer scores the same states, under the same transitions. It is trained to tag a sentence as
the layer above does, but with each span that holds others replaced by those. So every span is an
example for every layer. It is decoded only within the spans of the layer above, with O around them.
"""

import math
from bisect import bisect_right
from operator import attrgetter

import numpy as np
from msgspec.structs import replace

from lettertag.arrays import Array
from lettertag.crf import Chain, Decoded
from lettertag.runtime.config import ModelConfig, Nesting
from lettertag.runtime.decoding.spans import Found, Labelled, SpanReader
from lettertag.text.annotation import TextSpans
from lettertag.text.spans import Span, by_depth, in_reading_order

_LEAST_PROBABILITY = 0.4
"""A span adds to F1 only if its chance is above half of F1, and the CRF is somewhat too sure."""


class InnerDecoder:
    def __init__(self, states: list[str], nesting: Nesting, transitions: Array) -> None:
        enclosed, n_states = transitions.copy(), len(states)
        enclosed[-1, :-1], enclosed[:-1, -1] = transitions[0, :-1], transitions[:-1, 0]
        self._chain = Chain(enclosed)
        self._columns = [
            slice(depth * n_states, (depth + 1) * n_states) for depth in range(1, nesting.n_layers)
        ]
        self._opens = np.array([state[0] in "BS" for state in states])
        # A span of one word can hold only one with the same ends.
        holders = {label for label, _ in nesting.same_ends}
        self._may_hold = np.array(
            [s[0] in "BIE" or (s[0] == "S" and s[2:] in holders) for s in states]
        )

    def decode(self, scores: Array, outer: Decoded) -> list[Decoded]:
        """Each inner layer's own spans, without those that only repeat the layer above."""
        above, layers = outer.states, []
        for columns in self._columns:
            layer = Decoded(np.zeros_like(above), np.empty_like(outer.probabilities))
            if len(words := np.flatnonzero(self._may_hold.take(above))):
                held = above[words]
                bounds = np.append(np.flatnonzero(self._opens[held]), len(words))
                own = scores[words, columns]
                states, probabilities = self._chain.best_path(own, bounds, with_probabilities=True)
                is_new = np.logical_or.reduceat(states != held, bounds[:-1])
                layer.states[words] = states * is_new.repeat(bounds[1:] - bounds[:-1])
                layer.probabilities[:, words] = probabilities
            layers.append(layer)
            above = layer.states
        return layers


class NestedReader:
    """`min_score` judges each span alone, so one whose holder is left out becomes outermost."""

    def __init__(self, config: ModelConfig, nesting: Nesting, min_score: float) -> None:
        slope, intercept = nesting.calibration
        odds_against = math.exp(slope * math.log(1 / _LEAST_PROBABILITY - 1) - intercept)
        inner = replace(config, calibration=nesting.calibration)
        self._outer, self._inner = SpanReader(config, 0), SpanReader(inner, 1 / (1 + odds_against))
        self._n_layers, self._same_ends = nesting.n_layers, set(nesting.same_ends)
        self._min_score = min_score

    def read(self, layers: list[Decoded], bounds: Array) -> Labelled:
        """The spans of all the layers, in reading order."""
        tags, spans = self._outer.read(layers[0], bounds)
        inner = [
            span
            for layer in layers[1:]
            if layer.states.any()
            for span in self._inner.read(layer, bounds).spans
        ]
        if inner:
            spans = sorted(spans + self._held(spans, inner), key=lambda s: (s[0], -s[1]))
        if self._min_score:
            spans = [span for span in spans if span[3] >= self._min_score]
        return Labelled(tags, spans)

    def _held(self, outer: list[Found], inner: list[Found]) -> list[Found]:
        """Those that fit in their holders. Where windows of a long sentence meet, one may not."""
        kept: list[Found] = []
        holders: list[Found] = []
        for span in sorted(inner, key=lambda s: (s[0], -s[1])):
            while holders and holders[-1][1] < span[0]:
                holders.pop()
            if not holders:
                before = bisect_right(outer, span[0], key=lambda s: s[0])
                holders = outer[before - 1 : before]
            if not holders or span[1] > (holder := holders[-1])[1]:
                continue
            if span[:2] != holder[:2] or (holder[2], span[2]) in self._same_ends:
                kept.append(span)
                holders.append(span)
        return kept

    def annotation(self, spans: list[Span], matches: list[Span] | None) -> TextSpans:
        """A rule's match wins over the spans that cross it or have its ends. Others stay."""
        if matches:
            spans = in_reading_order([s for s in spans if _fits(s, matches)] + matches)
        outer, nested = by_depth(spans)
        return TextSpans(outer, nested, author="model", is_prediction=True, n_layers=self._n_layers)


def _fits(span: Span, matches: list[Span]) -> bool:
    """Only the matches at its two ends can be in its way."""
    for offset in (span.start, span.end - 1):
        before = bisect_right(matches, offset, key=attrgetter("start"))
        if before and offset < (match := matches[before - 1]).end:
            holds = span.start <= match.start and match.end <= span.end
            if holds == (match.start <= span.start and span.end <= match.end):
                return False
    return True
