import os
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest


@pytest.fixture(scope="session")
def serving():
    """Runs `lettertag serve` on a free port. Gives its address and its process."""

    @contextmanager
    def serve(*arguments, **environment):
        command = [sys.executable, "-m", "lettertag", "serve", "--port", "0", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(command, env=os.environ | environment, **pipes) as process:
            try:
                said = process.stdout.readline()
                address = re.search(r"http://127\.0\.0\.1:\d+", said)
                assert address, said
                yield address[0], process
            finally:
                process.kill()

    return serve


@pytest.fixture(scope="session")
def server(serving):
    """The address of a server with the built-in models."""
    with serving() as (address, _):
        yield address
