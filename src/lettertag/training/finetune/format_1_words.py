"""Starting from a model of format 1, which saved its rare words, without passing those on."""

from collections.abc import Collection

import numpy as np

from lettertag.arrays import Array
from lettertag.runtime.model import Model
from lettertag.runtime.words.table import respeller
from lettertag.runtime.words.vectors import VectorRows, WordIndex, WordVectors
from lettertag.training.vectors.learned import SENTENCE_EDGES, pretrained_index, without_rows

_ROWS_AT_ONCE = 2048


def _pretrained_words(base: Model, table: WordVectors) -> WordIndex:
    """Those of the first table, which come first in the list of all the tables' words."""
    listed = base.vectors.words if len(table.rows.codes) else []
    is_absent = np.append(table.index.find(listed) < 0, True)
    return WordIndex.build(listed[: is_absent.argmax()])


def repeated_words(base: Model, fewest: int) -> list[str]:
    """Those that its text surely had `fewest` times.

    It saved no counts. But its vocabulary is sorted by frequency, and a word that has a learned
    vector and no pretrained one met `min_word_count`, unless copies of the text were counted too.
    """
    words, record, table = base.training_words or [], base.training, base.vectors.tables[0]
    if fewest == 1:
        return words
    is_own_list = not record["started_from"] or "'s vectors" in record["started_from"]
    is_count_sure = not record["soft_labels"] and record["recipe"]["min_word_count"] >= fewest
    if not (is_own_list and is_count_sure and isinstance(table, WordVectors)):
        return []
    rows = table.index.find(words)
    met_count = (rows > 0) & (rows < len(table.rows.learned))
    met_count &= np.array([word.isalpha() for word in words], bool)  # Others may be respelled.
    met_count &= _pretrained_words(base, table).find(words, "any") < 0
    return words[: np.flatnonzero(met_count).max(initial=-1) + 1]


def _nearest_pretrained(rows: VectorRows, vectors: Array) -> Array:
    """The number of the pretrained vector with the highest cosine to each."""
    best, nearest = np.full(len(vectors), -np.inf), np.zeros(len(vectors), np.int32)
    for start in range(0, len(rows.codes), _ROWS_AT_ONCE):
        numbers = np.arange(start, min(start + _ROWS_AT_ONCE, len(rows.codes)))
        block = rows.take(numbers + len(rows.learned))
        products = vectors @ (block / np.linalg.norm(block, axis=1, keepdims=True).clip(1e-9)).T
        is_better = (highest := products.max(axis=1)) > best
        best[is_better], nearest[is_better] = (
            highest[is_better],
            numbers[products.argmax(1)][is_better],
        )
    return nearest


def with_rows_of(base: Model, table: WordVectors, savable: Collection[str]) -> WordVectors:
    """The base's first table, with learned rows for no other words than these.

    A learned row replaced its word's link to a pretrained one, which is found again by its cosine.
    """
    respell = respeller(base.config.conventions.respellings, base.config.zero_digits)
    kept = WordIndex.build([*respell(list(savable)), *SENTENCE_EDGES]).hashes
    hashes, rows = table.index.hashes, table.index.rows
    dropped = (rows < len(table.rows.learned)) & ~np.isin(hashes, kept)
    is_public = dropped & np.isin(hashes, _pretrained_words(base, table).hashes)
    origins = _nearest_pretrained(table.rows, table.rows.learned[rows[is_public]])
    pretrained = pretrained_index(table).before(WordIndex(hashes[is_public], origins))
    return without_rows(table, hashes[dropped], pretrained)
