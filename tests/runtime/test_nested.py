"""Decoding the layers of a nested model, from scores that are given."""

import itertools

import numpy as np
import pytest
from msgspec.structs import replace

from lettertag import Document, Tagger
from lettertag.crf.moves import bioes_legality
from lettertag.runtime import batching
from lettertag.runtime.config import Nesting
from lettertag.runtime.decoding import decoder
from lettertag.runtime.decoding.decoder import Network
from lettertag.runtime.model import Model
from lettertag.runtime.options import Options
from lettertag.runtime.rules.definition import Rules
from lettertag.text import schemes
from lettertag.training.data.states import bioes_states

STATES = bioes_states("XY")
LEGAL = np.where(bioes_legality(2), 0, -np.inf)
# Each word's tag in two layers, and how sure each is.
BANK = {
    "the": [("O", 9), ("O", 9)],
    "Bank": [("B-X", 3), ("O", 9)],
    "of": [("I-X", 3), ("O", 9)],
    "Oslo": [("E-X", 3), ("S-Y", 20)],
    "fell": [("O", 9), ("O", 9)],
    "Kiel": [("S-X", 9), ("S-Y", 9)],
}
TEXT = "the Bank of Oslo fell"


@pytest.fixture(scope="module")
def scripted():
    base = replace(Model("en-ner").config, states=STATES, calibration=(1.0, 0.0))

    def make(scores_of=None, nesting=Nesting(2), moves=LEGAL, context=0.0, **options):  # noqa: B008
        scores_of = scores_of or (
            lambda word: [sure * (np.array(STATES) == tag) for tag, sure in BANK[word]]
        )
        network = Network(
            lambda words: np.array([np.ravel(scores_of(word)) for word in words], np.float32),
            lambda vectors, word_ids, _: vectors[word_ids],
            moves,
        )
        config = replace(base, nesting=nesting, context_weight=context)
        return Tagger(config, network, Options(**options))

    return make


def labelled(spans):
    return [(span.text, span.label) for span in spans]


def best_by_enumeration(scores, moves, edge):
    """The best path's spans, with their probabilities."""
    paths = np.array(list(itertools.product(range(len(STATES)), repeat=len(scores))))
    routes = np.pad(paths, [(0, 0), (1, 1)], constant_values=edge)
    totals = scores[range(len(scores)), paths].sum(1) + moves[routes[:, :-1], routes[:, 1:]].sum(1)
    weights, best = np.exp(totals) / np.exp(totals).sum(), paths[totals.argmax()]
    return {
        (a, b, label): weights[(paths[:, a:b] == best[a:b]).all(1)].sum()
        for a, b, label in schemes.decode([STATES[state] for state in best])
    }


