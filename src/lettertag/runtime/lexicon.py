"""Lists as evidence (docs/lexicon.md). Training and tagging find it with this same code.

Each list gives each word some *cues*, and each cue adds a learned row to the word's scores.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.compiled import interpreted, kernel, read_only
from lettertag.errors import LettertagError
from lettertag.runtime.decoding.decoder import Sentences
from lettertag.runtime.rules.definition import NoLexiconError, TermList, entries_by_label
from lettertag.runtime.rules.terms import CAPITAL, FEW_CHARS, TermIndex
from lettertag.text.accents import composed

TRUST = "lexicon.trust"
"""The name among a model's weights of those rows. Shape (n_lists, N_CUES, n_scores)."""
_FIRST, _INNER, _LAST, _ONLY = range(4)
"""A word's role in an entry. Each of the groups below has a cue for each role."""
_LONGEST, _WITHIN_LONGER, _CUTS_WORD, _OTHER_CASE, _LOST_CAPITALS, _SHARED_WORD = range(0, 24, 4)
_SHARING_ENTRIES = np.array([1, 3, 10])
"""For each of these and each of three roles: so many other entries have the word in that role."""
N_CUES = _SHARED_WORD + 3 * len(_SHARING_ENTRIES)
_SHARED_BITS = (1 << np.arange(_SHARED_WORD, N_CUES, dtype=np.int32)).reshape(3, -1)
_WORD = re.compile(r"\w+")


class Listed(NamedTuple):
    """Where entries are, by first word and then longest first."""

    firsts: Array
    stops: Array
    entries: Array
    lists: Array
    cuts_word: Array
    has_other_case: Array


def words_within(firsts: Array, stops: Array) -> tuple[Array, Array, Array]:
    """Each word of these stretches: its stretch, its own number and its role."""
    lengths = stops - firsts
    owners = np.arange(len(lengths)).repeat(lengths)
    words = np.arange(len(owners)) + (stops - lengths.cumsum())[owners]
    opens, closes = words == firsts[owners], words == stops[owners] - 1
    return owners, words, np.array([_INNER, _FIRST, _LAST, _ONLY], np.int32)[opens + 2 * closes]


