"""Telling ids on the Hugging Face hub from paths, and fetching from the hub."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lettertag.errors import LettertagError

_ID = re.compile(r"(\w[\w.-]{0,95})/\w[\w.-]{0,95}", re.ASCII)
_FILE_ENDINGS = (".txt", ".vec", ".bin", ".gz", ".zip")


def is_hub_id(name: str) -> bool:
    """A mistyped path is no id, and so is never sent anywhere."""
    match = _ID.fullmatch(name)
    return bool(match and not Path(match[1]).exists() and not name.lower().endswith(_FILE_ENDINGS))


@contextmanager
def opening(name: str) -> Iterator[None]:
    """Around a call that reads a Hugging Face model from a folder or the hub."""
    try:
        yield
    except LettertagError:
        raise
    except Exception as error:  # The clients raise their HTTP library's errors and many more.
        cause = str(error).strip().partition("\n")[0]
        raise LettertagError(
            f"Cannot get {name} as a folder or from the Hugging Face hub: {cause} "
            "Check the name and the connection."
        ) from error


def fetch(hub_id: str, files: list[str]) -> Path:
    """The cached folder with those of `files` that the repository has."""
    from huggingface_hub import snapshot_download

    with opening(hub_id):
        return Path(snapshot_download(hub_id, allow_patterns=files))
