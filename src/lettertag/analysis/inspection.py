"""Looking inside a model: neighbours under its character encoder, its gate, its vocabulary."""

from collections.abc import Iterable, Sequence

import numpy as np

from lettertag.arrays import Array
from lettertag.errors import LettertagError
from lettertag.runtime.model import Model
from lettertag.runtime.words.spelling import zero_digits
from lettertag.runtime.words.vectors import WordIndex
from lettertag.text.document import Document
from lettertag.text.tokenizer import Tokenizer

_WORDS_AT_ONCE = 20_000


def _unit_vectors(model: Model, words: Sequence[str]) -> Array:
    vectors = model.word_features(words, "characters")
    if vectors is None:
        raise LettertagError(f"{model.folder} has no character encoder. Train one with encoder=.")
    units: Array = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return units


def training_words(model: Model, documents: Iterable[Document] | None) -> list[str] | None:
    """Those of the training `documents`, or without them the model's own list, if it has one."""
    if documents is None:
        return model.training_words
    split = Tokenizer(model.config.conventions).split
    sentences = (
        s for document in documents for s in document.with_annotation(None, split).sentences
    )
    return list(dict.fromkeys(word for sentence in sentences for word in sentence.spellings))


def neighbours(
    model: Model, queries: Sequence[str], candidates: Sequence[str], count: int = 5
) -> dict[str, list[tuple[str, float]]]:
    """The candidates whose character vectors have the highest cosine with each query's."""
    words = list(dict.fromkeys(candidates))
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


def known_words(
    model: Model, trained: Sequence[str], words: Sequence[str]
) -> tuple[set[str], set[str]]:
    """Those of the `words` that it was `trained` on, and those that have a pretrained vector."""
    config = model.config
    forms = zero_digits(words) if config.zero_digits else words
    seen = set(zero_digits(trained) if config.zero_digits else trained)
    rows = WordIndex.build(model.vectors.words).find(forms, config.case_fallback)
    return (
        {word for word, form in zip(words, forms, strict=True) if form in seen},
        {word for word, row in zip(words, rows, strict=True) if row >= 0},
    )
