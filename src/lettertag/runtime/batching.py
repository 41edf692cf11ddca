"""Cutting work into pieces of bounded size. No cut changes an answer."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import chain, islice, pairwise

import numpy as np

from lettertag.arrays import Array

WINDOW_WORDS = 1000
_MARGIN_WORDS = 50
_BATCH_WORDS = 512  # The gates of more words would not stay in a core's own cache.
_FEWEST_SENTENCES, _MOST_SENTENCES = 6, 96


def bounds_of(lengths: Array) -> Array:
    """Where each sentence starts when they lie end to end, then where the last one ends."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=bounds[1:])
    return bounds


def grouped[T](
    items: Iterable[T], size: Callable[[T], int], limit: int, threads: int = 1
) -> Iterator[list[T]]:
    """Consecutive items, in lists whose sizes stay within `limit` unless one alone exceeds it.

    The first list of each of several threads has another size. Threads that start in step stay so,
    and then all want the interpreter at the same moments.
    """
    shares = (0.5 + 0.5 * thread / (threads - 1) for thread in range(threads - 1))
    group: list[T] = []
    room = limit * next(shares, 1)
    for item in items:
        weight = size(item) + 1  # Empty items take room too.
        if group and weight > room:
            yield group
            group, room = [], limit * next(shares, 1)
        group.append(item)
        room -= weight
    if group:
        yield group


def runs(bounds: Array, limit: int) -> list[tuple[int, int]]:
    """Ranges of sentences, which hold some words, and more than `limit` only if one alone does."""
    if 0 < bounds.item(-1) <= limit:
        return [(0, len(bounds) - 1)]
    cuts = [0]
    while (start := bounds[cuts[-1]]) < bounds[-1]:
        least, most = bounds.searchsorted([start, start + limit], "right").tolist()
        cuts.append(max(least, most - 1))
    return list(pairwise(cuts))


def in_windows(bounds: Array) -> tuple[Array, Array, Array]:
    """Cut long sentences into overlapping windows, at places that depend on their length alone.

    Returns:
        The number of each word of the windows, their bounds, and whether to keep each's answer.
    """
    words, kept = [], []
    for first, stop in pairwise(bounds.tolist()):
        stride = WINDOW_WORDS - (2 * _MARGIN_WORDS if stop - first > WINDOW_WORDS else 0)
        for start in range(first, stop, stride):
            ends = max(start - _MARGIN_WORDS, first), min(start + stride + _MARGIN_WORDS, stop)
            words.append(window := np.arange(*ends, dtype=np.int32))
            kept.append((start <= window) & (window < start + stride))
    lengths = np.array(list(map(len, words)))
    return np.concatenate(words), bounds_of(lengths), np.concatenate(kept)


def padding(score: Callable[[Array, Array], Array]) -> Callable[[Array, Array, Array], Array]:
    """A `Network.score` from a function of a padded batch and its lengths."""

    def score_all(vectors: Array, word_ids: Array, bounds: Array) -> Array:
        lengths, scores = bounds[1:] - bounds[:-1], None
        for batch in _by_length(lengths):
            steps = np.arange(lengths[batch[0]])
            # Padding reads from and writes to a spare last row.
            places = np.where(steps < lengths[batch, None], bounds[batch, None] + steps, -1)
            found = score(vectors.take(word_ids[places], axis=0), lengths[batch])
            if scores is None:
                scores = np.empty((len(word_ids) + 1, found.shape[2]), np.float32)
            scores[places] = found
        assert scores is not None
        return scores[:-1]

    return score_all


def _by_length(lengths: Array) -> Iterator[Array]:
    """The numbers of the sentences that are not empty, in batches that need little padding."""
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    start = 0
    while start < len(order):
        fitting = _BATCH_WORDS // int(lengths[order[start]])
        size = min(max(fitting, _FEWEST_SENTENCES), _MOST_SENTENCES)
        yield order[start : start + size]
        start += size


def ordered_map[T, R](
    function: Callable[[T], R],
    items: Iterable[T],
    workers: int,
    executor: Callable[[int], Executor] = ThreadPoolExecutor,
) -> Iterator[R]:
    """Like `map`, on several workers, reading only a few items ahead."""
    items = iter(items)
    first = list(islice(items, 2 if workers > 1 else 0))
    if len(first) < 2:
        yield from map(function, chain(first, items))
        return
    # A pool of its own for each call, since threads do not survive a fork.
    with executor(workers) as pool:
        pending: deque[Future[R]] = deque()
        for item in chain(first, items):
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
