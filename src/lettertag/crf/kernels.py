"""The CRF's recurrences, over the columns and moves of a `Lattice`.

Sentences lie end to end: sentence `s` is `scores[bounds[s]:bounds[s + 1]]`.
"""

import math
from typing import NamedTuple

import numpy as np

from lettertag.arrays import Array
from lettertag.compiled import kernel
from lettertag.compiled.lanes import DOUBLE_LANES as LANES
from lettertag.compiled.lanes import (
    Lanes,
    largest,
    load,
    maximum,
    minimum,
    spread,
    store,
    total,
    two_to_the,
    where_equal,
)
from lettertag.crf.moves import (
    CEILINGS,
    EDGE,
    ENTRIES,
    EXITS,
    FLOORS,
    FROM_OUTSIDE,
    INNER_CLOSING,
    INNER_INNER,
    OPENING_CLOSING,
    OPENING_INNER,
    OUTSIDE_ALONE,
    SAME_FROM_FIRST,
    SAME_FROM_SECOND,
    TO_OUTSIDE,
    Moves,
)

# A state this far below the best is as good as impossible; the floor rules out underflow.
_LOWEST_SCORE = -150.0
_HIGHEST_WEIGHT = 1e200  # Only a state that no path reaches could pass this, and overflow.
_NEGLIGIBLE = 1e-10
_ROUNDER = 1.5 * 2**52  # A sum of this size keeps no fraction.


def _exp(x: Lanes) -> Lanes:
    """To eight digits."""
    power = x * (1 / math.log(2))
    whole = power + _ROUNDER - _ROUNDER
    x = power - whole
    high = ((1.534581e-4 * x + 1.3399931e-3) * x + 9.61848896e-3) * x + 5.550328777e-2
    return (((high * x + 0.2402264689) * x + 0.6931472057) * x + 1.0) * two_to_the(whole)


def _join(held: Lanes, one: Lanes, other: Lanes, is_best: bool) -> Lanes:
    """Add a way to those held: the best of scores, or the sum of weights."""
    return maximum(held, one + other) if is_best else held + one * other


def _across_full_rows(moves: Moves, before: Array, after: Array, is_best: bool) -> None:
    table, full_rows, block, opening, closing = moves
    sources, targets = min(closing, block), min(opening, block)
    # Every target gets at least the floor. A row that cannot change any of them is passed over.
    floors = none = spread(-np.inf if is_best else 0.0)
    for at in range(0, len(full_rows), LANES):
        store(after, 0, targets + at, none)
        way = _join(none, load(before, 0, sources + at), load(table, FLOORS, at), is_best)
        floors = maximum(floors, way)
    least = largest(floors) * (1.0 if is_best else _NEGLIGIBLE)
    for row in range(len(full_rows)):
        source, ceiling = before[0, sources + row], table[CEILINGS, row]
        if (source + ceiling if is_best else source * ceiling) >= least:
            for at in range(0, len(full_rows), LANES):
                held, moved = load(after, 0, targets + at), load(full_rows, row, at)
                store(after, 0, targets + at, _join(held, spread(source), moved, is_best))


