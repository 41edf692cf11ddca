"""Cutting work into pieces of bounded size. No cut changes an answer."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import numpy as np

from lettertag.arrays import Array

T = TypeVar("T")
R = TypeVar("R")
WINDOW_WORDS = 1000
_MARGIN_WORDS = 50
_BATCH_WORDS = 512  # The gates of more words would not stay in a core's own cache.
_FEWEST_SENTENCES, _MOST_SENTENCES = 6, 96


def bounds_of(lengths: Array) -> Array:
    """Where each sentence starts when they lie end to end, then where the last one ends."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=bounds[1:])
    return bounds


def grouped(items: Iterable[T], size: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Consecutive items, in lists whose sizes stay within `limit` unless one alone exceeds it."""
    group: list[T] = []
    total = 0
    for item in items:
        weight = size(item) + 1  # Empty items take room too.
        if group and total + weight > limit:
            yield group
            group, total = [], 0
        group.append(item)
        total += weight
    if group:
        yield group


def in_windows(sentences: Sequence[Sequence[str]]) -> tuple[list[Sequence[str]], Array]:
    """Cut long sentences into overlapping windows, at places that depend on their length alone.

    Returns:
        The windows, and for each of their words whether its answer is the one to keep.
    """
    windows: list[Sequence[str]] = []
    kept = []
    for words in sentences:
        stride = WINDOW_WORDS - (2 * _MARGIN_WORDS if len(words) > WINDOW_WORDS else 0)
        for start in range(0, len(words), stride):
            left = min(start, _MARGIN_WORDS)
            windows.append(words[start - left : start + stride + _MARGIN_WORDS])
            kept.append(np.zeros(len(windows[-1]), bool))
            kept[-1][left : left + stride] = True
    return windows, np.concatenate(kept)


def by_length(lengths: Array) -> Iterator[Array]:
    """The numbers of the sentences that are not empty, in batches that need little padding."""
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    start = 0
    while start < len(order):
        fitting = _BATCH_WORDS // int(lengths[order[start]])
        size = min(max(fitting, _FEWEST_SENTENCES), _MOST_SENTENCES)
        yield order[start : start + size]
        start += size


def ordered_map(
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
