"""The words that a model cannot rule out, whatever its best path says."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.redaction.passages import passage_bounds
from lettertag.runtime.decoding.decoder import Sentences
from lettertag.runtime.tagger import Tagger
from lettertag.text.accents import composed
from lettertag.text.schemes import OUTSIDE, parse_tag
from lettertag.text.sentences import has_lines
from lettertag.text.tokenizer import Layout

SURE = 0.5
_CODES = ("ID", "USERNAME", "PHONE")
_REST_OF_CODE = re.compile(r"(?:[-/.]?\w){0,60}")


class Found(NamedTuple):
    """A stretch of `Layout.text`."""

    start: int
    end: int
    label: str
    chance: float
    is_by_rule: bool = False


class Suspicion(NamedTuple):
    found: list[Found]
    word_starts: Sequence[int]
    chances: Sequence[float]
    """Each word's probability of being in a span that is to be hidden."""


class Suspects:
    """
    Args:
        labels: Those of the model that are to be hidden.
        reads_passages: Whether it was trained on passages, rather than on sentences.
    """

    def __init__(self, tagger: Tagger, labels: Collection[str], *, reads_passages: bool) -> None:
        self.tagger, self._labels, self._reads_passages = tagger, sorted(labels), reads_passages
        tags = [parse_tag(state) or (OUTSIDE, "") for state in tagger.config.states]
        in_label = [[own == label for label in self._labels] for _, own in tags]
        opens = [[role in "BSU" and own in labels] for role, own in tags]
        self._sums = np.hstack([in_label, opens]).astype(np.float32)
        self._is_hidden = self._sums[:, :-1].sum(axis=1)

    def find(self, layout: Layout, distinct: list[str], ids: Array, threshold: float) -> Suspicion:
        bounds = np.array(layout.bounds)
        if self._reads_passages:
            bounds = passage_bounds(layout, distinct, ids)
        chances, shares = [np.empty(0, np.float32)], [np.empty((0, self._sums.shape[1]))]
        for block in self.tagger.decoder.marginals_by_block(
            Sentences(composed(distinct), ids, bounds)
        ):
            # Not a library's product, whose rows can depend on their neighbours.
            chances.append(np.einsum("ws,s->w", block, self._is_hidden))
            shares.append(np.einsum("ws,sl->wl", block[chances[-1] >= threshold], self._sums))
        chance, share = np.concatenate(chances), np.concatenate(shares)
        words = np.flatnonzero(chance >= threshold)
        labels = share[:, :-1].argmax(axis=1)
        opens = (share[:, -1] > chance[words] / 2) | (bounds[bounds.searchsorted(words)] == words)
        opens[1:] |= (np.diff(words) > 1) | (np.diff(labels) != 0)
        columns = *layout.places[:, words], labels, chance[words], opens
        found = self._stretches(layout.text, zip(*(c.tolist() for c in columns), strict=True))
        whole = [_whole(layout.text, one) for one in found]
        return Suspicion(whole, layout.places[0].tolist(), chance.tolist())

    def _stretches(
        self, text: str, words: Iterator[tuple[int, int, int, float, bool]]
    ) -> list[Found]:
        found: list[Found] = []
        is_open = False
        for start, end, number, chance, opens in words:
            label = self._labels[number]
            is_open = is_open and not opens
            if chance < SURE and not any(map(str.isalnum, text[start:end])):
                continue  # A doubtful mark goes only if it is between words that do.
            if is_open and (label == "ADDRESS" or not has_lines(text[found[-1].end : start])):
                found[-1] = Found(found[-1].start, end, label, max(chance, found[-1].chance))
            else:
                found.append(Found(start, end, label, chance))
            is_open = True
        return found


def _whole(text: str, found: Found) -> Found:
    """The tokenizer may cut a code at its hyphens, and half of one must not stay."""
    if found.label not in _CODES:
        return found
    before = text[max(found.start - 120, 0) : found.start][::-1]
    n_before, n_after = (
        match.end() - match.start() if match else 0
        for match in (_REST_OF_CODE.match(before), _REST_OF_CODE.match(text, found.end))
    )
    return found._replace(start=found.start - n_before, end=found.end + n_after)
