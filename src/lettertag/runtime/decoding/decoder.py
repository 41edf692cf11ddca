"""From numbered words to CRF states, in bounded memory."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, count
from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.crf import Chain, Decoded
from lettertag.runtime import batching
from lettertag.runtime.config import ModelConfig
from lettertag.runtime.decoding.context import Vote, group_mentions
from lettertag.runtime.decoding.nested import InnerDecoder
from lettertag.text.schemes import OUTSIDE

BLOCK_WORDS = 32_768
_BLOCK_SCORES = 4_000_000
_Run = tuple[int, int]
"""A block's first sentence, and one past its last."""
_Scorer = Callable[[_Run], tuple[Array, Array]]
"""Gives a block's scores and bounds."""


class Network(NamedTuple):
    """A network's two halves as functions on arrays: compiled, in ONNX Runtime or in PyTorch."""

    encode_words: Callable[[Sequence[str]], Array]
    """Gives a row for each word."""
    score: Callable[[Array, Array, Array], Array]
    """Takes those rows, then the `ids` and `bounds` of `Sentences`. Gives what `Chain` takes."""
    transitions: Array
    add_evidence: Callable[[Sentences, Array], None] | None = None
    """Adds to the scores what the model's lists say, if it has any."""


class Sentences(NamedTuple):
    """Laid end to end, with each distinct word spelt once."""

    distinct: list[str]
    ids: Array
    """Each word's place in `distinct`, in int32."""
    bounds: Array
    """Where each sentence starts, then where the last one ends."""

    @classmethod
    def of(cls, word_lists: Sequence[Sequence[str]]) -> Sentences:
        bounds = np.array([0, *accumulate(map(len, word_lists))])
        numbers: dict[str, int] = defaultdict(count().__next__)
        words = chain.from_iterable(word_lists)
        ids = np.fromiter(map(numbers.__getitem__, words), np.int32, bounds[-1])
        return cls(list(numbers), ids, bounds)

    def part(self, first: int, stop: int) -> Sentences:
        """Some of the sentences, with only their own words."""
        bounds = self.bounds[first : stop + 1]
        used, ids = np.unique(self.ids[bounds[0] : bounds[-1]], return_inverse=True)
        distinct = [self.distinct[number] for number in used.tolist()]
        return Sentences(distinct, ids.astype(np.int32), bounds - bounds[0])


