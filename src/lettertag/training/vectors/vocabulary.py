"""Choosing the characters and words that a model knows, and their first vectors."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, compress, zip_longest
from typing import NamedTuple

import numpy as np

from lettertag.runtime.catalogue import DEFAULT_MODEL
from lettertag.runtime.model import Model
from lettertag.runtime.tables import Vectors, VectorTable
from lettertag.runtime.words.pieces import PieceVectors
from lettertag.runtime.words.spelling import WORD_END, WORD_START
from lettertag.runtime.words.vectors import WordIndex, WordVectors
from lettertag.training.privacy import by_frequency
from lettertag.training.progress import Progress
from lettertag.training.recipe import Recipe
from lettertag.training.vectors import learned
from lettertag.training.vectors.compression import narrowed, quantise
from lettertag.training.vectors.files import Pretrained
from lettertag.training.vectors.sources import read_source


class Inherited(NamedTuple):
    """What a model to start from passes on."""

    vectors: Vectors
    public_words: list[str]
    n_extra: int


class Vocabulary(NamedTuple):
    vectors: Vectors
    storable_words: list[str]
    """The most useful first. To store them says nothing of the text that `vectors` does not."""
    n_extra: int
    """How many pretrained words are kept only because the text has them."""
    rare_words: list[str]
    """They have learned rows in training alone."""
    pretrained: WordIndex | None
    """The first table's index from before it had rows to learn, if it has any."""

    def for_saving(self, trained: Vectors) -> Vectors:
        first, *others = trained.tables
        if self.pretrained is None or not isinstance(first, WordVectors):
            return trained
        rare = WordIndex.build(self.rare_words).hashes
        return trained._replace(
            tables=[learned.without_rows(first, rare, self.pretrained), *others]
        )


def in_turn(lists: Iterable[list[str]]) -> list[str]:
    """Lists that are each sorted by frequency, as one."""
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*lists)))))


def public_words(model: Model) -> list[str]:
    """Words that a model's text is likely to have, from lists that are not of that text."""
    if model.is_built_in:
        return model.training_words or model.vectors.words
    listed, english = model.vectors.words, Model(DEFAULT_MODEL).training_words or []
    # Lists of vectors leave out most capitalised forms, and are only roughly sorted.
    is_covered = WordIndex.build(listed).find(english, "any") >= 0
    return in_turn([list(compress(english, is_covered)), listed])


def _without_variants(source: Pretrained, recipe: Recipe) -> Pretrained:
    """Leave out `THE` and `The` where falling back to `the` finds the same vector."""
    if recipe.architecture.case_fallback == "none" or source.tokenizer:
        return source
    row_of = dict(zip(reversed(source.words), source.rows[::-1].tolist(), strict=True))
    needed = [
        (lower := word.lower()) == word
        or not row_of[word] == row_of.get(lower) == row_of.get(word.title(), row_of[word])
        for word in source.words
    ]
    return source._replace(words=list(compress(source.words, needed)), rows=source.rows[needed])


def _table(source: Pretrained, recipe: Recipe) -> VectorTable:
    rows = quantise(narrowed(source.matrix, recipe.words.widest_vectors), recipe.words.vector_bits)
    if recipe.words.standardise_vectors:
        rows.column_means[:], rows.column_scales[:] = 0, 1
    if source.tokenizer:
        return PieceVectors(np.frombuffer(source.tokenizer.encode(), np.uint8), rows)
    return WordVectors(WordIndex.build(source.words, source.rows + 1), rows)


def _pretrained(sources: list[Pretrained], recipe: Recipe) -> tuple[Vectors, list[str]]:
    """The tables, and the frequent words. Only a first table of whole words can be fine-tuned."""
    sources = sorted(sources, key=lambda source: bool(source.tokenizer))
    common = in_turn(source.words[: recipe.saving.table_words] for source in sources)
    sources = [_without_variants(source, recipe) for source in sources]
    words = list(dict.fromkeys(chain.from_iterable(source.words for source in sources)))
    return Vectors.of([_table(source, recipe) for source in sources], words), common


def _with_learned_words(
    vocabulary: Vocabulary, shown: list[str], seen: Counter[str], recipe: Recipe, seed: int
) -> Vocabulary:
    """Give training words rows of their own in the first table, which is made if need be."""
    tables = vocabulary.vectors.tables
    if tables and learned.is_trained_on(first := tables[0], recipe):
        old, others = first, tables[1:]
    else:
        nothing = quantise(np.zeros((1, recipe.words.word_width), np.float32), 8)
        old, others = WordVectors(WordIndex.build([]), nothing), tables
    words = learned.words_to_learn(old, shown, seen, recipe)
    table = learned.with_rows(old, words, recipe, np.random.default_rng(seed))
    fewest, own = recipe.saving.min_saved_count, set(words).difference(learned.SENTENCE_EDGES)
    return vocabulary._replace(
        vectors=vocabulary.vectors._replace(tables=[table, *others]),
        storable_words=[
            *(word for word in by_frequency(seen, fewest) if word in own),
            *vocabulary.storable_words,
        ],
        rare_words=[word for word in own if seen[word] < fewest],
        pretrained=learned.pretrained_index(old if recipe.words.unseen_vectors else table),
    )


def coverage(vector_words: list[str], counts: Counter[str]) -> tuple[float, float]:
    """The share of the running and of the distinct words that have a vector as a whole."""
    covered = WordIndex.build(vector_words).find(list(counts), "any") >= 0
    return float(np.average(covered, weights=list(counts.values()))), float(covered.mean())


def choose_alphabet(counts: Counter[str], recipe: Recipe, first: list[int]) -> list[int]:
    chars: Counter[str] = Counter()
    for word, n in counts.items():
        chars.update(word * min(n, recipe.words.min_char_count))
    known = {char for char, n in chars.items() if n >= recipe.words.min_char_count}
    known |= {WORD_START, WORD_END} if recipe.architecture.word_edges else set()
    return first + sorted(set(map(ord, known)).difference(first))


def choose_vocabulary(
    sources: list[str],
    base: Inherited | None,
    shown: list[str],
    seen: Counter[str],
    recipe: Recipe,
    *,
    seed: int,
    progress: Progress,
) -> Vocabulary:
    """The base's tables, if there is one, and then those of the sources.

    Args:
        shown: The words that the network is trained on, the most frequent first.
        seen: How often each is in the user's own text, with no copies or made-up sentences.
    """
    fewest = max(recipe.words.min_word_count, recipe.saving.min_saved_count)
    wanted = {word.lower() for word, n in seen.items() if n >= fewest}
    read = [read_source(source, recipe.words.max_vectors, wanted) for source in sources]
    vectors, common = _pretrained(read, recipe)
    if base:
        words = list(dict.fromkeys(base.vectors.words + vectors.words))
        vectors = Vectors.of(base.vectors.tables + vectors.tables, words)
        common += base.public_words
    if sources:
        running, distinct = coverage(vectors.words, seen)
        progress.say(
            f"Vectors: {vectors.width} wide; coverage of the training words as wholes "
            f"{running:.1%} ({distinct:.1%} of distinct ones)."
        )
    n_extra = sum(source.n_extra for source in read) + (base.n_extra if base else 0)
    vocabulary = Vocabulary(vectors, common, n_extra, [], None)
    is_asked = recipe.words.fine_tune or recipe.words.own_vectors
    if is_asked or not vectors.tables or vectors.tables[0].rows.learned.any():
        return _with_learned_words(vocabulary, shown, seen, recipe, seed)
    return vocabulary
