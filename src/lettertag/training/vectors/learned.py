"""The rows of the first table that training changes, and taking rare words out of them again.

That table's rows are: the unknown word, the words whose vectors are learned, the pretrained words.
"""

import math
from collections import Counter
from dataclasses import replace
from itertools import compress
from typing import TypeGuard

import numpy as np

from lettertag.arrays import Array
from lettertag.runtime.tables import VectorTable
from lettertag.runtime.words.vectors import UNKNOWN_ROW, WordIndex, WordVectors
from lettertag.training.recipe import Recipe

SENTENCE_EDGES = ["<s>", "</s>"]


def is_trained_on(first: VectorTable, recipe: Recipe) -> TypeGuard[WordVectors]:
    """Whether learned rows belong in this table, rather than in a new one in front of it."""
    return isinstance(first, WordVectors) and bool(
        recipe.words.fine_tune or first.rows.learned.any()
    )


def words_to_learn(
    table: WordVectors, shown: list[str], seen: Counter[str], recipe: Recipe
) -> list[str]:
    """Those of the words `shown` in training that need a row, and have none yet."""
    is_frequent = np.array([seen[word] >= recipe.words.min_word_count for word in shown], bool)
    # A rare word with a pretrained vector is read with it later, and so must be trained with it.
    has_vector = (
        table.index.find(shown, recipe.architecture.case_fallback) >= 0
    ) & recipe.words.unseen_vectors
    words = [
        *compress(shown, has_vector | is_frequent),
        *SENTENCE_EDGES * recipe.architecture.sentence_edges,
    ]
    rows = table.index.find(words)
    return list(compress(words, (rows <= UNKNOWN_ROW) | (rows >= len(table.rows.learned))))


def with_rows(
    old: WordVectors, words: list[str], recipe: Recipe, rng: np.random.Generator
) -> WordVectors:
    """Give each word a learned row, which starts as its pretrained vector if it has one."""
    n_before = len(old.rows.learned)
    shape, bound = (len(words) + 1, old.rows.width), math.sqrt(3 / old.rows.width)
    normal = recipe.starting.initialisation == "normal"
    learned = rng.normal(0, 0.1, shape) if normal else rng.uniform(-bound, bound, shape)
    found = np.insert(old.index.find(words, recipe.architecture.case_fallback), UNKNOWN_ROW, -1)
    learned[found >= 0] = old.rows.take(found[found >= 0])
    if old.rows.learned.any():  # The table has been trained before.
        learned = np.vstack([old.rows.learned, learned[1:]])

    is_pretrained = old.index.rows >= n_before
    kept = ~is_pretrained | recipe.words.unseen_vectors
    moved = WordIndex(old.index.hashes[kept], (old.index.rows + len(words) * is_pretrained)[kept])
    index = WordIndex.build(words, n_before + np.arange(len(words))).before(moved)
    rows = replace(old.rows, learned=learned.astype(np.float32))
    if not (kept & is_pretrained).any():
        rows = replace(rows, codes=rows.codes[:0], row_scales=rows.row_scales[:0])
    return WordVectors(index, rows)


def pretrained_index(table: WordVectors) -> WordIndex:
    """The words that are read with a pretrained vector, and its number among those."""
    numbers = table.index.rows - len(table.rows.learned)
    return WordIndex(table.index.hashes[numbers >= 0], numbers[numbers >= 0])


def without_rows(table: WordVectors, hashes: Array, pretrained: WordIndex) -> WordVectors:
    """As if the words with these hashes had never been seen: they go back to `pretrained`.

    The other learned rows are put in the order of their hashes, which says nothing of the text.
    """
    index = table.index
    kept = (index.rows < len(table.rows.learned)) & ~np.isin(index.hashes, hashes)
    learned = table.rows.learned[np.insert(index.rows[kept], 0, UNKNOWN_ROW)]
    new = WordIndex(index.hashes[kept], np.arange(1, len(learned), dtype=np.int32))
    if len(table.rows.codes):
        new = new.before(WordIndex(pretrained.hashes, pretrained.rows + len(learned)))
    return WordVectors(new, replace(table.rows, learned=learned))
