"""Choosing which of spaCy's English word vectors a model has room for."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import regex

from lettertag.training.vectors.files import read_vectors

_SOURCE = "en_core_web_lg"
_N_COMMON = 10_000
_WORD = regex.compile(r"\w+(?:['.&-]\w+)*\.?|\S")


def chosen_words(
    texts: Iterable[str], spacy_models: Path, n_words: int
) -> list[tuple[str, np.ndarray]]:
    """Those that the texts repeat, and then the likeliest to be in other such texts.

    A linear fit says how likely, from a word's vector and its rank in the source.
    """
    words, rows, matrix, *_ = read_vectors(spacy_models / _SOURCE, 10**9, ())
    row_of = dict(zip(map(str.lower, words), rows, strict=True))  # Its vectors ignore case.
    counts: Counter[str] = Counter()
    for word, n in Counter(w for text in texts for w in _WORD.findall(text.lower())).items():
        counts.update(dict.fromkeys({word, *regex.findall(r"\w+", word)}, n))
    vectors, ranks = np.asarray(matrix[list(row_of.values())]), np.arange(len(row_of))
    seen = np.array([counts[word] for word in row_of])
    inputs = np.column_stack([vectors, np.log1p(ranks), np.ones(len(ranks))])[_N_COMMON:]
    weights = np.linalg.solve(inputs.T @ inputs, inputs.T @ (seen[_N_COMMON:] > 0))
    worth = np.append(np.full(_N_COMMON, np.inf), inputs @ weights + 0.15 * seen[_N_COMMON:] ** 2)
    listed = list(row_of)
    return [(listed[n], vectors[n]) for n in np.sort(np.argsort(-worth, kind="stable")[:n_words])]


def save_vectors(
    sources: Iterable[list[str]], spacy_models: Path, n_words: int, folder: Path
) -> Path:
    """The file to give as `vectors`."""
    folder.mkdir(exist_ok=True)
    texts = (text for source in sources for text in source)
    with (folder / _SOURCE).open("w", encoding="utf-8") as file:
        for word, vector in chosen_words(texts, spacy_models, n_words):
            if not regex.search(r"\s", word):
                print(word, *(f"{value:.4g}" for value in vector.tolist()), file=file)
    return folder / _SOURCE
