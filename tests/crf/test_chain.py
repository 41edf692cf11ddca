"""The CRF against a listing of every possible sequence of states."""

import itertools

import numpy as np
import pytest
import torch

from lettertag.crf import Chain
from lettertag.nn.crf import Crf
from lettertag.training.data.states import bioes_states, legal_bioes_transitions

LENGTHS = [3, 1, 4, 2]
BOUNDS = np.cumsum([0, *LENGTHS])
MASKS = {"free": np.ones((4, 4), bool), "bioes": legal_bioes_transitions(bioes_states(["X"]))}


@pytest.fixture(params=itertools.product(MASKS, [0, 1], [1, 20]), ids=str)
def problem(request):
    mask, seed, scale = request.param
    legal, rng = MASKS[mask], np.random.default_rng(seed)
    scores = (scale * rng.normal(size=(BOUNDS[-1], len(legal) - 1))).astype(np.float32)
    return scores, np.where(legal, rng.normal(size=legal.shape), -np.inf).astype(np.float32)


def listing(scores, transitions):
    """Every path through one sentence, and its score."""
    edge = scores.shape[1]
    paths = list(itertools.product(range(edge), repeat=len(scores)))
    totals = [
        sum(scores[t, state] for t, state in enumerate(path))
        + sum(transitions[a, b] for a, b in itertools.pairwise([edge, *path, edge]))
        for path in paths
    ]
    return np.array(paths), torch.stack(totals)


def listings(scores, transitions):
    scores, transitions = torch.as_tensor(scores).double(), torch.as_tensor(transitions).double()
    return [listing(sentence, transitions) for sentence in scores.split(LENGTHS)]


@pytest.mark.parametrize("jit", [True, False])
def test_best_path_marginals_and_steps(problem, jit):
    scores, transitions = problem
    chain = Chain(transitions, jit=jit)
    path = chain.best_path(scores, BOUNDS)
    posterior = chain.posterior(scores, BOUNDS, path=path)
    listed = listings(scores, transitions)
    assert posterior.log_partition == pytest.approx(sum(t.logsumexp(0) for _, t in listed).item())
    for (paths, totals), start, end in zip(listed, BOUNDS, BOUNDS[1:], strict=False):
        probabilities = totals.softmax(0).numpy()
        assert path[start:end].tolist() == paths[probabilities.argmax()].tolist()
        one_hot = np.eye(scores.shape[1])[paths]
        expected = np.einsum("p,pts->ts", probabilities, one_hot)
        np.testing.assert_allclose(posterior.marginals[start:end], expected, atol=1e-6)
        whole = posterior.marginals[start, path[start]] * posterior.steps[start + 1 : end].prod()
        assert whole == pytest.approx(probabilities.max(), rel=1e-5)


def test_loss_and_gradient(problem):
    scores, transitions = problem
    legal = np.isfinite(transitions)
    gold = Chain(transitions).best_path(-scores, BOUNDS).astype(np.int64)
    crf = Crf(legal)
    crf.weight.data = torch.tensor(np.where(legal, transitions, 0))
    scores = torch.tensor(scores, requires_grad=True)

    expected = 0
    for (paths, totals), answer in zip(
        listings(scores, crf.transitions()), np.split(gold, BOUNDS[1:-1]), strict=True
    ):
        expected += totals.logsumexp(0) - totals[(paths == answer).all(axis=1).argmax()]
    loss = crf(scores, gold, BOUNDS)
    assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
    torch.testing.assert_close(
        torch.autograd.grad(3 * loss, [scores, crf.weight]),
        torch.autograd.grad(3 * expected, [scores, crf.weight]),
    )


def test_a_long_sentence_with_huge_scores_stays_finite_and_legal():
    legal = legal_bioes_transitions(bioes_states("XY"))
    scores = np.random.default_rng(0).normal(0, 1e4, (5000, 9)).astype(np.float32)
    chain, bounds = Chain(np.where(legal, 0, -np.inf)), np.array([0, 0, 5000])
    route = np.concatenate([[9], chain.best_path(scores, bounds), [9]])
    assert legal[route[:-1], route[1:]].all()
    np.testing.assert_allclose(chain.posterior(scores, bounds).marginals.sum(axis=1), 1, rtol=1e-5)


def test_the_loss_for_soft_labels_is_the_cross_entropy_over_all_paths(problem):
    scores, transitions = problem
    legal = np.isfinite(transitions)
    taught = np.random.default_rng(2).normal(size=scores.shape).astype(np.float32)
    teacher = [totals.softmax(0) for _, totals in listings(taught, np.where(legal, 0, -np.inf))]
    crf, given = Crf(legal), torch.tensor(scores, requires_grad=True)
    crf.weight.data = torch.from_numpy(np.where(legal, transitions, 0))
    expected = sum(
        totals.logsumexp(0) - q[q > 0] @ totals[q > 0]
        for q, (_, totals) in zip(teacher, listings(given, crf.transitions()), strict=True)
    )
    ours, theirs = (
        [loss.float(), *torch.autograd.grad(loss, [given, crf.weight])]
        for loss in (crf(given, taught, BOUNDS), expected)
    )
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-4)


def test_a_beam_changes_next_to_nothing_and_never_leaves_the_legal_paths():
    legal, rng = legal_bioes_transitions(bioes_states("ABCDEFGHI")), np.random.default_rng(0)
    transitions, bounds = np.where(legal, 0, -np.inf), np.arange(0, 601, 20)
    scores = (3 * rng.normal(size=(600, len(legal) - 1))).astype(np.float32)
    exact, near, narrow = (Chain(transitions, beam=beam) for beam in (np.inf, 16, 0.1))
    assert exact.best_path(scores, bounds).tolist() == near.best_path(scores, bounds).tolist()
    marginals = (chain.posterior(scores, bounds).marginals for chain in (exact, near))
    np.testing.assert_allclose(*marginals, atol=0.01)
    path = narrow.best_path(scores, bounds)
    route = np.insert(path, bounds, len(legal) - 1)
    assert legal[route[:-1], route[1:]].all()
    assert np.isfinite(narrow.posterior(scores, bounds, path=path).steps).all()
