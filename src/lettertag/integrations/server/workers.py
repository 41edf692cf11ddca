"""Several processes on one port."""

import logging
import multiprocessing
import pickle
import signal
import socket
import sys
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.process import BaseProcess
from typing import Any

from fastapi import FastAPI

from lettertag.errors import LettertagError
from lettertag.integrations.server.metrics import BYTES_PER_WORKER, Metrics
from lettertag.integrations.server.serving import ABSENT, STOP_SIGNALS, Seat, announce, serve

log = logging.getLogger(__name__)
_MOST_FAILED_STARTS = 3


def _work(
    make_app: Callable[..., FastAPI],
    listener: socket.socket,
    seat: Seat,
    parents_end: socket.socket,
    counts: Any,
) -> None:
    parents_end.close()  # Now the line closes when the parent ends, however it does.
    serve(make_app(metrics=Metrics(counts, seat.number)), listener, seat)


def _unpickle_and_call(pickled: Any, **arguments: Any) -> Any:
    return pickle.loads(pickled)(**arguments)


def _in_shared_memory[T](function: Callable[..., T]) -> Callable[..., T]:
    """Arguments go down a pipe, where large ones would hang the parent if the worker died."""
    pickled = pickle.dumps(function)
    memory = multiprocessing.RawArray("c", len(pickled))
    memory.raw = pickled
    return partial(_unpickle_and_call, memory)


class _Workers:
    def __init__(self, make_app: Callable[..., FastAPI], listener: socket.socket, n: int) -> None:
        usual = "fork" if sys.platform == "linux" else "spawn"  # Forks share the models' memory.
        method = multiprocessing.get_start_method(allow_none=True) or usual
        self._context: Any = multiprocessing.get_context(method)
        self._make_app = make_app if method == "fork" else _in_shared_memory(make_app)
        self._listener = listener
        self._loads = self._context.RawArray("q", [ABSENT] * n)
        self._counts = self._context.RawArray("B", n * BYTES_PER_WORKER)
        self._stop_line, self._parents_end = socket.socketpair()
        self._failed_starts = [0] * n
        self._running: dict[int, BaseProcess] = {}

    def start(self, number: int) -> None:
        seat = Seat(number, self._loads, self._stop_line)
        arguments = self._make_app, self._listener, seat, self._parents_end, self._counts
        (worker := self._context.Process(target=_work, args=arguments)).start()
        self._running[number] = worker

    def replace_ended(self) -> None:
        for number, worker in list(self._running.items()):
            if (status := worker.exitcode) is None:
                continue
            never_served = status > 0 and self._loads[number] == ABSENT
            self._failed_starts[number] = self._failed_starts[number] + 1 if never_served else 0
            self._loads[number] = ABSENT
            if self._failed_starts[number] < _MOST_FAILED_STARTS:
                log.warning("A worker ended with status %d. Starting another.", status)
                self.start(number)
            else:
                log.warning("A worker keeps failing to start. Going on without it.")
                del self._running[number]
        if not self._running:
            raise LettertagError("No worker could start, for the reason above.")

    def stop(self) -> None:
        self._parents_end.send(b".")  # Not a signal, which on Windows would end them at once.
        self._listener.close()
        for worker in self._running.values():
            worker.join()


def serve_with_workers(make_app: Callable[..., FastAPI], listener: socket.socket, n: int) -> None:
    """Keep `n` workers running until SIGTERM or Ctrl-C. Each calls `make_app(metrics=...)`."""
    workers, signals = _Workers(make_app, listener, n), []
    for stop in STOP_SIGNALS:
        signal.signal(stop, lambda heard, _: signals.append(heard))
    try:
        for number in range(n):
            workers.start(number)
        announce(listener)
        while not signals:
            workers.replace_ended()
            time.sleep(0.1)
    finally:
        workers.stop()
