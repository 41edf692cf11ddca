"""Files and folders that appear whole or not at all, and replace nothing unasked."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lettertag.errors import LettertagError


def refuse_inputs(target: Path, inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse an output that is, or holds, one of the command's own inputs."""
    for source in map(Path, inputs):
        if (
            source.exists()
            and target.exists()
            and (source.samefile(target) or source.resolve().is_relative_to(target.resolve()))
        ):
            raise LettertagError(f"{target} would replace the input {source}. Name another output.")


def _refuse_occupied(target: Path, overwrite: bool) -> None:
    if target.is_dir():
        occupied = any(target.iterdir())
    else:
        occupied = target.exists() and target.stat().st_size > 0
    if occupied and not overwrite:
        raise LettertagError(f"{target} exists already. Name another output, or pass --overwrite.")


@contextmanager
def staged(target: Path, *, overwrite: bool = False, folder: bool = False) -> Iterator[Path]:
    """Yield an empty file or folder beside `target`, which takes its place if the block succeeds.

    A place that cannot be written is found on entry, before any work is done.
    """
    try:
        if target.exists() and target.is_dir() != folder:
            kind = "folder" if folder else "file"
            raise LettertagError(f"{target} is not a {kind}. Name another output.")
        if not folder and target.exists() and not target.is_file():
            yield target  # A device or a pipe cannot be replaced, and holds nothing to lose.
            return
        _refuse_occupied(target, overwrite)
        final = target.resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        draft = final.with_name(f".draft-{secrets.token_hex(4)}-{final.name}")
        if folder:
            draft.mkdir()
        else:
            draft.touch()
        try:
            yield draft
            _refuse_occupied(target, overwrite)
            _replace(final, draft)
        finally:
            if folder:
                shutil.rmtree(draft, ignore_errors=True)
            else:
                draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise LettertagError(
            f"Cannot write {target}: {error.strerror or error}. Name another output."
        ) from error


def _replace(final: Path, draft: Path) -> None:
    if final.exists():
        shutil.copymode(final, draft)
    if final.is_dir():
        # A folder cannot be renamed over another, so the old one steps aside first.
        old = final.rename(draft.with_name(f".old{draft.name}"))
        draft.rename(final)
        shutil.rmtree(old)
    else:
        draft.replace(final)
