"""What a request must pass: the check of where it comes from, and then the token."""

import base64
import logging
import secrets

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from lettertag.integrations.server.visitors import Visitors

log = logging.getLogger(__name__)
_NO_TOKEN = "This server needs a token. Send it as Authorization: Bearer TOKEN."
_WRONG_TOKEN = "The token is wrong. Send the one that the server has in LETTERTAG_TOKEN."
_MOST_LOGGED = 20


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


class _TokenCheck:
    def __init__(self, app: ASGIApp, token: str, open_paths: list[str]) -> None:
        self._app, self._token, self._open_paths = app, token.encode(), open_paths

    def _admits(self, scope: Scope) -> bool:
        is_open = scope["method"] == "GET" and scope["path"] in self._open_paths
        return is_open or secrets.compare_digest(_offered_token(scope), self._token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and not self._admits(scope):
            reason = _WRONG_TOKEN if _offered_token(scope) else _NO_TOKEN
            app = JSONResponse({"detail": reason}, 401, {"WWW-Authenticate": "Bearer"})
        await app(scope, receive, send)


class _VisitorCheck:
    def __init__(self, app: ASGIApp, visitors: Visitors) -> None:
        self._app, self._visitors = app, visitors
        self._logged: set[str] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and (reason := self._visitors.refusal(Headers(scope=scope))):
            # Neither Label Studio nor another site's page can show the reason.
            if reason not in self._logged and len(self._logged) < _MOST_LOGGED:
                self._logged.add(reason)
                log.warning("Refused a request. %s", reason)
            app = JSONResponse({"detail": reason}, 403)
        await app(scope, receive, send)


def add_gate(app: FastAPI, visitors: Visitors, token: str | None, open_paths: list[str]) -> None:
    """What is added last comes first. A browser's preflight has no token, so CORS precedes it."""
    if token:
        app.add_middleware(_TokenCheck, token=token, open_paths=open_paths)
    if visitors.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=sorted(visitors.origins),
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["Retry-After"],
        )
    app.add_middleware(_VisitorCheck, visitors=visitors)
