"""Opening users' files."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import cast

from lettertag.errors import LettertagError

STANDARD_INPUT = Path("-")


def suffix_of(path: Path) -> str:
    """In lower case, and before any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_pipe(path: Path) -> bool:
    """Or anything else from which bytes come at their own pace."""
    if path == STANDARD_INPUT:
        return not sys.stdin.buffer.seekable() or os.name == "nt"  # There, pipes claim to seek.
    return path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedIOBase]:
    """Open a file that may be gzipped. Failures to read, also later ones, become our error."""
    try:
        with ExitStack() as stack:
            if path == STANDARD_INPUT:
                # Not its own buffer, whose lock a waiting thread would hold when Python exits.
                file = io.BufferedReader(cast(io.BufferedReader, sys.stdin.buffer).raw)
                stack.callback(file.detach)
            else:
                file = stack.enter_context(path.open("rb"))
            zipped = file.peek(2).startswith(b"\x1f\x8b")
            yield stack.enter_context(gzip.open(file)) if zipped else file
    except FileNotFoundError as error:
        raise LettertagError(f"There is no file {path}. Check its name.") from error
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise LettertagError(f"Cannot read {path}: {cause}. Check the file.") from error