def test_spans_and_scores_are_those_of_enumerating_each_layer(scripted):
    depths = []
    for seed in range(80):
        rng, words = np.random.default_rng(seed), list("abcd")
        scores, moves = rng.normal(0, 3, (4, 3, 9)), LEGAL + rng.normal(size=LEGAL.shape)
        scores[:, 0, STATES.index("I-X")] += 5
        expected = holders = best_by_enumeration(scores[:, 0], moves, len(STATES))
        for depth in (1, 2):
            inner = {
                (first + a, first + b, label): chance
                for first, stop, outer in holders
                for (a, b, label), chance in best_by_enumeration(
                    scores[first:stop, depth], moves, 0
                ).items()
                if (first + a, first + b, label) != (first, stop, outer) and stop - first > 1
            }
            ends = {chunk[:2] for chunk in expected}
            kept = {c: chance for c, chance in inner.items() if chance > 0.4 and c[:2] not in ends}
            expected, holders = expected | kept, inner
            depths += [depth] * len(kept)
        tagger = scripted(dict(zip(words, scores, strict=True)).get, Nesting(3), moves)
        for given in " ".join(words), Document.from_words([words]):
            spans = tagger.tag(given).all_spans
            found = {(s.start // 2, (s.end + 1) // 2, s.label): s.score for s in spans}
            assert found == pytest.approx(expected, abs=1e-4)
    assert depths.count(1) > 10
    assert depths.count(2) > 1


def test_no_span_crosses_another_in_any_window_block_or_batch(scripted, monkeypatch):
    monkeypatch.setattr(batching, "WINDOW_WORDS", 12)
    monkeypatch.setattr(batching, "_MARGIN_WORDS", 1)
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 4, (50, 3, 9)) + 5 * np.char.startswith(STATES, "I") * [[1], [0.5], [0]]
    documents = [
        Document.from_words(rng.integers(50, size=(3, length)).astype(str).tolist())
        for length in rng.integers(1, 60, 40)
    ]

    def tagged(each_alone):
        tagger = scripted(lambda word: scores[int(word)], Nesting(3, [("X", "Y")]), context=2.0)
        found = map(tagger.tag, documents) if each_alone else tagger.tag_many(documents)
        return [(document.spans, document.all_spans) for document in found]

    whole = tagged(each_alone=False)
    monkeypatch.setattr(decoder, "BLOCK_WORDS", 20)
    assert tagged(each_alone=True) == whole
    assert sum(len(every) - len(outer) for outer, every in whole) > 300
    for document, (outer, every) in zip(documents, whole, strict=True):
        arranged = Document(document.text, spans=every)
        assert (arranged.spans, arranged.all_spans, arranged.set_aside) == (outer, every, [])


def test_only_labels_that_shared_their_words_in_training_do(scripted):
    assert labelled(scripted().tag("Kiel").all_spans) == [("Kiel", "X")]
    document = scripted(nesting=Nesting(2, [("X", "Y")])).tag("Kiel")
    assert labelled(document.all_spans) == [("Kiel", "X"), ("Kiel", "Y")]
    assert labelled(document.spans) == [("Kiel", "X")]


def test_a_span_outlives_a_holder_whose_score_is_too_low(scripted):
    bank, oslo = scripted().tag(TEXT).all_spans
    assert bank.score < 0.99 < oslo.score
    assert scripted().tag_words([TEXT.split()]) == [["O", "B-X", "I-X", "I-X", "O"]]
    strict = scripted(min_score=0.99)
    assert strict.tag(TEXT).spans == [oslo]
    assert strict.tag_words([TEXT.split(), []]) == [["O", "O", "O", "B-Y", "O"], []]


def test_nested_spans_have_their_own_calibration(scripted):
    plain = scripted().tag(TEXT).all_spans
    bank, oslo = scripted(nesting=Nesting(2, calibration=(0.1, -2.0))).tag(TEXT).all_spans
    odds = plain[1].score / (1 - plain[1].score)
    assert bank == plain[0]
    assert oslo.score == pytest.approx(1 / (1 + np.exp(2) * odds**-0.1), abs=0.01)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("Bank", [("Bank of Oslo", "X"), ("Bank", "R"), ("Oslo", "Y")]),
        ("Oslo", [("Bank of Oslo", "X"), ("Oslo", "R")]),
        ("Bank of Oslo", [("Bank of Oslo", "R"), ("Oslo", "Y")]),
        ("the Bank", [("the Bank", "R"), ("Oslo", "Y")]),
        ("Oslo fell", [("Oslo fell", "R"), ("Oslo", "Y")]),
        (TEXT, [(TEXT, "R"), ("Bank of Oslo", "X"), ("Oslo", "Y")]),
    ],
)
def test_a_match_displaces_only_what_crosses_or_equals_it(scripted, term, expected):
    tagger = scripted(rules=Rules.of(terms={"R": [term]}))
    for given in TEXT, Document.from_words([TEXT.split()]):
        assert labelled((document := tagger.tag(given)).all_spans) == expected
    assert tagger.tag_words([TEXT.split()]) == [document.sentences[0].tags]
