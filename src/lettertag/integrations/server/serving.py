"""Listening on a port, and answering on it in one process."""

import asyncio
import logging
import select
import signal
import socket
import sys
import time
from collections.abc import MutableSequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import cast

import uvicorn
from fastapi import FastAPI

from lettertag.errors import LettertagError
from lettertag.integrations.server.connection import Connection, drop_stalled, make_room

log = logging.getLogger(__name__)
ABSENT = 2**30
"""The load of a worker that takes no connections."""
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_PATIENCE_SECONDS, _PATIENCE_WHEN_STOPPING = 20, 5
_MOST_CONNECTIONS = 4000
_MOST_AT_ONCE = 32
_OTHER_FILES = 100
_DEFERRING_SECONDS = 0.05  # How long a caller is left to a worker with fewer connections.

if sys.platform == "win32":
    # The default loop there can neither share a port nor tell how much a client has read.
    _new_loop = asyncio.SelectorEventLoop

    def _claim_files() -> int:
        return 512  # All that `select` takes.

else:
    import resource

    from uvloop import new_event_loop as _new_loop

    def _claim_files() -> int:
        """How many may be open. macOS starts a process with only 256."""
        wanted = _MOST_CONNECTIONS + _OTHER_FILES
        now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if now != resource.RLIM_INFINITY and now < wanted:
            wanted = wanted if most == resource.RLIM_INFINITY else min(wanted, most)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
        return wanted


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        # This sets SO_REUSEADDR only on POSIX. On Windows that would let servers share the port.
        listener = socket.create_server(
            address,
            family=family,
            backlog=2048,
            dualstack_ipv6=family == socket.AF_INET6 and socket.has_dualstack_ipv6(),
        )
    except (OSError, UnicodeError) as error:
        raise LettertagError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it.
    return listener


def announce(listener: socket.socket) -> None:
    host, port, *_ = listener.getsockname()
    log.info("Serving on http://%s:%d", f"[{host}]" if ":" in host else host, port)


@dataclass(frozen=True)
class Seat:
    """A worker's place among those on one port."""

    number: int = 0
    loads: MutableSequence[int] = field(default_factory=lambda: [0])
    """How many connections each worker has."""
    stop_line: socket.socket | None = None
    """Becomes readable when the worker should stop."""


class _Server(uvicorn.Server):
    """Accepts connections itself, to make room for each and to share them fairly."""

    def __init__(self, app: FastAPI, listener: socket.socket, seat: Seat) -> None:
        config = uvicorn.Config(
            app,
            access_log=False,  # A path can hold a user's text.
            log_level="warning",
            timeout_graceful_shutdown=120,
            ws="none",
        )
        super().__init__(config)
        self._listener, self._seat = listener, seat
        self._connections = cast(set[Connection], self.server_state.connections)
        self._most_connections = max(_claim_files() - _OTHER_FILES, _MOST_AT_ONCE)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([])
        self._accepting = asyncio.create_task(self._accept())
        self._watching = asyncio.create_task(self._watch())
        if self._seat.stop_line:
            asyncio.get_running_loop().add_reader(self._seat.stop_line, self._hear_stop)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._accepting.cancel()
        await asyncio.wait([self._accepting])
        self._report_load()
        await super().shutdown([self._listener])

    def _hear_stop(self) -> None:
        assert self._seat.stop_line
        asyncio.get_running_loop().remove_reader(self._seat.stop_line)
        self.should_exit = True

    async def _watch(self) -> None:
        while True:
            patience = _PATIENCE_WHEN_STOPPING if self.should_exit else _PATIENCE_SECONDS
            drop_stalled(self._connections, patience)
            await asyncio.sleep(0.25)

    def _report_load(self, n_coming: int = 0) -> int:
        load = ABSENT if self.should_exit else len(self._connections) + n_coming
        self._seat.loads[self._seat.number] = load
        return load

    def _new_connection(self) -> Connection:
        connection = Connection(self.config, self.server_state, self.lifespan.state)
        connection.on_lost = self._report_load
        return connection

    async def _until_called(self) -> None:
        loop, called = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self._listener.fileno(), called.set)
        try:
            await called.wait()
        finally:
            loop.remove_reader(self._listener.fileno())

    def _take_callers(self, *, is_overdue: bool) -> list[socket.socket]:
        """Left to the kernel, one worker often takes all of a few long-lived connections."""
        taken: list[socket.socket] = []
        with suppress(OSError):  # Nobody is waiting any more.
            while len(taken) < _MOST_AT_ONCE:
                if self._report_load(len(taken)) > min(self._seat.loads) and not is_overdue:
                    break
                taken.append(self._listener.accept()[0])
        return taken

    async def _accept(self) -> None:
        connect = partial(asyncio.get_running_loop().connect_accepted_socket, self._new_connection)
        self._listener.setblocking(False)
        while True:
            self._report_load()
            await self._until_called()
            due = time.monotonic() + _DEFERRING_SECONDS
            while select.select([self._listener], [], [], 0)[0]:
                if len(self._connections) >= self._most_connections:
                    make_room(self._connections, _MOST_AT_ONCE)
                if taken := self._take_callers(is_overdue=time.monotonic() > due):
                    await asyncio.gather(*map(connect, taken), return_exceptions=True)
                else:
                    await asyncio.sleep(0.001)


def serve(app: FastAPI, listener: socket.socket, seat: Seat | None = None) -> None:
    """Until SIGTERM or Ctrl-C, and then until the requests in flight are answered."""
    # A small request takes the interpreter's lock some twenty times, from any huge one at work.
    sys.setswitchinterval(0.0005)
    server = _Server(app, listener, seat or Seat())
    # Uvicorn raises the signal again once it is done, which would read as a failure.
    for stop in STOP_SIGNALS:
        signal.signal(stop, server.handle_exit)
    if seat is None:
        announce(listener)
    with asyncio.Runner(loop_factory=_new_loop) as runner:
        runner.run(server.serve())
