"""Finding the spans of much raw text on all cores. Threads would queue for the interpreter."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial

from lettertag.errors import LettertagError
from lettertag.runtime import batching
from lettertag.runtime.tagger import Tagger
from lettertag.text.annotation import Annotation
from lettertag.text.document import Document

_GROUP_CHARS = 150_000
_worker: dict[str, Tagger] = {}


def _end_with_parent() -> None:
    """If it is killed, nothing else would tell a worker."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _start_worker(tagger: Tagger) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C does.
    _worker["tagger"] = tagger


def _annotate(texts: list[str]) -> list[Annotation | None]:
    return [document.annotation for document in _worker["tagger"].tag_many(texts)]


def tag_raw(tagger: Tagger, documents: Iterable[Document], processes: int) -> Iterator[Document]:
    """Only labels come back from the workers. Words are dear to send, and seldom needed."""
    waiting: deque[list[Document]] = deque()

    def texts() -> Iterator[list[str]]:
        for group in batching.grouped(documents, lambda d: len(d.text) + 30, _GROUP_CHARS):
            waiting.append(group)
            yield [document.text for document in group]

    # A fork starts at once, with the model open.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = partial(
        ProcessPoolExecutor, mp_context=context, initializer=_start_worker, initargs=(tagger,)
    )
    _worker["tagger"] = tagger  # Little text is tagged in this process.
    try:
        for found in batching.ordered_map(_annotate, texts(), processes, pool):
            for document, annotation in zip(waiting.popleft(), found, strict=True):
                yield document.with_annotation(annotation, tagger.tokenizer.split)
    except BrokenExecutor as error:
        raise LettertagError(
            "A tagging process was killed, perhaps for want of memory. Give fewer --threads."
        ) from error