class Decoder:
    def __init__(self, config: ModelConfig, network: Network) -> None:
        self._network, self._chain = network, Chain(network.transitions, config.n_layers)
        self._inner = None
        if config.nesting:
            self._inner = InnerDecoder(config.states, config.nesting, network.transitions)
        self._vote = Vote(config) if config.context_weight else None
        self._states = config.states
        self.block_words = min(BLOCK_WORDS, _BLOCK_SCORES // (len(config.states) * config.n_layers))

    def decode(
        self,
        sentences: Sentences,
        documents: Sequence[int] = (),
        *,
        with_probabilities: bool,
        claims: Array | None = None,
    ) -> Decoded:
        """The outermost layer.

        Args:
            documents: For context, the first word of each, then the number of words.
            claims: For each word that a rule has taken, the state as which it votes, and for
                others -1. Those words are forced to be O, so the path goes around them.
        """
        return self._in_windows(sentences, documents, claims, with_probabilities, None)[0]

    def decode_layers(self, sentences: Sentences, documents: Sequence[int]) -> list[Decoded]:
        """All of a nested model's, from the outside in. Context counts in the outermost."""
        return self._in_windows(sentences, documents, None, True, self._inner)

    def _in_windows(
        self,
        sentences: Sentences,
        documents: Sequence[int],
        claims: Array | None,
        with_probabilities: bool,
        inner: InnerDecoder | None,
    ) -> list[Decoded]:
        if not len(sentences.ids):
            return [Decoded(np.empty(0, np.int32), np.empty((2, 0), np.float32))]
        groups = None
        if self._vote and len(documents) > 1 and len(sentences.bounds) > 2:
            groups = group_mentions(*sentences, np.array(documents))
            if claims is not None:  # A label that the model lacks says nothing of other mentions.
                groups[claims == self._states.index(OUTSIDE)] = -1
        if (
            len(sentences.ids) <= batching.WINDOW_WORDS
            or np.diff(sentences.bounds).max() <= batching.WINDOW_WORDS
        ):
            return self._decode(sentences, groups, claims, with_probabilities, inner)
        words, bounds, kept = batching.in_windows(sentences.bounds)
        windows = Sentences(sentences.distinct, sentences.ids[words], bounds)
        groups = groups if groups is None else np.where(kept, groups[words], -1)
        claims = claims if claims is None else claims[words]
        return [
            Decoded(*(part.compress(kept, axis=-1) if part.size else part for part in found))
            for found in self._decode(windows, groups, claims, with_probabilities, inner)
        ]

    def marginals(self, word_lists: Sequence[Sequence[str]]) -> Array:
        """Each state's probability at each word, for at most a block of short sentences."""
        sentences = Sentences.of(word_lists)
        return self._chain.posterior(self.score(sentences), sentences.bounds).marginals

    def marginals_by_block(self, sentences: Sentences) -> Iterator[Array]:
        """The same for any sentences, a block of their words at a time."""
        kept = None
        if np.diff(sentences.bounds).max(initial=0) > batching.WINDOW_WORDS:
            words, bounds, kept = batching.in_windows(sentences.bounds)
            sentences = Sentences(sentences.distinct, sentences.ids[words], bounds)
        runs = batching.runs(sentences.bounds, self.block_words)
        for first, stop in runs:
            block = sentences.part(first, stop) if len(runs) > 1 else sentences
            found = self._chain.posterior(self.score(block), block.bounds).marginals
            yield found if kept is None else found[kept[slice(*sentences.bounds[[first, stop]])]]

    def score(self, sentences: Sentences) -> Array:
        distinct, ids, bounds = sentences
        scores = self._network.score(self._network.encode_words(distinct), ids, bounds)
        if self._network.add_evidence:
            self._network.add_evidence(sentences, scores)
        return scores

    def _decode(
        self,
        sentences: Sentences,
        groups: Array | None,
        claims: Array | None,
        with_probabilities: bool,
        inner: InnerDecoder | None,
    ) -> list[Decoded]:
        runs = batching.runs(sentences.bounds, self.block_words)

        def by_run(of_words: Array) -> dict[_Run, Array]:
            return {run: of_words[slice(*sentences.bounds[list(run)])] for run in runs}

        claimed = {} if claims is None else by_run(claims)

        def plainly(run: _Run) -> tuple[Array, Array]:
            block = sentences.part(*run) if len(runs) > 1 else sentences
            scores = self.score(block)
            if claimed:
                taken = np.flatnonzero(claimed[run] >= 0)
                scores[taken] = -np.inf
                scores[taken, self._states.index(OUTSIDE)] = 0
            return scores, block.bounds

        scored: _Scorer = plainly
        if self._vote and groups is not None and groups.max() >= 0:
            scored = self._with_context(self._vote, scored, by_run(groups), claimed)
        parts = []
        for scores, bounds in map(scored, runs):
            outer = self._chain.best_path(scores, bounds, with_probabilities=with_probabilities)
            parts.append([outer, *inner.decode(scores, outer)] if inner else [outer])
        if len(parts) == 1:
            return parts[0]
        return [
            Decoded(*(np.concatenate(values, axis=-1) for values in zip(*layer, strict=True)))
            for layer in zip(*parts, strict=True)
        ]

    def _with_context(
        self, vote: Vote, scored: _Scorer, groups: dict[_Run, Array], claims: dict[_Run, Array]
    ) -> _Scorer:
        """Count the votes in a first pass, and give a scorer that adds them."""
        tally = vote.empty_tally(1 + max(block.max() for block in groups.values()))

        @lru_cache(maxsize=1)  # A document of many blocks is scored twice, not held in memory.
        def first_pass(run: _Run) -> tuple[Array, Array, Array]:
            scores, bounds = scored(run)
            marginals = self._chain.posterior(scores, bounds).marginals
            if claims:
                taken = np.flatnonzero(claims[run] >= 0)
                marginals[taken] = 0
                marginals[taken, claims[run][taken]] = 1
            return scores, bounds, marginals

        for run, block in groups.items():
            vote.add(tally, block, first_pass(run)[2])

        def adjusted(run: _Run) -> tuple[Array, Array]:
            scores, bounds, marginals = first_pass(run)
            vote.apply(tally, groups[run], marginals, scores)
            return scores, bounds

        return adjusted
