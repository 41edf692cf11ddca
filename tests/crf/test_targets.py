"""The loss where labels are incomplete, against a listing of every path."""

import itertools

import numpy as np
import pytest
import torch

from lettertag import Document, Span
from lettertag.crf.targets import Targets
from lettertag.nn.crf import Crf
from lettertag.text import schemes
from lettertag.text.annotation import TextSpans, WordTags
from lettertag.training.data import target_table
from lettertag.training.data.examples import TARGET, Examples
from lettertag.training.data.states import bioes_states
from lettertag.training.recipe import resolve

STATES = bioes_states("XY")


def legal_paths(n_words):
    return [
        list(tags)
        for tags in itertools.product(STATES, repeat=n_words)
        if schemes.encode(schemes.decode(tags), n_words, "BIOES") == list(tags)
    ]


PATHS = {n_words: legal_paths(n_words) for n_words in range(1, 5)}


def path_scores(scores, transitions):
    states = torch.tensor([list(map(STATES.index, path)) for path in PATHS[len(scores)]])
    route = torch.nn.functional.pad(states, (1, 1), value=len(STATES))
    emitted = scores.double()[range(len(scores)), states].sum(1)
    return emitted + transitions.double()[route[:, :-1], route[:, 1:]].sum(1)


def check(legal, targets, lengths, aimed_at, scale):
    """`aimed_at` gives the term of a sentence from its number and the scores of its paths."""
    torch.manual_seed(0)
    crf, scores = Crf(legal), (scale * torch.randn(sum(lengths), len(STATES))).requires_grad_()
    torch.nn.init.normal_(crf.weight)
    listed = [path_scores(own, crf.transitions()) for own in scores.split(lengths)]
    expected = sum(own.logsumexp(0) - aimed_at(number, own) for number, own in enumerate(listed))
    ours, theirs = (
        [loss.float(), *torch.autograd.grad(loss, [scores, crf.weight])]
        for loss in (crf(scores, targets, np.cumsum([0, *lengths])), expected)
    )
    torch.testing.assert_close(ours, theirs, atol=2e-4, rtol=1e-4)


def tagged(tags, **options):
    words = Document.from_words([["w"] * len(tags.split())])
    return words.with_annotation(WordTags([tags.split()], **options))


def answered(accepted, rejected):
    """Four words of which nothing else is known."""
    spans = [[Span(2 * a, 2 * b - 1, "", x) for a, b, x in s] for s in (accepted, rejected)]
    words = Document.from_words([["w"] * 4])
    unknown = [
        (at, at + 1) for at in (0, 2, 4, 6) if all(not s.start <= at < s.end for s in spans[0])
    ]
    return words.with_annotation(TextSpans(spans[0], unknown=unknown, rejected=spans[1]))


def agrees_in_bio(tags):
    def agrees(path):
        return all(a in ("?", b) for a, b in zip(tags.split(), schemes.as_bio(path), strict=True))

    return tagged(tags), agrees


def has(*chunks, without=()):
    return lambda path: (
        {*chunks} <= {*schemes.decode(path)} - {*without}
        and not ({*without} & {*schemes.decode(path)})
    )


REJECTED = [(0, 1, "X"), (0, 3, "Y"), (1, 3, "X"), (2, 4, "Y")]
CASES = [
    *map(
        agrees_in_bio, ["O ? ? O", "B-X ? O", "B-X I-X ? B-Y", "? B-Y O", "B-X I-X O", "B-X ? ? ?"]
    ),
    # A span's last word may be its only one, as conlleval reads an orphan.
    (tagged("? I-X O"), lambda path: path[1:] in (["E-X", "O"], ["S-X", "O"])),
    (tagged("S-X ? B-Y E-Y"), has((0, 1, "X"), (2, 4, "Y"))),
    (
        tagged("O B-X O O", complete_for=frozenset("X")),
        lambda path: [c for c in schemes.decode(path) if c[2] == "X"] == [(1, 2, "X")],
    ),
    (answered([(1, 3, "X")], []), has((1, 3, "X"))),
    (answered([], REJECTED), has(without=REJECTED)),
    (answered([(3, 4, "X")], REJECTED), has((3, 4, "X"), without=REJECTED)),
]


def examples_of(documents, **options):
    examples = Examples(documents, resolve("fast"), more_states=STATES, **options)
    targets = examples.targets.for_crf(np.concatenate(examples.sentences)[:, TARGET])
    return examples.legal, targets, list(map(len, examples.sentences))


@pytest.mark.parametrize("scale", [1, 15])
def test_every_path_that_agrees_with_the_labels_counts(monkeypatch, scale):
    monkeypatch.setattr(target_table, "MISSED_COST", 0)
    monkeypatch.setattr(target_table, "OTHER_LABEL_COST", 0)
    documents, agreeing = zip(*CASES, strict=True)
    legal, targets, lengths = examples_of(list(documents))

    def aimed_at(number, scores):
        return scores[list(map(agreeing[number], PATHS[lengths[number]]))].logsumexp(0)

    check(legal, targets, lengths, aimed_at, scale)


def test_each_missed_span_has_its_cost():
    legal, targets, lengths = examples_of([tagged("O O O B-X"), tagged("O O")], is_partial=True)
    marked = [{(3, 4, "X")}, set()]

    def aimed_at(number, scores):
        costs = []
        for chunks in (set(schemes.decode(path)) for path in PATHS[lengths[number]]):
            further = [end - start - 1 for start, end, _ in chunks - marked[number]]
            size = len(further) + target_table.FURTHER_WORD_SHARE * sum(further)
            costs.append(target_table.MISSED_COST * size if marked[number] <= chunks else np.inf)
        return (scores - torch.tensor(costs)).logsumexp(0)

    check(legal, targets, lengths, aimed_at, 1)


def test_taught_and_incomplete_sentences_share_a_batch():
    lengths, rng = [3, 2, 4, 1], np.random.default_rng(0)
    given = rng.normal(size=(sum(lengths), len(STATES))).astype(np.float32)
    is_taught = np.repeat([True, False, True, False], lengths)
    weights = [path_scores(own, torch.zeros(10, 10)) for own in torch.tensor(given).split(lengths)]

    def aimed_at(number, scores):
        own = weights[number]
        return (scores + own).logsumexp(0) if number % 2 else own.softmax(0) @ scores

    check(examples_of([tagged("B-X")])[0], Targets(given, is_taught), lengths, aimed_at, 1)
