"""The files to read in a folder, and those that are passed over."""

import glob
import os
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from lettertag.formats import office
from lettertag.formats.registry import format_for_output
from lettertag.inputs import suffix_of
from lettertag.text.markups import HTML_SUFFIXES

_OTHER_ENDINGS = ("", ".json", ".xlsx", ".md", ".rst", ".text", ".log", *HTML_SUFFIXES)
_NO_EXTRA = "documents skipped; to read PDF and Word files, pip install '.[documents]'"


class Entry(NamedTuple):
    path: Path
    skipped: str | None = None
    """Why it is not read, as a phrase that a count can follow."""
    problem: str | None = None
    """Why it cannot be read, though it may hold text."""


def _why_skipped(path: Path, any_ending: bool) -> str | None:
    suffix = suffix_of(path)
    if path.exists() and not path.is_file():
        return "pipes and devices skipped"
    if suffix == ".ann":
        return "brat's files of labels skipped"
    if not suffix and path.exists() and not path.stat().st_size:
        return "empty files with no ending skipped"  # Spark's _SUCCESS, for one.
    if suffix in office.MODULES:
        return None if find_spec(office.MODULES[suffix]) else _NO_EXTRA
    if any_ending or suffix in _OTHER_ENDINGS or format_for_output(path):
        return None
    return "files of other kinds skipped; with --format, all are read"


def _walk(folder: Path, any_ending: bool, roots: list[Path]) -> Iterator[Entry]:
    """`roots` gathers the folders that are read whole, so that links cause no repeat or loop."""
    if not roots or folder.is_symlink():
        roots.append(folder.resolve())
    for path in sorted(folder.iterdir()):
        try:
            if path.name.startswith("."):
                yield Entry(path, "hidden files and folders skipped")
            elif not path.is_dir():
                yield Entry(path, _why_skipped(path, any_ending))
            elif path.resolve() in roots or (
                path.is_symlink() and any(map(path.resolve().is_relative_to, roots))
            ):
                yield Entry(path, "links skipped, whose folders are read elsewhere")
            else:
                yield from _walk(path, any_ending, roots)
        except OSError as error:
            yield _unreadable(path, error)


def _unreadable(path: Path, error: OSError) -> Entry:
    return Entry(path, problem=f"Cannot read {path}: {error.strerror}. Check its permissions.")


def entries_of(path: Path, *, any_ending: bool) -> list[Entry]:
    """All that is in a folder, in name order and at any depth. A file stands for itself."""
    if os.name == "nt" and not path.exists():  # Its shells leave patterns to the program.
        matches = map(Path, sorted(glob.glob(str(path))))  # noqa: PTH207
        if found := [e for match in matches for e in entries_of(match, any_ending=any_ending)]:
            return found
    try:
        return list(_walk(path, any_ending, [])) if path.is_dir() else [Entry(path)]
    except OSError as error:
        return [_unreadable(path, error)]
