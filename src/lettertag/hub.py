"""Telling ids on the Hugging Face hub from paths, and fetching from the hub."""

import difflib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lettertag.errors import LettertagError

_NAME = r"\w[\w.-]{0,95}"
_ID = re.compile(
    rf"(?P<owner>{_NAME})/(?P<name>{_NAME})(?:@(?P<revision>\w[\w./+-]{{0,99}}))?", re.ASCII
)
_FILE_ENDINGS = (".txt", ".vec", ".bin", ".gz", ".zip")


def is_hub_id(name: str) -> bool:
    """Whether this is `owner/name` or `owner/name@revision`, and does not look like a path."""
    match = _ID.fullmatch(name)
    if not match or Path(name).exists():
        return False
    is_path = Path(match["owner"]).exists() or name.lower().endswith(_FILE_ENDINGS)
    return bool(match["revision"]) or not is_path


def split_revision(name: str) -> tuple[str, str | None]:
    """A folder or repository, and the branch, tag or commit that is asked of it."""
    repository, _, revision = name.partition("@") if is_hub_id(name) else (name, "", "")
    return repository, revision or None


def _refuse_mistyped_path(hub_id: str) -> None:
    """`modles/private` beside `models/private` is a slip, and its name must not be sent."""
    owner, _, name = hub_id.partition("/")
    holders = [path.parent.name for path in Path().glob(f"*/{name}")]
    if meant := difflib.get_close_matches(owner.lower(), holders, n=1):
        raise LettertagError(
            f"There is no folder {hub_id}. Did you mean {meant[0]}/{name}? "
            f"To ask the Hugging Face hub, write {hub_id}@main."
        )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _explain(hub_id: str, error: Exception) -> str:
    from huggingface_hub import constants, errors

    repository, revision = split_revision(hub_id)

    def is_caused_by(kind: type[Exception]) -> bool:
        return any(isinstance(cause, kind) for cause in _causes(error))

    log_in = "run `hf auth login` or set HF_TOKEN"
    if constants.HF_HUB_OFFLINE:
        return "it is not in the cache. The Hugging Face hub was not asked: offline mode is on."
    asked = f"the Hugging Face hub was asked for {repository}"
    if is_caused_by(errors.GatedRepoError):
        return f"{asked}, which is gated. Accept its terms on its page, then {log_in}."
    if is_caused_by(errors.RevisionNotFoundError):
        return f"{asked}, which has no branch, tag or commit {revision}."
    if is_caused_by(errors.RepositoryNotFoundError):
        return f"{asked}, and shows no such model. If it is private, {log_in}."
    return f"{asked}: {_first_line(error)} Check the name and the connection."


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


@contextmanager
def opening(name: str) -> Iterator[None]:
    """Around a call that reads a Hugging Face model from a folder or the hub."""
    if is_remote := is_hub_id(name):
        _refuse_mistyped_path(name)
    try:
        yield
    except LettertagError:
        raise
    except Exception as error:  # The clients raise their HTTP library's errors and many more.
        if not is_remote:
            raise LettertagError(f"Cannot read the model {name}: {_first_line(error)}") from error
        hint = "" if "@" in name else f" A path that begins with ./, as ./{name}, is never sent."
        raise LettertagError(
            f"Cannot get {name}. There is no such folder, and {_explain(name, error)}{hint}"
        ) from error


def fetch(hub_id: str, files: list[str]) -> Path:
    """The cached folder, named by its commit, with those of `files` that the repository has."""
    from huggingface_hub import snapshot_download

    repository, revision = split_revision(hub_id)
    with opening(hub_id):
        return Path(snapshot_download(repository, revision=revision, allow_patterns=files))


def read_optional(hub_id: str, file: str) -> bytes:
    """A file that we can do without. It is empty if it cannot be had."""
    from huggingface_hub import hf_hub_download

    repository, revision = split_revision(hub_id)
    try:
        with opening(hub_id):
            return Path(hf_hub_download(repository, file, revision=revision)).read_bytes()
    except LettertagError:
        return b""
