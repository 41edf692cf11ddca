"""The CRF against a listing of every possible sequence of states."""

import itertools

import numpy as np
import pytest
import torch

from lettertag.compiled import interpreted
from lettertag.crf import Chain
from lettertag.crf.moves import Lattice, bioes_legality
from lettertag.crf.targets import Targets
from lettertag.nn.crf import Crf
from lettertag.training.data.states import bioes_states


def legal_bioes_transitions(states):
    """From the states' names. The sentence's edge, which comes last, is like O."""

    def may_follow(old, new):
        return new[0] in "IE" and new[1:] == old[1:] if old[0] in "BI" else new[0] not in "IE"

    return np.array([[may_follow(old, new) for new in [*states, "O"]] for old in [*states, "O"]])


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
    chain = Chain(transitions)
    with interpreted(not jit):
        path, (chosen, steps) = chain.best_path(scores, BOUNDS, with_probabilities=True)
        posterior = chain.posterior(scores, BOUNDS)
    listed = listings(scores, transitions)
    assert posterior.log_partition == pytest.approx(sum(t.logsumexp(0) for _, t in listed).item())
    for (paths, totals), start, end in zip(listed, BOUNDS, BOUNDS[1:], strict=False):
        probabilities = totals.softmax(0).numpy()
        assert path[start:end].tolist() == paths[probabilities.argmax()].tolist()
        one_hot = np.eye(scores.shape[1])[paths]
        expected = np.einsum("p,pts->ts", probabilities, one_hot)
        np.testing.assert_allclose(posterior.marginals[start:end], expected, atol=1e-6)
        whole = chosen[start] * steps[start + 1 : end].prod()
        assert whole == pytest.approx(probabilities.max(), rel=1e-5)


def test_loss_and_gradient(problem):
    scores, transitions = problem
    legal = np.isfinite(transitions)
    gold = (
        Chain(transitions)
        .best_path(-scores, BOUNDS, with_probabilities=False)
        .states.astype(np.int64)
    )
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
    path, along_path = chain.best_path(scores, bounds, with_probabilities=True)
    assert np.isfinite(along_path).all()
    route = np.concatenate([[9], path, [9]])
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
        for loss in (crf(given, Targets(taught, np.ones(len(taught), bool)), BOUNDS), expected)
    )
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-4)


def by_the_textbook(scores, transitions):
    """One sentence's best path and log partition function, with the full matrix at each step."""
    moves = transitions[:-1, :-1]
    best = total = transitions[-1, :-1] + scores[0]
    pointers = []
    for row in scores[1:]:
        best, pointer = (best[:, None] + moves).max(0)
        pointers.append(pointer)
        best, total = best + row, (total[:, None] + moves).logsumexp(0) + row
    path = [int((best + transitions[:-1, -1]).argmax())]
    for pointer in reversed(pointers):
        path.append(int(pointer[path[-1]]))
    return path[::-1], (total + transitions[:-1, -1]).logsumexp(0)


@pytest.mark.parametrize("scale", [1, 12])
@pytest.mark.parametrize(
    ("n_labels", "kind"), [*itertools.product([3, 7, 8, 18], ["linear", "full"]), (9, "free")]
)
def test_many_states_are_exact_even_where_one_is_forced(n_labels, kind, scale):
    torch.manual_seed(0)
    legal = bioes_legality(n_labels) | (kind == "free")
    crf = Crf(legal, is_linear=kind == "linear")
    crf.weight.data = 3 * torch.randn(legal.shape)
    scores = scale * torch.randn(30, len(legal) - 1)
    scores[[11, 20], :-1] = -torch.inf  # The end of a span, wherever it may have begun.
    chain, bounds = Chain(crf.transitions().detach().numpy()), np.array([0, 30])
    assert (kind == "linear") != bool(len(chain._lattice.moves().full_rows))
    found = chain.posterior(scores.numpy(), bounds, count=True)
    path, (chosen, _) = chain.best_path(scores.numpy(), bounds, with_probabilities=True)

    given = [
        x.detach().double().clamp(min=-1e4).requires_grad_() for x in (scores, crf.transitions())
    ]
    best, log_partition = by_the_textbook(*given)
    marginals, counts = torch.autograd.grad(log_partition, given)
    assert path.tolist() == best
    assert found.log_partition == pytest.approx(log_partition.item(), rel=1e-6)
    np.testing.assert_allclose(found.marginals, marginals, atol=1e-6)
    np.testing.assert_allclose(chosen, marginals[range(30), best], atol=1e-6)
    np.testing.assert_allclose(found.transition_counts, counts, atol=1e-5)


def test_labels_that_tie_for_the_best_exit_can_follow_each_other():
    legal = bioes_legality(9)
    transitions = np.where(legal, 0, -np.inf)
    transitions[[2, 4], [2, 4]] = -9  # Twice the same single-word span.
    scores = np.full((2, 37), -20, np.float32)
    scores[0, [2, 4]], scores[1, [2, 0]] = 0, [0, -1]
    path = Chain(transitions).best_path(scores, np.array([0, 2]), with_probabilities=False).states
    assert path.tolist() == [4, 2]


def test_the_states_of_training_are_those_that_decode_in_linear_time():
    legal = legal_bioes_transitions(bioes_states(map(str, range(50))))
    crf = Crf(legal, is_linear=True)
    torch.nn.init.normal_(crf.weight, std=3)
    moves = Lattice(crf.transitions().detach().numpy()).moves()
    assert moves.table.size + moves.full_rows.size < 20 * len(legal)
