"""Deciding where a request runs, or that there is no room for it."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import msgspec
from fastapi import HTTPException, Request, Response
from fastapi.responses import StreamingResponse
from starlette.requests import ClientDisconnect

from lettertag.errors import LettertagError
from lettertag.formats.records.json_stream import to_json
from lettertag.limits import MAX_BATCH_BYTES, MAX_REQUEST_BYTES
from lettertag.runtime.tagger import Tagger

_INLINE_BYTES = 2000  # Tagged sooner than a thread could be woken and heard from.
_MEDIUM_BYTES = 250_000
_MOST_ARRIVING_BYTES = MAX_BATCH_BYTES + 5 * MAX_REQUEST_BYTES
_JSON = "application/json"


@dataclass(frozen=True)
class Job:
    """What a route does with a JSON body."""

    shape: Any
    work: Callable[[Tagger, Any], Any]
    """Returns a value to send as JSON or, if the job `streams`, yields the pieces of its JSON."""
    streams: bool = False
    most_bytes: int = MAX_REQUEST_BYTES
    object_hook: Callable[[dict[str, Any]], Any] | None = None

    def pieces(self, tagger: Tagger, body: bytearray) -> Iterator[bytes]:
        try:
            # Not msgspec, which refuses lone surrogates.
            content = json.loads(body, object_hook=self.object_hook)
        except RecursionError as error:
            raise HTTPException(400, "The body is nested too deeply.") from error
        except ValueError as error:
            raise HTTPException(400, f"The body is not valid JSON: {error}") from error
        body.clear()
        try:
            result = self.work(tagger, msgspec.convert(content, self.shape))
            for piece in result if self.streams else [to_json(result)]:
                yield piece.encode("utf-8", "backslashreplace")
        except (msgspec.ValidationError, UnicodeError, LettertagError) as error:
            reason = str(error).encode("utf-8", "replace").decode()
            raise HTTPException(422, reason[:1000]) from error


def _busy() -> HTTPException:
    return HTTPException(503, "The server is busy. Try again shortly.", {"Retry-After": "1"})


@dataclass(eq=False)
class _Upload:
    cutoff: asyncio.Timeout
    body: bytearray = field(default_factory=bytearray)
    heard: float = 0.0


class _Uploads:
    """Bodies on their way in. When memory for them runs out, those that have stalled give way."""

    def __init__(self) -> None:
        self._under_way: set[_Upload] = set()
        self._size = 0

    async def read(self, request: Request, most_bytes: int) -> bytearray:
        too_large = f"The body is over the limit of {most_bytes:,} bytes. Divide it."
        if int(request.headers.get("content-length", 0)) > most_bytes:
            raise HTTPException(413, too_large)
        self._under_way.add(upload := _Upload(asyncio.timeout(None)))
        try:
            async with upload.cutoff:
                async for chunk in request.stream():
                    if upload not in self._under_way:
                        raise _busy()
                    self._add(upload, chunk)
                    if len(upload.body) > most_bytes:
                        raise HTTPException(413, too_large)
        except ClientDisconnect as error:
            raise HTTPException(400, "The body was cut short.") from error
        except TimeoutError as error:
            raise _busy() from error
        finally:
            self._forget(upload)
        return upload.body

    def _add(self, upload: _Upload, chunk: bytes) -> None:
        upload.body += chunk
        upload.heard = now = time.perf_counter()
        self._size += len(chunk)
        while self._size > _MOST_ARRIVING_BYTES:
            idlest = max(self._under_way, key=lambda u: len(u.body) * (now - u.heard))
            idlest.cutoff.reschedule(0)
            self._forget(idlest)

    def _forget(self, upload: _Upload) -> None:
        if upload in self._under_way:
            self._under_way.remove(upload)
            self._size -= len(upload.body)


@dataclass
class _Lane:
    pool: ThreadPoolExecutor
    places: int
    """How many more requests may run or wait."""

    async def run[T](self, function: Callable[..., T], *arguments: Any) -> T:
        self.places -= 1
        try:
            return await asyncio.wrap_future(self.pool.submit(function, *arguments))
        finally:
            self.places += 1

    async def stream(self, piece: bytes, rest: Iterator[bytes]) -> AsyncIterator[bytes]:
        """Each piece queues anew, so that other requests get their turns in between."""
        while piece:
            yield piece
            piece = await self.run(lambda: next(rest, b""))


class Admission:
    """Small, medium and huge requests have lanes of their own, so none waits for a larger one."""

    def __init__(self, threads: int) -> None:
        self._medium = _Lane(ThreadPoolExecutor(threads), 64)
        self._huge = _Lane(ThreadPoolExecutor(1), 4)
        self._uploads = _Uploads()

    async def answer(self, request: Request, job: Job, tagger: Tagger) -> Response:
        body = await self._uploads.read(request, job.most_bytes)
        pieces = job.pieces(tagger, body)
        if len(body) <= _INLINE_BYTES:
            return Response(b"".join(pieces), media_type=_JSON)
        lane = self._medium if len(body) <= _MEDIUM_BYTES else self._huge
        if lane.places <= 0:
            raise _busy()
        if job.streams and lane is self._huge:
            first = await lane.run(next, pieces)  # A refusal comes here, before the status is sent.
            return StreamingResponse(lane.stream(first, pieces), media_type=_JSON)
        return Response(await lane.run(b"".join, pieces), media_type=_JSON)
