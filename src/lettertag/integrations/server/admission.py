"""Deciding where a request runs, or that there is no room for it."""

import asyncio
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from fastapi import HTTPException, Request, Response
from starlette.requests import ClientDisconnect

from lettertag.errors import LettertagError
from lettertag.formats.records.json_stream import to_json
from lettertag.limits import MAX_REQUEST_BYTES

T = TypeVar("T")
_INLINE_BYTES = 2000  # Tagged sooner than a thread could be woken and heard from.
_MEDIUM_BYTES = 250_000
_MOST_ARRIVING_BYTES = 10 * MAX_REQUEST_BYTES


@dataclass
class _Lane:
    pool: ThreadPoolExecutor
    places: int
    """How many more requests may run or wait."""


def _busy() -> HTTPException:
    return HTTPException(503, "The server is busy. Try again shortly.", {"Retry-After": "1"})


def _answer(body: bytes, shape: type[T], work: Callable[[T], Any]) -> bytes:
    try:
        content = json.loads(body)  # Not msgspec, which refuses lone surrogates.
    except RecursionError as error:
        raise HTTPException(400, "The body is nested too deeply.") from error
    except ValueError as error:
        raise HTTPException(400, f"The body is not valid JSON: {error}") from error
    try:
        return to_json(work(msgspec.convert(content, shape))).encode("utf-8", "backslashreplace")
    except (msgspec.ValidationError, UnicodeError, LettertagError) as error:
        reason = str(error).encode("utf-8", "replace").decode()
        raise HTTPException(422, reason[:1000]) from error


class Admission:
    """Small, medium and huge requests have lanes of their own, so none waits for a larger one."""

    def __init__(self, threads: int) -> None:
        self._medium = _Lane(ThreadPoolExecutor(threads), 64)
        self._huge = _Lane(ThreadPoolExecutor(1), 4)
        self._arriving = 0

    async def _read(self, request: Request) -> bytes:
        too_large = f"The body is over the limit of {MAX_REQUEST_BYTES:,} bytes. Divide it."
        if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            raise HTTPException(413, too_large)
        chunks, size = [], 0
        try:
            async for chunk in request.stream():
                chunks.append(chunk)
                size += len(chunk)
                self._arriving += len(chunk)
                if size > MAX_REQUEST_BYTES:
                    raise HTTPException(413, too_large)
                if size > _MEDIUM_BYTES and self._arriving > _MOST_ARRIVING_BYTES:
                    raise _busy()
        except ClientDisconnect as error:
            raise HTTPException(400, "The body was cut short.") from error
        finally:
            self._arriving -= size
        return b"".join(chunks)

    async def answer(self, request: Request, shape: type[T], work: Callable[[T], Any]) -> Response:
        """Read a JSON body of this shape, and reply with the JSON of `work`'s result."""
        body = await self._read(request)
        if len(body) <= _INLINE_BYTES:
            return Response(_answer(body, shape, work), media_type="application/json")
        lane = self._medium if len(body) <= _MEDIUM_BYTES else self._huge
        if not lane.places:
            raise _busy()
        lane.places -= 1
        try:
            reply = await asyncio.wrap_future(lane.pool.submit(_answer, body, shape, work))
        finally:
            lane.places += 1
        return Response(reply, media_type="application/json")
