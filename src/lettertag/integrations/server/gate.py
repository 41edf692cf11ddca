"""What every request passes: the token check, and the counting for Prometheus."""

import base64
import secrets
import time

from fastapi.responses import JSONResponse
from prometheus_client import CollectorRegistry, Counter, Histogram
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_OPEN_PATHS = ("/", "/page.js", "/page.css", "/health")
_NO_TOKEN = "This server needs a token. Send it as Authorization: Bearer TOKEN."
_WRONG_TOKEN = "The token is wrong. Send the one that the server has in LETTERTAG_TOKEN."
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 30)


def _offered_token(scope: Scope) -> bytes:
    """A bearer token or, since Label Studio can send nothing else, a basic password."""
    scheme, _, value = Headers(scope=scope).get("authorization", "").partition(" ")
    offered = value.strip().encode("latin-1")
    if scheme.lower() != "basic":
        return offered if scheme.lower() == "bearer" else b""
    try:
        return base64.b64decode(offered).partition(b":")[2]
    except ValueError:
        return b""


class Gate:
    def __init__(self, app: ASGIApp, token: str | None, registry: CollectorRegistry) -> None:
        self._app, self._token = app, token and token.encode()
        self._requests = Counter(
            "lettertag_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "lettertag_request_seconds",
            "From a request's start to its answer.",
            ["route"],
            registry=registry,
            buckets=_SECONDS,
        )

    def _admits(self, scope: Scope) -> bool:
        if not self._token or (scope["method"] == "GET" and scope["path"] in _OPEN_PATHS):
            return True
        return secrets.compare_digest(_offered_token(scope), self._token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.perf_counter()

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                # The route's pattern, not the path, which a client could fill with anything.
                route = getattr(scope.get("route"), "path", "other")
                self._requests.labels(route, message["status"]).inc()
                self._seconds.labels(route).observe(time.perf_counter() - started)
            await send(message)

        app = self._app
        if not self._admits(scope):
            reason = _WRONG_TOKEN if _offered_token(scope) else _NO_TOKEN
            app = JSONResponse({"detail": reason}, 401, {"WWW-Authenticate": "Bearer"})
        await app(scope, receive, counted)
