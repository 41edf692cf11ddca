"""Training sentences as arrays of numbers, and the batches of one epoch."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count, groupby, pairwise
from operator import itemgetter

import numpy as np

from lettertag.arrays import Array
from lettertag.crf.moves import bioes_legality
from lettertag.errors import LettertagError
from lettertag.limits import MAX_DISTINCT_TAGS, TOO_MANY_TAGS
from lettertag.runtime.batching import grouped
from lettertag.runtime.config import Nesting
from lettertag.text import schemes
from lettertag.text.document import Document, kind_of
from lettertag.text.layers import Inside, insides
from lettertag.text.schemes import Chunk
from lettertag.text.sentence import Sentence
from lettertag.text.sentences import STOPS
from lettertag.training.data.gaps import Gaps, gaps_in, informative_sentences
from lettertag.training.data.listed_spans import Entries, ListedSpans, words_of
from lettertag.training.data.nesting import are_flat, layers_of
from lettertag.training.data.soft_labels import SoftLabels
from lettertag.training.data.states import bioes_states
from lettertag.training.data.target_table import TargetTable
from lettertag.training.recipe import Recipe

LONGEST_EXAMPLE = 300
"""A longer sentence is trained on in pieces."""
_LONGEST_RUN_ON = 60
WORD, TARGET = 0, 1
NO_TARGET = -1
"""In an inner layer, which then learns nothing from the sentence."""
_RECASINGS = {str.lower: 0.7, str.upper: 0.2, str.capitalize: 0.1}


def _has_stop(sentence: Sentence) -> bool:
    """At its end, or before a closing quote or bracket."""
    return any(word.startswith(tuple(STOPS)) for word in sentence.words[-2:])


def _pieces(sentence: Sentence, has_spans: bool) -> Iterator[slice]:
    """Cut between spans, unless a single span is too long."""
    start, tags = 0, sentence.tags
    while start < len(tags):
        end = min(start + LONGEST_EXAMPLE, len(tags))
        if has_spans and end < len(tags):
            end = next((at for at in range(end, start, -1) if tags[at][0] != "I"), end)
        yield slice(start, end)
        start = end


def _words_in(chunks: Iterable[Chunk]) -> set[int]:
    return {at for start, end, _ in chunks for at in range(start, end)}


class Examples:
    """Each sentence is an array with a row for each word: its number, and a target for each layer.

    `TargetTable` says what a target means.

    Args:
        more_states: To have besides those that the documents need.
        is_partial: Whether spans may have been missed anywhere.
        entries: Of lists, to swap in for the spans of their labels.
    """

    def __init__(
        self,
        documents: list[Document],
        recipe: Recipe,
        soft: SoftLabels | None = None,
        more_states: Sequence[str] = (),
        *,
        is_partial: bool = False,
        nesting: Nesting | None = None,
        entries: Entries | None = None,
    ) -> None:
        self._recipe, self.nesting = recipe, nesting
        self.has_spans = kind_of(documents) == "spans"
        by_document = list(map(informative_sentences, documents))
        sentences = list(chain.from_iterable(by_document))
        self.counts = Counter(word for sentence in sentences for word in sentence.spellings)
        self.counts.update(chain.from_iterable(soft.sentences if soft else ()))
        entries = {} if nesting else entries or {}  # Nobody says what spans lie within an entry.
        frequent = (word for word, _ in self.counts.most_common())
        self.words = list(dict.fromkeys(chain(frequent, words_of(entries))))
        written = {tag for s in sentences for tag in s.written_tags or s.tags}
        if len(written) > MAX_DISTINCT_TAGS:
            raise LettertagError(f"The training data {TOO_MANY_TAGS}")
        as_bioes = self.has_spans and recipe.architecture.scheme == "bioes"
        if self.has_spans and (is_partial or schemes.UNKNOWN in written):
            written = written - {schemes.UNKNOWN} | {schemes.OUTSIDE}
        self.states = sorted({*written, *more_states})
        if as_bioes:
            tags = list({tag for sentence in sentences for tag in sentence.tags} | {*more_states})
            labels = {label for *_, label in schemes.decode(tags)}
            labels.update(span.label for d in documents if nesting for span in d.all_spans)
            self.states = bioes_states(labels)
        self.legal = np.ones((len(self.states) + 1,) * 2, bool)
        if as_bioes and recipe.architecture.forbid_illegal:
            self.legal = bioes_legality(len(self.states) // 4)

        numbers = dict(zip(self.words, count()))
        self._recasings = [
            np.array([numbers.setdefault(recase(word), len(numbers)) for word in self.words])
            for recase in (_RECASINGS if recipe.regularisation.case_noise else ())
        ]
        self.spellings = list(numbers)
        """The words, then their other cases."""
        word_ids = numbers.__getitem__
        taught = soft.scores_of(self.states) if soft else None
        self.targets = TargetTable(self.states, is_partial=is_partial, taught=taught)
        self.untaught_states = [state for state in self.states if soft and state not in soft.tags]
        self.anchors = soft.anchors if soft else None
        self.listed = ListedSpans(entries, self.spellings, self.targets)
        self.sentences: list[Array] = []
        self._run_ons: list[int] = []
        """The sentences that have no stop to divide them from the next of their document."""
        self._mentions: defaultdict[str, list[tuple[int, int, int]]] = defaultdict(list)
        flat = are_flat(documents) if nesting else [True] * len(documents)
        for document, own, is_flat in zip(documents, by_document, flat, strict=True):
            inside = {
                id(document.sentences[number]): found
                for number, found in (insides(document).by_sentence if nesting else {}).items()
            }
            for sentence, gaps in zip(
                own, gaps_in(document, own, self.targets.labels), strict=True
            ):
                spellings = sentence.spellings
                for piece in _pieces(sentence, self.has_spans):
                    targets = self._columns(
                        sentence, piece, gaps.within(piece), inside.get(id(sentence)), as_bioes
                    )
                    if is_flat:  # Or its sentences with no span would teach the inner layers O.
                        targets[1:] = [[NO_TARGET] * len(column) for column in targets[1:]]
                    words = list(map(word_ids, spellings[piece]))
                    self.sentences.append(np.array([words, *targets]).T)
                if as_bioes and sentence is not own[-1] and not _has_stop(sentence):
                    self._run_ons.append(len(self.sentences) - 1)
        next_target = count(len(self.states))
        for words_taught in soft.sentences if soft else ():
            whole = np.array(list(zip(map(word_ids, words_taught), next_target, strict=False)))
            if nesting:  # A teacher gives only the outermost spans.
                whole = np.pad(
                    whole, [(0, 0), (0, nesting.n_layers - 1)], constant_values=NO_TARGET
                )
            self.sentences += np.array_split(whole, -(-len(whole) // LONGEST_EXAMPLE))

    def _columns(
        self, sentence: Sentence, piece: slice, gaps: Gaps, inside: Inside | None, as_bioes: bool
    ) -> list[list[int]]:
        """Each layer's targets for the example that is about to be added."""
        if not as_bioes:
            tags = (sentence.written_tags or sentence.tags)[piece]
            return [self.targets.column_of_tags(tags, gaps)]
        chunks, inner = schemes.decode(sentence.tags[piece]), []
        n_words = piece.stop - piece.start
        if self.nesting:
            nested, unknown = inside.within(piece) if inside else Inside([], [])
            chunks, *layers = layers_of(chunks + nested, self.nesting)
            inner = [[NO_TARGET] * n_words for _ in layers]
            if nested or not unknown:
                inner = self._inner_columns([chunks, *layers], n_words, gaps, {*unknown})
        for start, end, label in chunks:
            if not any(gaps.open_edges((start, end, label))):
                self._mentions[label].append((len(self.sentences), start, end))
        return [self.targets.column(chunks, n_words, gaps), *inner]

    def _inner_columns(
        self, layers: list[list[Chunk]], n_words: int, gaps: Gaps, unknown: set[int]
    ) -> list[list[int]]:
        """What may have gone unmarked between spans may have within them too."""
        columns = []
        for above, chunks in pairwise(layers):
            column = self.targets.column(chunks, n_words, gaps)
            for at in _words_in(above) - _words_in({*chunks} - {*above}):
                column[at] = self.targets.or_unmarked(column[at], gaps, is_unknown=at in unknown)
            columns.append(column)
        return columns

    def batches(self, rng: np.random.Generator) -> list[list[Array]]:
        swapped = self._swap_mentions(rng)
        if self._recasings:
            self._change_case(swapped, rng)
        if self._recipe.regularisation.run_on_rate:
            swapped = self._run_together(swapped, rng)
        sentences = [swapped[number] for number in rng.permutation(len(swapped))]
        size = int(self._recipe.optimisation.batch_size)
        if self._recipe.optimisation.batching == "similar":
            batches = list(grouped(sorted(sentences, key=len), lambda s: len(s) - 1, size))
        else:
            runs = [sentences]
            if self._recipe.optimisation.batching == "equal":
                runs = [list(run) for _, run in groupby(sorted(sentences, key=len), len)]
            batches = [run[at : at + size] for run in runs for at in range(0, len(run), size)]
        return [batches[number] for number in rng.permutation(len(batches))]

    def _run_together(self, sentences: list[Array], rng: np.random.Generator) -> list[Array]:
        """Join some sentences as the tokenizer would, in a text that has lost its line breaks."""
        is_chosen = rng.random(len(self._run_ons)) < self._recipe.regularisation.run_on_rate
        following = {number + 1 for number in compress(self._run_ons, is_chosen)}
        joined: list[Array] = []
        for number, sentence in enumerate(sentences):
            if number in following and len(joined[-1]) + len(sentence) <= _LONGEST_RUN_ON:
                joined[-1] = np.vstack([joined[-1], sentence])
            else:
                joined.append(sentence)
        return joined

    def _change_case(self, sentences: list[Array], rng: np.random.Generator) -> None:
        chosen = np.flatnonzero(rng.random(len(sentences)) < self._recipe.regularisation.case_noise)
        ways = rng.choice(len(_RECASINGS), len(chosen), p=list(_RECASINGS.values()))
        for number, way in zip(chosen, ways, strict=True):
            sentences[number] = changed = sentences[number].copy()
            changed[:, WORD] = self._recasings[way][changed[:, WORD]]

    def _swap_mentions(self, rng: np.random.Generator) -> list[Array]:
        """Replace some spans by others of the same label, so that context has to be learned."""
        swaps = []
        for label, mentions in self._mentions.items():
            chosen = np.flatnonzero(
                rng.random(len(mentions)) < self._recipe.regularisation.swap_rate
            )
            donors = rng.integers(len(mentions), size=len(chosen))
            for a, b in zip(chosen, donors, strict=True):
                old, new = (self.sentences[n][x:y] for n, x, y in (mentions[a], mentions[b]))
                entry = self.listed.draw(label, old[:, WORD], len(mentions), rng)
                swaps.append((mentions[a], new if entry is None else entry))
        sentences = list(self.sentences)
        for (number, start, end), new in sorted(swaps, key=itemgetter(0), reverse=True):
            old = sentences[number]
            sentences[number] = np.vstack([old[:start], new, old[end:]])
        return sentences
