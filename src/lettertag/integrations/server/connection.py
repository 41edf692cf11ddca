"""One client's connection, and how long that client has kept the server waiting."""

import asyncio
import json
import time
from collections.abc import Callable, Iterable

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_SLOWEST_BYTES_PER_SECOND = 1000
_MOST_HEAD_BYTES = 100_000
_MOST_PIPELINED = 20_000
_MOST_UNSENT_BYTES = 250_000_000
_TOO_SLOW = json.dumps({"detail": "The request came too slowly. Send it again."}).encode()
_TIMEOUT_ANSWER = (
    b"HTTP/1.1 408 Request Timeout\r\nconnection: close\r\ncontent-type: application/json\r\n"
    b"content-length: %d\r\n\r\n%s" % (len(_TOO_SLOW), _TOO_SLOW)
)


class Connection(HttpToolsProtocol):
    """Uvicorn times a client only between requests. This does whenever it is the client's turn.

    Each byte that the client sends of a body, or takes of an answer, makes up for a little of its
    lateness. So a slow link is served to the end, while a trickle falls ever further behind.
    """

    on_lost: Callable[[], object]

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # No job waits for its reader. `drop_stalled` bounds what piles up instead.
        transport.set_write_buffer_limits(2**31 - 1)
        self.late_since = time.monotonic()
        self.unsent = 0
        self._n_begun = self._n_received = self._n_answered = 0
        self._head_bytes: int | None = 0

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.on_lost()

    @property
    def awaits_client(self) -> bool:
        return self._n_received <= self._n_answered

    def data_received(self, data: bytes | memoryview) -> None:
        n_begun = self._n_begun
        super().data_received(data)
        if self._head_bytes is not None and n_begun == self._n_begun:  # It was all of one head.
            self._head_bytes += len(data)
        # Uvicorn would keep a head, or a queue of requests, of any length.
        is_greedy = self._n_received - self._n_answered > _MOST_PIPELINED
        if is_greedy or (self._head_bytes or 0) > _MOST_HEAD_BYTES:
            self.transport.abort()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._n_begun += 1
        self._head_bytes = 0

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        self._head_bytes = None

    def on_body(self, body: bytes) -> None:
        super().on_body(body)
        self._credit(len(body))

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._n_received += 1

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._n_answered += 1
        self.late_since = time.monotonic()

    def _credit(self, n_bytes: int) -> None:
        made_up = n_bytes / _SLOWEST_BYTES_PER_SECOND
        self.late_since = min(self.late_since + made_up, time.monotonic())

    def note_reading(self) -> None:
        before, self.unsent = self.unsent, self.transport.get_write_buffer_size()
        self._credit(max(before - self.unsent, 0))

    def drop(self) -> None:
        if self.transport.get_write_buffer_size() or not self.awaits_client:
            return self.transport.abort()  # Closing would wait for the client to read.
        if self._n_begun > self._n_answered and not self.transport.is_closing():
            self.transport.write(_TIMEOUT_ANSWER)
        self.transport.close()


def _latest_first(connections: Iterable[Connection]) -> list[Connection]:
    return sorted(connections, key=lambda connection: connection.late_since)


def drop_stalled(connections: Iterable[Connection], patience: float) -> None:
    """Those later than `patience` seconds, and then the latest readers until their answers fit."""
    deadline, readers = time.monotonic() - patience, []
    for connection in list(connections):
        connection.note_reading()
        if connection.awaits_client and connection.late_since < deadline:
            connection.drop()
        elif connection.unsent:
            readers.append(connection)
    unsent = sum(reader.unsent for reader in readers)
    for reader in _latest_first(readers)[:-1]:
        if unsent > _MOST_UNSENT_BYTES:
            unsent -= reader.unsent
            reader.drop()


def make_room(connections: Iterable[Connection], n_places: int) -> None:
    for connection in _latest_first(c for c in connections if c.awaits_client)[:n_places]:
        connection.drop()
