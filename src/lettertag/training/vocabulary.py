"""Choosing the characters and words that a model knows, and their first vectors."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from lettertag.crf.kernels import Array
from lettertag.runtime.spelling import WORD_END, WORD_START, zero_digits
from lettertag.runtime.vectors import UNKNOWN_ROW, VectorRows, WordIndex
from lettertag.training.recipe import Recipe
from lettertag.training.vector_files import Pretrained

SENTENCE_EDGES = ["<s>", "</s>"]
_ROWS_AT_ONCE = 2048


class Vocabulary(NamedTuple):
    alphabet: list[int]
    vector_index: WordIndex
    vectors: VectorRows
    pretrained_words: list[str]
    coverage: tuple[float, float]
    """The share of the running and of the distinct training words with a pretrained vector."""


def quantise(matrix: Array, bits: int) -> VectorRows:
    """Standardise each column, then round each row to its own scale."""
    sample = matrix[:: max(len(matrix) // 20_000, 1)]
    means, scales = sample.mean(axis=0), sample.std(axis=0)
    scales[scales == 0] = 1
    width = matrix.shape[1]
    packed = bits == 4 and width > 1  # Each byte then has a value from each half of the row.
    middle, half = 7.5 if packed else 127.5, (width + 1) // 2
    codes = np.empty((len(matrix), half if packed else width), np.uint8)
    row_scales = np.empty(len(matrix), np.float32)
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        block = (matrix[rows] - means) / scales
        row_scales[rows] = np.maximum(np.abs(block).max(axis=1), 1e-6) / middle
        block = np.rint(block / row_scales[rows, None] + middle).astype(np.uint8)
        if packed:
            codes[rows] = block[:, :half] << 4
            codes[rows, : width - half] |= block[:, half:]
        else:
            codes[rows] = block
    nothing = np.zeros((1, width), np.float32)
    return VectorRows(nothing, codes, row_scales, scales.astype("f4"), means.astype("f4"))


def build_vocabulary(
    counts: Counter[str], pretrained: Pretrained | None, recipe: Recipe, rng: np.random.Generator
) -> Vocabulary:
    """Rows are: the unknown word, the words whose vectors are learned, the pretrained words."""
    if recipe.zero_digits:
        spelt, counts = counts, Counter()
        for word, n in zip(zero_digits(list(spelt)), spelt.values(), strict=True):
            counts[word] += n
    if pretrained is None:
        words: list[str] = []
        rows = np.empty(0, np.int64)
        stored = quantise(np.zeros((1, recipe.word_width), np.float32), 8)
    else:
        words, rows = pretrained.words, pretrained.rows
        stored = quantise(pretrained.matrix, recipe.vector_bits)
    if recipe.standardise_vectors:
        stored.column_means[:], stored.column_scales[:] = 0, 1
    index = WordIndex.build(words, rows + 1)
    covered = index.find(list(counts), recipe.case_fallback) >= 0
    coverage = float(np.average(covered, weights=list(counts.values()))), float(covered.mean())

    if pretrained is None or recipe.fine_tune:
        learned_words = [word for word, n in counts.most_common() if n >= recipe.min_word_count]
        learned_words += SENTENCE_EDGES * recipe.sentence_edges
        shape, bound = (len(learned_words) + 1, stored.width), math.sqrt(3 / stored.width)
        normal = recipe.initialisation == "normal"
        learned = rng.normal(0, 0.1, shape) if normal else rng.uniform(-bound, bound, shape)
        found = np.insert(index.find(learned_words, recipe.case_fallback), UNKNOWN_ROW, -1)
        learned[found >= 0] = stored.take(found[found >= 0])
        n_kept = len(words) if recipe.unseen_vectors else 0
        index = WordIndex.build(
            learned_words + words[:n_kept],
            np.concatenate([np.arange(1, len(learned)), rows[:n_kept] + len(learned)]),
        )
        kept = slice(None if n_kept else 0)
        stored = VectorRows(
            learned.astype(np.float32),
            stored.codes[kept],
            stored.row_scales[kept],
            stored.column_scales,
            stored.column_means,
        )
    return Vocabulary(_alphabet(counts, recipe), index, stored, words, coverage)


def _alphabet(counts: Counter[str], recipe: Recipe) -> list[int]:
    chars: Counter[str] = Counter()
    for word, n in counts.items():
        chars.update(word * min(n, recipe.min_char_count))
    known = {char for char, n in chars.items() if n >= recipe.min_char_count}
    return sorted(map(ord, known | ({WORD_START, WORD_END} if recipe.word_edges else set())))
