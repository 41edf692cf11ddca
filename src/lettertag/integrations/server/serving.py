"""Listening on a port."""

import logging
import signal
import socket
import sys

import uvicorn
from fastapi import FastAPI

from lettertag.errors import LettertagError

log = logging.getLogger(__name__)
_MOST_CONNECTIONS = 900  # Below the usual limit of 1,024 open files. Past it, the answer is 503.


def serve(app: FastAPI, host: str, port: int) -> None:
    """Until SIGTERM or Ctrl-C, and then until the requests in flight are answered."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM
        )[0]
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen(2048)
    except (OSError, UnicodeError) as error:
        raise LettertagError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port."
        ) from error
    # A small request takes the interpreter's lock some twenty times, from any huge one at work.
    sys.setswitchinterval(0.0005)
    shown = f"[{host}]" if ":" in host else host
    log.info("Serving on http://%s:%d", shown, listener.getsockname()[1])
    config = uvicorn.Config(
        app,
        access_log=False,  # A path can hold a user's text.
        log_level="warning",
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=120,
        ws="none",
    )
    server = uvicorn.Server(config)
    # Uvicorn raises the signal again once it is done, which would read as a failure.
    signal.signal(signal.SIGTERM, server.handle_exit)
    server.run([listener])
