"""Noticing when a slow input pauses, so that what has come can be answered."""

import threading
import time
from collections.abc import Iterable, Iterator
from queue import Empty, Queue

_PATIENCE_SECONDS = 0.2
_MOST_AHEAD = 64


class Pump[T]:
    """Reads items on a thread of its own, since not every system can poll a pipe."""

    def __init__(self, items: Iterable[T]) -> None:
        self.is_done = False
        self._queue: Queue[tuple[T] | BaseException | None] = Queue(_MOST_AHEAD)
        threading.Thread(target=self._fill, args=(items,), daemon=True).start()

    def _fill(self, items: Iterable[T]) -> None:
        try:
            for item in items:
                self._queue.put((item,))
        except BaseException as error:  # It is raised again where the items are taken.
            self._queue.put(error)
        else:
            self._queue.put(None)

    def burst(self) -> Iterator[T]:
        """The next item, however long it takes, and those that follow with little waiting."""
        patience = None
        while not self.is_done:
            asked = time.monotonic()
            try:
                taken = self._queue.get(timeout=patience)
            except Empty:
                return
            waited = time.monotonic() - asked
            patience = _PATIENCE_SECONDS if patience is None else max(patience - waited, 0)
            self.is_done = not isinstance(taken, tuple)
            if isinstance(taken, BaseException):
                raise taken
            yield from taken or ()

    def bursts(self) -> Iterator[Iterator[T]]:
        while not self.is_done:
            yield self.burst()
