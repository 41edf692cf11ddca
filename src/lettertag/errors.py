"""The one exception that users see."""

import importlib.util
import os


class LettertagError(Exception):
    """A refusal of a user's file, option or model. The message names the cause and the remedy."""

    @classmethod
    def at(cls, file: str | os.PathLike[str], line: int | None, message: str) -> LettertagError:
        """An error about one place in a file. Lines count from 1."""
        return cls(f"{place(file, line)}: {message}")


class EmptyInputError(LettertagError):
    """Among several inputs, one that is empty is no mistake."""


def place(file: str | os.PathLike[str], line: int | None) -> str:
    return f"{file}, line {line}" if line else str(file)


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Name the install command if one of an extra's modules is missing."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise LettertagError(
                f"{purpose} needs {module}. In lettertag's folder, run: pip install '.[{extra}]'"
            )
