"""Tagging much raw text on all cores. Threads would queue for the interpreter."""

import multiprocessing
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import cast

from lettertag.errors import LettertagError
from lettertag.runtime import batching
from lettertag.runtime.rules.patterns import MOST_SLOW_TEXTS, SlowPatternError, sparing_slow
from lettertag.runtime.tagger import Tagger
from lettertag.text.annotation import Annotation
from lettertag.text.document import Document
from lettertag.workers import follow_parent

_StandIn = Callable[[Document, str], Document]
_GROUP_CHARS = 150_000
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"  # A fork has the model open.
_worker: dict[str, Tagger] = {}


def _start_worker(tagger: Tagger) -> None:
    follow_parent()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    tagger.language_watch.is_on = False  # The parent's is enough.
    _worker["tagger"] = tagger


def _annotate(texts: list[tuple[str, str | None]]) -> list[Annotation | SlowPatternError | None]:
    tag, documents = _worker["tagger"].tag_many, [Document(text, file=file) for text, file in texts]
    return sparing_slow(lambda some: [document.annotation for document in tag(some)], documents)


def _tag_raw(
    tagger: Tagger, pool: Executor, processes: int, mark: _StandIn, documents: Iterable[Document]
) -> Iterator[Document]:
    """Only labels come back from the workers. Words are dear to send, and seldom needed."""
    waiting: deque[list[Document]] = deque()
    n_slow = 0

    def texts() -> Iterator[list[tuple[str, str | None]]]:
        for group in batching.grouped(documents, lambda d: len(d.text) + 30, _GROUP_CHARS):
            waiting.append(group)
            tagger.language_watch.see(group)
            yield [(document.text, document.file) for document in group]

    left_open = cast(Executor, nullcontext(pool))
    for found in batching.ordered_map(_annotate, texts(), processes, lambda _: left_open):
        for document, annotation in zip(waiting.popleft(), found, strict=True):
            if not isinstance(annotation, SlowPatternError):
                yield document.with_annotation(annotation, tagger.tokenizer.split)
            elif (n_slow := n_slow + 1) <= MOST_SLOW_TEXTS:
                yield tagger.tag(mark(document, str(annotation)))
            else:
                raise annotation


@contextmanager
def in_bulk(
    tagger: Tagger, processes: int, mark: _StandIn
) -> Iterator[Callable[[Iterable[Document]], Iterator[Document]]]:
    """Gives a function like `tagger.tag_afresh`. Processes start once it is given much text.

    Args:
        mark: Gives what stands in for a document on which a pattern is too slow, and why.
    """

    def tag(documents: Iterable[Document]) -> Iterator[Document]:
        for is_split, run in groupby(documents, attrgetter("presplit")):
            as_raw = partial(_tag_raw, tagger, pool, processes, mark)
            yield from (tagger.tag_afresh if is_split else as_raw)(run)

    _worker["tagger"] = tagger  # Little text is tagged in this process.
    context = multiprocessing.get_context(_START_METHOD)
    try:
        with ProcessPoolExecutor(processes, context, _start_worker, (tagger,)) as pool:
            yield tag
    except BrokenExecutor as error:
        raise LettertagError(
            "A tagging process was killed, perhaps for want of memory. Give fewer --threads."
        ) from error
