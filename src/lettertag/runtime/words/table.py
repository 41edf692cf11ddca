"""From words to the vectors that the context encoder reads."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from lettertag.arrays import Array
from lettertag.runtime.config import ModelConfig
from lettertag.runtime.network.graphs import Graph
from lettertag.runtime.tables import WORDS_AT_ONCE, EncodedTable, Vectors
from lettertag.runtime.words.spelling import Alphabet, as_grid, zero_digits

_BATCH_WORDS = 128
_CACHE_WORDS = 50_000
_LONGEST_CACHED = 100


def respeller(
    respellings: dict[str, str], digits_as_zero: bool
) -> Callable[[Sequence[str]], Sequence[str]]:
    """Gives words as the network is shown them."""
    table = str.maketrans(respellings)

    def respell(words: Sequence[str]) -> Sequence[str]:
        if table:
            words = [word if word.isalnum() else word.translate(table) for word in words]
        return zero_digits(words) if digits_as_zero else words

    return respell


class WordInputs:
    """Prepares the word encoder's two inputs, for training and tagging alike."""

    def __init__(self, config: ModelConfig, vectors: Vectors) -> None:
        self.alphabet = Alphabet(
            config.alphabet, word_edges=config.word_edges, shapes=config.char_shapes
        )
        self.respell = respeller(config.conventions.respellings, config.zero_digits)
        self._case_fallback, self._tables = config.case_fallback, vectors.tables
        self.vector_width = vectors.width

    def prepare(self, words: Sequence[str]) -> tuple[Array, Array, Array]:
        """`Alphabet.stream`, and each word's vector."""
        shown = self.respell(words)
        vectors = [table.look_up(shown, self._case_fallback) for table in self._tables]
        return *self.alphabet.stream(shown), np.concatenate(vectors, axis=1)

    def encode(self, words: Sequence[str], run: Callable[[Array, Array], Array]) -> Array:
        """Apply `run(chars, vectors)` to at least one word, in padded batches of similar length."""
        order = np.argsort(list(map(len, words)), kind="stable")

        def batches() -> Iterator[Array]:
            for start in range(0, len(words), _BATCH_WORDS):
                batch = order[start : start + _BATCH_WORDS].tolist()
                ids, bounds, vectors = self.prepare([words[place] for place in batch])
                yield run(as_grid(ids, bounds), vectors)

        encoded: Array = np.concatenate(list(batches()))[order.argsort()]
        return encoded

    def through_graph(self, words: Sequence[str], graph: Graph, output: str) -> Array:
        return self.encode(words, lambda c, v: graph.run(output, chars=c, vectors=v))


class WordTable:
    """Encoded words: stored for the frequent ones, computed and cached for the rest."""

    def __init__(self, stored: EncodedTable, encode: Callable[[Sequence[str]], Array]) -> None:
        self._stored, self._encode = stored, encode
        self._cache: dict[str, bytes] = {}

    def __call__(self, words: Sequence[str]) -> Array:
        """Shape (n_words, width), in the type of the stored rows."""
        rows = self._stored.index.find(words)
        codes = self._stored.rows.take(rows, axis=0)
        if missing := [place for place, row in enumerate(rows.data) if row < 0]:
            codes[missing] = self._compute([words[place] for place in missing])
        return codes

    def _compute(self, words: list[str]) -> Array:
        found = list(map(self._cache.get, words))
        if new := [place for place, vector in enumerate(found) if vector is None]:
            if len(self._cache) > _CACHE_WORDS:
                self._cache = {}
            for start in range(0, len(new), WORDS_AT_ONCE):
                some = new[start : start + WORDS_AT_ONCE]
                # Rounded like the stored rows, so that a word gets the same vector by either road.
                encoded = self._stored.rounded(self._encode([words[place] for place in some]))
                content, size = encoded.tobytes(), encoded.nbytes // len(some)
                for place, at in zip(some, range(0, len(content), size), strict=True):
                    found[place] = packed = content[at : at + size]
                    if len(words[place]) <= _LONGEST_CACHED:
                        self._cache[words[place]] = packed
        joined = b"".join(filter(None, found))
        return np.frombuffer(joined, self._stored.rows.dtype).reshape(len(words), -1)
