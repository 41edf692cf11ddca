"""Looking inside a model: neighbours under its character encoder, its gate, its vocabulary."""

from collections.abc import Sequence

import numpy as np

from lettertag.arrays import Array
from lettertag.errors import LettertagError
from lettertag.runtime.model import Model
from lettertag.runtime.spelling import zero_digits
from lettertag.runtime.vectors import WordIndex

_WORDS_AT_ONCE = 20_000


def _unit_vectors(model: Model, words: Sequence[str]) -> Array:
    vectors = model.word_features(words, "characters")
    if vectors is None:
        raise LettertagError(f"{model.folder} has no character encoder. Train one with encoder=.")
    units: Array = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return units


def neighbours(
    model: Model, queries: Sequence[str], candidates: Sequence[str] | None = None, count: int = 5
) -> dict[str, list[tuple[str, float]]]:
    """The words whose character vectors have the highest cosine with each query's.

    Args:
        candidates: The words to choose from; by default those of the training data.
    """
    words = list(dict.fromkeys(model.vocabulary["training"] if candidates is None else candidates))
    if not words:
        raise LettertagError("There are no words to choose neighbours from. Give a longer list.")
    asked = _unit_vectors(model, queries)
    blocks = (words[at : at + _WORDS_AT_ONCE] for at in range(0, len(words), _WORDS_AT_ONCE))
    cosines = np.hstack([asked @ _unit_vectors(model, block).T for block in blocks])
    found = {}
    for query, row in zip(queries, cosines, strict=True):
        nearest = np.argsort(-row, kind="stable")[: count + 1]
        found[query] = [(words[n], float(row[n])) for n in nearest if words[n] != query][:count]
    return found


def character_weights(model: Model, words: Sequence[str]) -> Array:
    """1 - z: how much each feature takes from the characters. Shape (n_words, vector_width)."""
    gate = model.word_features(words, "gate")
    if gate is None:
        raise LettertagError(
            f"{model.folder} has no attention gate. Train one with --set combiner=attention."
        )
    return 1 - gate


def known_words(model: Model, words: Sequence[str]) -> tuple[set[str], set[str]]:
    """Those that were in the training data, and those that the vector file gives a vector."""
    config, trained = model.config, model.vocabulary["training"]
    forms = zero_digits(words) if config.zero_digits else words
    seen = set(zero_digits(trained) if config.zero_digits else trained)
    rows = WordIndex.build(model.vocabulary["vectors"]).find(forms, config.case_fallback)
    return (
        {word for word, form in zip(words, forms, strict=True) if form in seen},
        {word for word, row in zip(words, rows, strict=True) if row >= 0},
    )