def _across_exits(moves: Moves, before: Array, after: Array, is_best: bool) -> None:
    table, _, block, opening, closing = moves
    sources, targets = min(closing, block), min(opening, block)
    ending = exits = seconds = none = spread(-np.inf if is_best else 0.0)
    for at in range(0, block, LANES):
        own = none
        for column in (at, block + at):
            ways = load(before, 0, sources + column)
            ending = _join(ending, ways, load(table, TO_OUTSIDE, column), is_best)
            own = _join(own, ways, load(table, EXITS, column), is_best)
        store(after, 0, targets + at, own)
        seconds = maximum(seconds, minimum(exits, own))
        exits = maximum(exits, own) if is_best else exits + own
    ended = spread(largest(ending) if is_best else total(ending))
    exited = runner_up = largest(exits) if is_best else total(exits)
    if is_best and total(where_equal(exits, exited, 1.0, 0.0)) == 1:
        runner_up = largest(where_equal(exits, exited, seconds, exits))
    for at in range(0, block, LANES):
        # A label is entered from the exits of all the others.
        own = load(after, 0, targets + at)
        others = where_equal(own, exited, runner_up, exited) if is_best else exited - own
        first, second = load(before, 0, sources + at), load(before, 0, sources + block + at)
        for column in (at, block + at):
            way = _join(none, spread(before[0, block]), load(table, FROM_OUTSIDE, column), is_best)
            way = _join(way, first, load(table, SAME_FROM_FIRST, column), is_best)
            way = _join(way, second, load(table, SAME_FROM_SECOND, column), is_best)
            way = _join(way, ended, load(table, OUTSIDE_ALONE, column), is_best)
            store(
                after,
                0,
                targets + column,
                _join(way, others, load(table, ENTRIES, column), is_best),
            )


def _step(moves: Moves, before: Array, after: Array, is_best: bool) -> None:
    """Make every move from the first row of `before` into the first row of `after`."""
    table, full_rows, block, opening, closing = moves
    none = spread(-np.inf if is_best else 0.0)
    for at in range(0, block, LANES):
        opened, inner = load(before, 0, opening + at), load(before, 0, 3 * block + at)
        way = _join(none, opened, load(table, OPENING_INNER, at), is_best)
        store(after, 0, 3 * block + at, _join(way, inner, load(table, INNER_INNER, at), is_best))
        way = _join(none, opened, load(table, OPENING_CLOSING, at), is_best)
        store(after, 0, closing + at, _join(way, inner, load(table, INNER_CLOSING, at), is_best))
    if len(full_rows):
        _across_full_rows(moves, before, after, is_best)
    else:
        _across_exits(moves, before, after, is_best)


class Tables(NamedTuple):
    """A `Lattice` in the forms that the loops read."""

    columns: Array
    scores: Moves
    arrivals: Array
    forwards: Moves
    backwards: Moves
    """These two hold weights, the exponentials of scores."""


class Work(NamedTuple):
    """Each has a row for every word of the longest sentence."""

    emitted: Array
    alpha: Array
    beta: Array


class Findings(NamedTuple):
    """What `search` fills in. It does no work for those that are empty."""

    path: Array
    """The best sequence of states."""
    along_path: Array
    """P(y_t = path_t), and P(y_t = path_t | y_{t-1} = path_{t-1}). Shape (2, n_words)."""
    marginals: Array
    """P(y_t = j). Shape (n_words, n_states)."""
    counted: Array
    """Each row names a column, and a register of columns to which it can move."""
    counts: Array
    """For each of those, the expected uses of the moves, divided by their weights."""


def _best_ways(moves: Moves, length: int, emitted: Array, best: Array) -> None:
    for t in range(length):
        if t:
            _step(moves, best[t - 1 :], best[t:], True)
        for at in range(0, best.shape[1], LANES):
            way = load(best, t, at) if t else load(moves[0], EDGE, at)
            store(best, t, at, way + load(emitted, t, at))


def _trace_back(arrivals: Array, columns: Array, best: Array, path: Array) -> None:
    """Finding the one needed predecessor again is cheaper than storing them all."""
    following = width = best.shape[1]
    for t in range(len(path) - 1, -1, -1):
        ways = spread(-np.inf)
        for at in range(0, width, LANES):
            ways = maximum(ways, load(best, t, at) + load(arrivals, following, at))
        top, state = largest(ways), 0
        for state in range(len(columns)):
            if best[t, columns[state]] + arrivals[following, columns[state]] == top:
                break
        path[t], following = state, columns[state]


