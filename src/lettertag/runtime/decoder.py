"""From split sentences to CRF states, in bounded memory."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.crf import Chain
from lettertag.runtime import batching
from lettertag.runtime.config import ModelConfig
from lettertag.runtime.context import Vote, group_mentions

BLOCK_WORDS = 32_768
_BLOCK_SCORES = 4_000_000
_FEW_STATES = 32
_BEAM = 10.0  # With more states, paths 20,000 times less likely than the best are given up.


class Network(NamedTuple):
    """The two halves of a network as functions on arrays, in ONNX Runtime or in PyTorch."""

    encode_words: Callable[[Sequence[str]], Array]
    """Gives shape (n_words, width)."""
    score: Callable[[Array, Array], Array]
    """Takes (n_sentences, longest, width) and lengths; gives (n_sentences, longest, n_states)."""
    transitions: Array


class Decoded(NamedTuple):
    """One value a word, for sentences laid end to end."""

    states: Array
    probabilities: Array | None = None
    """Of the chosen state."""
    steps: Array | None = None
    """Of the chosen state, given the one chosen for the word before."""


class _Block(NamedTuple):
    words: slice
    lengths: Array
    bounds: Array


class Decoder:
    def __init__(self, config: ModelConfig, network: Network, *, jit: bool) -> None:
        self._network = network
        beam = _BEAM if len(config.states) > _FEW_STATES else np.inf
        self._chain = Chain(network.transitions, jit=jit, beam=beam)
        self._vote = Vote(config, jit=jit) if config.context_weight else None
        self._n_states = len(config.states)
        self.block_words = min(BLOCK_WORDS, _BLOCK_SCORES // self._n_states)

    def decode(
        self,
        sentences: Sequence[Sequence[str]],
        document_ids: Sequence[int] | None = None,
        *,
        with_probabilities: bool,
    ) -> Decoded:
        """
        Args:
            document_ids: For context, each sentence's document, or -1 if it stands alone.
        """
        lengths = sentence_lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
        longest = lengths.max(initial=0)
        if not longest:
            return Decoded(np.empty(0, np.int32))
        kept: Array | slice = slice(None)
        if longest > batching.WINDOW_WORDS:
            sentences, kept = batching.in_windows(sentences)
            lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
        words = list(chain.from_iterable(sentences))
        numbers: dict[str, int] = defaultdict(count().__next__)
        word_ids = np.fromiter(map(numbers.__getitem__, words), np.int64, len(words))
        distinct = list(numbers)
        blocks = self._blocks(lengths, len(words))

        def score(block: _Block) -> Array:
            if len(blocks) == 1:
                return self._score(distinct, word_ids, block)
            used, ids = np.unique(word_ids[block.words], return_inverse=True)
            return self._score([distinct[number] for number in used.tolist()], ids, block)

        final_score: Callable[[_Block], Array] = score
        if self._vote and document_ids and max(document_ids) >= 0:
            groups = np.full(len(words), -1)
            documents = np.repeat(document_ids, sentence_lengths)
            groups[kept] = group_mentions(distinct, word_ids[kept], documents)
            final_score = self._with_context(self._vote, score, blocks, groups)
        parts = [self._best(final_score(block), block, with_probabilities) for block in blocks]
        return Decoded(*(np.concatenate(values)[kept] for values in zip(*parts, strict=True)))

    def marginals(self, sentences: Sequence[Sequence[str]]) -> Array:
        """Each state's probability at each word, for at most a block of short sentences."""
        words = list(chain.from_iterable(sentences))
        (block,) = self._blocks(np.array(list(map(len, sentences))), len(words))
        scores = self._score(words, np.arange(len(words)), block)
        return self._chain.posterior(scores, block.bounds).marginals

    def _blocks(self, lengths: Array, n_words: int) -> list[_Block]:
        runs = [lengths]
        if n_words > self.block_words:
            runs = list(map(np.array, batching.grouped(lengths.tolist(), int, self.block_words)))
        blocks, start = [], 0
        for run in runs:
            bounds = batching.bounds_of(run)
            if bounds[-1]:
                blocks.append(_Block(slice(start, start := start + bounds[-1]), run, bounds))
        return blocks

    def _score(self, distinct: list[str], word_ids: Array, block: _Block) -> Array:
        vectors = self._network.encode_words(distinct)
        if len(block.lengths) == 1:
            alone: Array = self._network.score(vectors[word_ids][None], block.lengths)[0]
            return alone
        # Padding reads from and writes to a spare last row.
        scores = np.empty((len(word_ids) + 1, self._n_states), np.float32)
        for batch in batching.by_length(block.lengths):
            lengths = block.lengths[batch]
            steps = np.arange(lengths[0])
            places = np.where(steps < lengths[:, None], block.bounds[batch, None] + steps, -1)
            scores[places] = self._network.score(vectors.take(word_ids[places], axis=0), lengths)
        return scores[:-1]

    def _with_context(
        self, vote: Vote, score: Callable[[_Block], Array], blocks: list[_Block], groups: Array
    ) -> Callable[[_Block], Array]:
        """Count the votes in a first pass, and give a scorer that adds them."""
        tally = vote.empty_tally(groups)

        def first_pass(block: _Block) -> tuple[Array, Array]:
            scores = score(block)
            return self._chain.posterior(scores, block.bounds).marginals, scores

        for block in blocks:
            last = first_pass(block)
            vote.add(tally, groups[block.words], last[0])

        def adjusted(block: _Block) -> Array:
            # A document of many blocks is scored twice, rather than held in memory.
            marginals, scores = last if block is blocks[-1] else first_pass(block)
            vote.apply(tally, groups[block.words], marginals, scores)
            return scores

        return adjusted

    def _best(self, scores: Array, block: _Block, with_probabilities: bool) -> list[Array]:
        path = self._chain.best_path(scores, block.bounds)
        if not with_probabilities:
            return [path]
        posterior = self._chain.posterior(scores, block.bounds, path=path)
        return [path, posterior.marginals[np.arange(len(path)), path], posterior.steps]
