"""From words to the vectors that the context encoder reads."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from lettertag.crf.kernels import Array
from lettertag.runtime.config import ModelConfig
from lettertag.runtime.spelling import Alphabet, zero_digits
from lettertag.runtime.vectors import VectorRows, WordIndex

_BATCH_WORDS = 128
_CACHE_WORDS = 50_000
_LONGEST_CACHED = 100


class WordInputs:
    """Prepares the word encoder's two inputs, for training and tagging alike."""

    def __init__(self, config: ModelConfig, index: WordIndex) -> None:
        self.alphabet = Alphabet(
            config.alphabet, word_edges=config.word_edges, shapes=config.char_shapes
        )
        self._config, self._index = config, index
        self._respellings = str.maketrans(config.conventions.respellings)

    def __call__(self, words: Sequence[str]) -> tuple[Array, Array]:
        """Each word's character ids, and the row of its vector or -1."""
        if self._respellings:
            words = [
                word if word.isalnum() else word.translate(self._respellings) for word in words
            ]
        if self._config.zero_digits:
            words = zero_digits(words)
        return self.alphabet.spell(words), self._index.find(words, self._config.case_fallback)

    def encode(
        self, words: Sequence[str], vectors: VectorRows, run: Callable[[Array, Array], Array]
    ) -> Array:
        """Apply `run(chars, vectors)` to at least one word, in batches of similar length."""
        order = np.argsort(list(map(len, words)), kind="stable")

        def batches() -> Iterator[Array]:
            for start in range(0, len(words), _BATCH_WORDS):
                chars, rows = self([words[i] for i in order[start : start + _BATCH_WORDS].tolist()])
                yield run(chars, vectors.take(rows))

        encoded: Array = np.concatenate(list(batches()))[order.argsort()]
        return encoded


class WordTable:
    """Encoded words: stored for the frequent ones, computed and cached for the rest."""

    def __init__(
        self, index: WordIndex, stored: Array, encode: Callable[[Sequence[str]], Array]
    ) -> None:
        self._index, self._stored, self._encode = index, stored, encode
        self._cache: dict[str, bytes] = {}

    def __call__(self, words: Sequence[str]) -> Array:
        """Shape (n_words, width), float32."""
        rows = self._index.find(words)
        vectors = self._stored.take(rows, axis=0)
        if len(missing := (rows < 0).nonzero()[0]):
            vectors[missing] = self._compute([words[place] for place in missing.tolist()])
        return vectors.astype(np.float32, copy=False)

    def _compute(self, words: list[str]) -> Array:
        found = list(map(self._cache.get, words))
        if new := [place for place, vector in enumerate(found) if vector is None]:
            if len(self._cache) > _CACHE_WORDS:
                self._cache = {}
            # Rounded like the stored rows, so that a word gets the same vector by either road.
            encoded = self._encode([words[place] for place in new]).astype(self._stored.dtype)
            for place, vector in zip(new, encoded, strict=True):
                found[place] = packed = vector.tobytes()
                if len(words[place]) <= _LONGEST_CACHED:
                    self._cache[words[place]] = packed
        joined = b"".join(filter(None, found))
        return np.frombuffer(joined, self._stored.dtype).reshape(len(words), -1)