def _forward(moves: Moves, length: int, emitted: Array, alpha: Array) -> float:
    """Turn `emitted` into weights, so scaled that each row of α sums to 1.

    Returns:
        The logarithm of all that was divided out.
    """
    width, log_scale = alpha.shape[1], 0.0
    for t in range(length):
        tops = spread(-np.inf)
        for at in range(0, width, LANES):
            tops = maximum(tops, load(emitted, t, at))
        top = largest(tops)
        for at in range(0, width, LANES):
            store(emitted, t, at, _exp(maximum(load(emitted, t, at) - top, _LOWEST_SCORE)))
        log_scale += top
    for t in range(length):
        if t:
            _step(moves, alpha[t - 1 :], alpha[t:], False)
        sums = spread(0.0)
        for at in range(0, width, LANES):
            way = load(alpha, t, at) if t else load(moves[0], EDGE, at)
            way = way * load(emitted, t, at)
            store(alpha, t, at, way)
            sums = sums + way
        scale = 1 / total(sums)
        for at in range(0, width, LANES):
            store(alpha, t, at, load(alpha, t, at) * scale)
            store(emitted, t, at, load(emitted, t, at) * scale)
        log_scale -= math.log(scale)
    return log_scale


def _backward(moves: Moves, length: int, emitted: Array, alpha: Array, beta: Array) -> float:
    """Fill in β, so scaled that α β is a probability, and multiply `emitted` by it.

    Returns:
        The weight of ending the sentence.
    """
    width, endings, sums = alpha.shape[1], moves[0], spread(0.0)
    for at in range(0, width, LANES):
        sums = sums + load(alpha, length - 1, at) * load(endings, EDGE, at)
    ending = total(sums)
    for at in range(0, width, LANES):
        store(beta, length - 1, at, load(endings, EDGE, at) / ending)
    for t in range(length - 1, 0, -1):
        for at in range(0, width, LANES):
            ahead = load(emitted, t, at) * load(beta, t, at)
            store(emitted, t, at, minimum(ahead, _HIGHEST_WEIGHT))
        _step(moves, emitted[t:], beta[t - 1 :], False)
    return ending


@kernel
def search(
    scores: Array, bounds: Array, tables: Tables, work: Work, findings: tuple[Array, ...]
) -> float:
    """Viterbi and forward-backward, for the arrays of `Findings`.

    Returns:
        The summed log partition function, if marginals are wanted.
    """
    path, along_path, marginals, counted, counts = findings
    emitted, alpha, beta = work
    columns, moves, arrivals, forwards, backwards = tables
    log_partition = 0.0
    for sentence in range(len(bounds) - 1):
        first, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        for t in range(length):
            for at in range(0, emitted.shape[1], LANES):
                store(emitted, t, at, spread(-np.inf))
            for state in range(len(columns)):
                emitted[t, columns[state]] = scores[first + t, state]
        states = path[first : first + length]
        _best_ways(moves, len(states), emitted, alpha)
        _trace_back(arrivals, columns, alpha, states)
        if not length or not (len(marginals) or along_path.size):
            continue
        log_partition += _forward(forwards, length, emitted, alpha)
        log_partition += math.log(_backward(backwards, length, emitted, alpha, beta))
        for t in range(length if along_path.size else 0):
            old, new = columns[states[t - 1]], columns[states[t]]
            along_path[0, first + t] = alpha[t, new] * beta[t, new]
            move = math.exp(arrivals[new, old])
            along_path[1, first + t] = move * emitted[t, new] / beta[t - 1, old] if t else 1.0
        for t in range(length if len(marginals) else 0):
            for state in range(len(columns)):
                marginals[first + t, state] = alpha[t, columns[state]] * beta[t, columns[state]]
        for row in range(len(counted)):
            sums = load(counts, row, 0)
            for t in range(1, length):
                sums = sums + alpha[t - 1, counted[row, 0]] * load(emitted, t, counted[row, 1])
            store(counts, row, 0, sums)
    return log_partition
