"""Files and folders that appear whole or not at all, and replace nothing unasked."""

import glob
import os
import secrets
import shutil
import tempfile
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


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = error.strerror or error
        raise LettertagError(f"Cannot write {target}: {cause}. Name another output.") from error


def check_output(target: Path, *, overwrite: bool = False, folder: bool = False) -> None:
    """Refuse a place that is taken or cannot be written. It leaves no trace, so call it early."""
    with _writing(target):
        if target.exists():
            if target.is_dir() != folder:
                kind = "folder" if folder else "file"
                raise LettertagError(f"{target} is not a {kind}. Name another output.")
            if not overwrite and (any(target.iterdir()) if folder else target.stat().st_size):
                raise LettertagError(f"{target} exists. Name another output, or pass --overwrite.")
            if target.is_file() and os.name == "nt":
                target.open("ab").close()  # Windows cannot replace a file that Excel has open.
        if not _is_stream(target):
            parent = next(path for path in target.resolve().parents if path.exists())
            tempfile.TemporaryFile(dir=parent).close()


def _is_stream(target: Path) -> bool:
    """A device or a pipe cannot be replaced, and holds nothing to lose."""
    return target.exists() and not (target.is_file() or target.is_dir())


@contextmanager
def staged(
    target: Path, *, overwrite: bool = False, folder: bool = False, private: bool = False
) -> Iterator[Path]:
    """Yield an empty file or folder beside `target`, to take its place if all goes well.

    Args:
        private: The file is for its owner alone, whoever could read the one that it replaces.
    """
    check_output(target, overwrite=overwrite, folder=folder)
    with _writing(target):
        if _is_stream(target):
            yield target
            return
        final = target.resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        draft = final.with_name(f".draft-{secrets.token_hex(4)}-{final.name[-100:]}")
        if folder:
            draft.mkdir()
        else:
            draft.touch(0o600 if private else 0o666)
        try:
            yield draft
            check_output(target, overwrite=overwrite, folder=folder)
            if final.exists() and not private:
                shutil.copymode(final, draft)
            _replace(final, draft)
        finally:
            _discard(draft)


def _discard(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    else:
        draft.unlink(missing_ok=True)


def discard_drafts(target: Path) -> None:
    """Remove what `staged` left of this target when its process was killed."""
    final = target.resolve()
    for draft in final.parent.glob(f".draft-{'[0-9a-f]' * 8}-{glob.escape(final.name[-100:])}"):
        _discard(draft)


def _replace(final: Path, draft: Path) -> None:
    if final.is_dir():
        # A folder cannot be renamed over another, so the old one steps aside first.
        old = final.rename(draft.with_name(f".old{draft.name}"))
        draft.rename(final)
        shutil.rmtree(old)
    else:
        draft.replace(final)