class Lexicon:
    """Lists with the same name count as one. A model's weights follow the names' order."""

    def __init__(self, lists: Collection[TermList]) -> None:
        by_name = entries_by_label(lists)
        entries = list(chain.from_iterable(by_name.values()))
        self.names, self.sizes = list(by_name), list(map(len, by_name.values()))
        self._index, self._list_ends = TermIndex(entries), np.cumsum(self.sizes)
        self._has_capitals = np.array([entry != entry.lower() for entry in entries], bool)
        learned = entries_by_label(own for own in lists if own.is_learned)
        self._count_shared_words(by_name, learned)

    def _count_shared_words(
        self, by_name: dict[str, list[str]], learned: dict[str, list[str]]
    ) -> None:
        """`Smith` ends many names, and so says something of a name that no list has.

        Later entries do not count: in a longer list, the same count would mean less.
        """
        rows: dict[str, int] = defaultdict(count(1).__next__)
        cells = []
        is_phrase: list[bool] = []
        for number, (name, entries) in enumerate(by_name.items()):
            own = learned.get(name, [])
            split = [tuple(_WORD.findall(entry.casefold())) for entry in composed(own)]
            counted = {entry for entry, words in zip(own, split, strict=True) if len(words) > 1}
            is_phrase += map(counted.__contains__, entries)
            phrases = [words for words in dict.fromkeys(split) if len(words) > 1]
            ends = np.cumsum([0, *map(len, phrases)])
            words = np.array(list(map(rows.__getitem__, chain.from_iterable(phrases))), np.int64)
            cells.append(
                (words * len(self.names) + number) * 3 + words_within(ends[:-1], ends[1:])[2]
            )
        self._rows, self._is_phrase = dict(rows), np.array(is_phrase, bool)
        self._counts = np.zeros((len(rows) + 1, len(self.names), 3), np.int8)
        used, counts = np.unique(np.concatenate(cells), return_counts=True)
        self._counts.flat[used] = counts.clip(max=127)

    def find(self, sentences: Sentences) -> Listed:
        """Spaces beside punctuation do not count, so it hardly matters how the words were split."""
        distinct, ids, bounds = sentences
        lengths = np.array(list(map(len, distinct)), np.int64)[ids]
        ends = (lengths + 1).cumsum() - 1
        starts, text = ends - lengths, " ".join(np.array(distinct, object)[ids].tolist())
        found = self._index.find(text)
        firsts, stops = ends.searchsorted(found.starts, "right"), starts.searchsorted(found.ends)
        listed = Listed(
            firsts,
            stops,
            found.terms,
            self._list_ends.searchsorted(found.terms, "right"),
            (found.starts != starts[firsts]) | (found.ends != ends[stops - 1]),
            found.differences & CAPITAL > 0,
        )
        kept = np.lexsort((-stops, firsts))
        kept = kept[(bounds[bounds.searchsorted(firsts, "right")] >= stops)[kept]]
        return Listed(*(column[kept] for column in listed))

    def cues(self, sentences: Sentences, keeps: Callable[[int], Array] | None = None) -> Array:
        """A bit for each cue. Shape (n_words, n_lists).

        Args:
            keeps: Says of so many stretches which to keep. For the others, no list has an entry.
        """
        listed, (distinct, ids, _) = self.find(sentences), sentences
        firsts, stops, entries, lists = listed[:4]
        owners, words, roles = words_within(firsts, stops)
        cells = words, lists[owners]

        rows = [self._rows.get(word.casefold().rstrip("."), 0) for word in distinct]
        counts = self._counts[rows]
        cues = _shared_cues(counts)[ids]
        # An entry's own words must not count as shared, or a match could not be left out.
        in_phrase, own_roles = self._is_phrase[entries][owners], np.zeros_like(cues)
        own = tuple(axis[in_phrase] for axis in cells)
        np.bitwise_or.at(own_roles, own, 1 << roles[in_phrase])
        taken = own_roles[own][:, None] >> np.arange(3) & 1
        cues[own] = _shared_cues(counts[ids[own[0]], own[1]] - taken)

        # Entries for the same stretch are neighbours, and stand or fall together.
        is_new = np.diff(firsts * (len(ids) + 1) + stops, prepend=-1) != 0
        stretches, reach = is_new.cumsum() - 1, stops[is_new]
        is_kept = keeps(len(reach)) if keeps else np.ones(len(reach), bool)
        is_within = reach <= np.maximum.accumulate(np.append(0, reach * is_kept))[:-1]
        groups = np.where(listed.cuts_word, _CUTS_WORD, is_within[stretches] * _WITHIN_LONGER)
        is_small = np.array([word == word.lower() for word in distinct], bool)[ids]
        n_capitals = np.append(0, (~is_small).cumsum())
        has_lost = self._has_capitals[entries] & (n_capitals[firsts] == n_capitals[stops])
        # The entry that fits best counts, so it is agreement that is gathered and then inverted.
        agreement = ~listed.has_other_case << _OTHER_CASE | ~has_lost << _LOST_CAPITALS
        bits = (1 << groups | agreement * (groups == _LONGEST)) * is_kept[stretches]
        np.bitwise_or.at(cues, cells, (bits[owners] << roles).astype(np.int32))
        longest = cues[cells] >> _LONGEST & 15
        cues[cells] ^= longest << _OTHER_CASE | longest << _LOST_CAPITALS
        return cues


def _shared_cues(counts: Array) -> Array:
    bits: Array = ((counts[..., None] >= _SHARING_ENTRIES) * _SHARED_BITS).sum((-2, -1), np.int32)
    return bits


@kernel
def _add_rows(scores: Array, cues: Array, trust: Array) -> None:
    for word in range(len(cues)):
        for number in range(len(trust)):
            bits, cue = int(cues[word, number]), 0
            while bits:
                if bits & 1:
                    for state in range(trust.shape[2]):
                        scores[word, state] += trust[number, cue, state]
                bits, cue = bits >> 1, cue + 1


class Evidence:
    """A `Network.add_evidence`."""

    def __init__(self, lexicon: Lexicon, trust: Array) -> None:
        self._lexicon, self._trust = lexicon, read_only(trust)

    @classmethod
    def of(
        cls,
        saved: Sequence[TermList],
        more: Sequence[TermList],
        weights: dict[str, Array],
        *,
        jit: bool,
    ) -> Evidence:
        """For a saved model, whose lists are extended by `more`."""
        if not (names := sorted({own.label for own in saved})):
            raise NoLexiconError
        if unknown := [own.label for own in more if own.label not in names]:
            raise LettertagError(
                f"The model was trained with no list {unknown[0]}, and so cannot weigh one. Extend "
                f"one of its own ({', '.join(names)}), or make the list a rule with --terms."
            )
        lists = dict.fromkeys([*saved, *more])
        with interpreted(not jit and sum(len(own.lines) for own in lists) < FEW_CHARS):
            return cls(Lexicon(lists), weights[TRUST])

    def __call__(self, sentences: Sentences, scores: Array) -> None:
        n_lists, n_cues, width = self._trust.shape
        if (n_lists, n_cues) != (len(self._lexicon.names), N_CUES) or width > scores.shape[1]:
            raise ValueError("the weights of the lists do not fit")  # No kernel would notice.
        _add_rows(scores, self._lexicon.cues(sentences), self._trust)
