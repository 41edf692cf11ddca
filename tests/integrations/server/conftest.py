import os
import socket
from contextlib import ExitStack, contextmanager

import httpx
import pytest


@pytest.fixture(scope="session")
def serving_after(serving, tmp_path_factory):
    """Like `serving`, in a Python that first runs some code, such as to shrink a limit."""

    @contextmanager
    def serve(code, *arguments, **environment):
        folder = tmp_path_factory.mktemp("site")
        (folder / "sitecustomize.py").write_text(code)
        path = os.pathsep.join([str(folder), *filter(None, [os.environ.get("PYTHONPATH")])])
        with serving(*arguments, PYTHONPATH=path, **environment) as started:
            yield started

    return serve


@pytest.fixture
def connect():
    """Opens a connection that sends these bytes, and stays open until the test ends."""
    with ExitStack() as stack:

        def open_one(address, sent=b""):
            place = "127.0.0.1", httpx.URL(address).port
            connection = stack.enter_context(socket.create_connection(place, timeout=60))
            connection.sendall(sent)
            return connection

        yield open_one
