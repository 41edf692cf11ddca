"""Choosing the characters and words that a model knows, and their first vectors."""

import math
from collections import Counter
from dataclasses import replace
from itertools import chain, compress, zip_longest
from typing import NamedTuple

import numpy as np

from lettertag.runtime.model import Model
from lettertag.runtime.pieces import PieceVectors
from lettertag.runtime.spelling import WORD_END, WORD_START
from lettertag.runtime.tables import Vectors, VectorTable
from lettertag.runtime.vectors import UNKNOWN_ROW, WordIndex, WordVectors
from lettertag.training.progress import Progress
from lettertag.training.recipe import Recipe
from lettertag.training.vectors.compression import narrowed, quantise
from lettertag.training.vectors.files import Pretrained
from lettertag.training.vectors.sources import read_source

SENTENCE_EDGES = ["<s>", "</s>"]


class Vocabulary(NamedTuple):
    vectors: Vectors
    common_words: list[str]
    """Those that other text is likely to have, the most frequent first."""


def _without_variants(source: Pretrained, recipe: Recipe) -> Pretrained:
    """Leave out `THE` and `The` where falling back to `the` finds the same vector."""
    if recipe.case_fallback == "none" or source.tokenizer:
        return source
    row_of = dict(zip(reversed(source.words), source.rows[::-1].tolist(), strict=True))
    needed = [
        (lower := word.lower()) == word
        or not row_of[word] == row_of.get(lower) == row_of.get(word.title(), row_of[word])
        for word in source.words
    ]
    return source._replace(words=list(compress(source.words, needed)), rows=source.rows[needed])


def _table(source: Pretrained, recipe: Recipe) -> VectorTable:
    rows = quantise(narrowed(source.matrix, recipe.widest_vectors), recipe.vector_bits)
    if recipe.standardise_vectors:
        rows.column_means[:], rows.column_scales[:] = 0, 1
    if source.tokenizer:
        return PieceVectors(np.frombuffer(source.tokenizer.encode(), np.uint8), rows)
    return WordVectors(WordIndex.build(source.words, source.rows + 1), rows)


def _pretrained(sources: list[Pretrained], recipe: Recipe) -> Vocabulary:
    """Tables of whole words come first, since only they can be fine-tuned."""
    sources = sorted(sources, key=lambda source: bool(source.tokenizer))
    in_turn = zip_longest(*(source.words[: recipe.table_words] for source in sources))
    common = list(filter(None, chain.from_iterable(in_turn)))
    sources = [_without_variants(source, recipe) for source in sources]
    words = list(dict.fromkeys(chain.from_iterable(source.words for source in sources)))
    return Vocabulary(Vectors.of([_table(source, recipe) for source in sources], words), common)


def _with_learned_words(
    vectors: Vectors, counts: Counter[str], recipe: Recipe, rng: np.random.Generator
) -> Vectors:
    """Give each training word a row of its own in the first table, which is made if need be.

    Its rows are: the unknown word, the words whose vectors are learned, the pretrained words.
    """
    tables = vectors.tables
    if tables and isinstance(tables[0], WordVectors):
        old, others = tables[0], tables[1:]
    else:
        nothing = quantise(np.zeros((1, recipe.word_width), np.float32), 8)
        old, others = WordVectors(WordIndex.build([]), nothing), tables
    words, uses = map(list, zip(*counts.most_common(), strict=True))
    # A rare word with a pretrained vector is read with it later, and so must be trained with it.
    has_vector = (old.index.find(words, recipe.case_fallback) >= 0) & recipe.unseen_vectors
    words = list(compress(words, has_vector | (np.array(uses) >= recipe.min_word_count)))
    words += SENTENCE_EDGES * recipe.sentence_edges
    n_before = len(old.rows.learned)
    words = [
        w for w, row in zip(words, old.index.find(words), strict=True) if not 0 < row < n_before
    ]
    shape, bound = (len(words) + 1, old.rows.width), math.sqrt(3 / old.rows.width)
    normal = recipe.initialisation == "normal"
    learned = rng.normal(0, 0.1, shape) if normal else rng.uniform(-bound, bound, shape)
    found = np.insert(old.index.find(words, recipe.case_fallback), UNKNOWN_ROW, -1)
    learned[found >= 0] = old.rows.take(found[found >= 0])
    if n_before > 1:  # The table has been trained before.
        learned = np.vstack([old.rows.learned, learned[1:]])

    is_pretrained = old.index.rows >= n_before
    kept = ~is_pretrained | recipe.unseen_vectors
    moved = WordIndex(old.index.hashes[kept], (old.index.rows + len(words) * is_pretrained)[kept])
    index = WordIndex.build(words, n_before + np.arange(len(words))).before(moved)
    rows = replace(old.rows, learned=learned.astype(np.float32))
    if not (kept & is_pretrained).any():
        rows = replace(rows, codes=rows.codes[:0], row_scales=rows.row_scales[:0])
    return vectors._replace(tables=[WordVectors(index, rows), *others])


def coverage(vector_words: list[str], counts: Counter[str]) -> tuple[float, float]:
    """The share of the running and of the distinct words that have a vector as a whole."""
    covered = WordIndex.build(vector_words).find(list(counts), "any") >= 0
    return float(np.average(covered, weights=list(counts.values()))), float(covered.mean())


def choose_alphabet(counts: Counter[str], recipe: Recipe, first: list[int]) -> list[int]:
    chars: Counter[str] = Counter()
    for word, n in counts.items():
        chars.update(word * min(n, recipe.min_char_count))
    known = {char for char, n in chars.items() if n >= recipe.min_char_count}
    known |= {WORD_START, WORD_END} if recipe.word_edges else set()
    return first + sorted(set(map(ord, known)).difference(first))


def choose_vocabulary(
    sources: list[str],
    base: Model | None,
    counts: Counter[str],
    recipe: Recipe,
    seed: int,
    progress: Progress,
) -> Vocabulary:
    """The base's tables, if there is one, and then those of the sources."""
    wanted = {word.lower() for word, n in counts.items() if n >= recipe.min_word_count}
    read = [read_source(source, recipe.max_vectors, wanted) for source in sources]
    vectors, common = _pretrained(read, recipe)
    if base:
        words = list(dict.fromkeys(base.vocabulary["vectors"] + vectors.words))
        vectors = Vectors.of(base.vectors.tables + vectors.tables, words)
        common += base.vocabulary["training"]
    if sources:
        running, distinct = coverage(vectors.words, counts)
        progress.say(
            f"Vectors: {vectors.width} wide; coverage of the training words as wholes "
            f"{running:.1%} ({distinct:.1%} of distinct ones)."
        )
    if recipe.fine_tune or not vectors.tables or len(vectors.tables[0].rows.learned) > 1:
        vectors = _with_learned_words(vectors, counts, recipe, np.random.default_rng(seed))
    return Vocabulary(vectors, common)
