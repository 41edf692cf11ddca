"""Opening users' files."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from lettertag.errors import LettertagError

STANDARD_INPUT = Path("-")


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that may be gzipped. Failures to read, also later ones, become our error."""
    try:
        with ExitStack() as stack:
            if path == STANDARD_INPUT:
                file = cast(io.BufferedReader, sys.stdin.buffer)
            else:
                file = stack.enter_context(path.open("rb"))
            zipped = file.peek(2).startswith(b"\x1f\x8b")
            yield cast(IO[bytes], stack.enter_context(gzip.open(file))) if zipped else file
    except FileNotFoundError as error:
        raise LettertagError(f"There is no file {path}. Check its name.") from error
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise LettertagError(f"Cannot read {path}: {cause}. Check the file.") from error
