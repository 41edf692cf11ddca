"""The files to read in a folder."""

import logging
from pathlib import Path

from lettertag.errors import LettertagError
from lettertag.formats.registry import format_for_output

log = logging.getLogger(__name__)
_OTHER_ENDINGS = ("", ".json", ".md", ".rst", ".text")


def _is_readable(file: Path) -> bool:
    ending = Path(file.name.lower().removesuffix(".gz")).suffix
    return ending in _OTHER_ENDINGS or format_for_output(file) is not None


def files_in(path: Path, *, any_ending: bool) -> list[Path]:
    """In name order, at any depth. A file, or a brat folder, stands for itself."""
    if not path.is_dir() or any(path.rglob("*.ann")):
        return [path]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file()
        and file.stat().st_size  # Spark's _SUCCESS, for one.
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    readable = [file for file in files if any_ending or _is_readable(file)]
    if skipped := sorted(set(files) - set(readable)):
        log.warning(
            "Skipped %d files of other kinds, such as %s. With --format, all are read.",
            len(skipped),
            skipped[0],
        )
    if not readable:
        raise LettertagError(f"The folder {path} has no files to read. Check its name.")
    return readable
