"""What `--vectors` and `--lang` name."""

import os
import re
from collections.abc import Container, Iterable, Sequence
from pathlib import Path

import xxhash

from lettertag.errors import LettertagError
from lettertag.hub import is_hub_id
from lettertag.text.document import Document
from lettertag.text.languages import languages_of
from lettertag.training.vectors.files import Pretrained, read_vectors
from lettertag.training.vectors.pieces import read_pieces

PathLike = str | os.PathLike[str]
VectorSources = PathLike | Sequence[PathLike] | None
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
BEST = "best"
_XLM_R = "FacebookAI/xlm-roberta-base"
_BEST_FOR_ENGLISH = [
    "google-bert/bert-base-cased",
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
]
_LANGUAGE = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]{2,8})*", re.IGNORECASE)
# Multilingual BERT has no pieces for the scripts of these, or never read them.
_ONLY_IN_XLM_R = "am as eo gd ha km ku lo om or ps sa sd si so ug xh yi".split()


def vector_sources(vectors: VectorSources) -> list[str] | None:
    """The files, folders and hub ids to read, or BEST. None if the user left the choice to us."""
    given = [vectors] if isinstance(vectors, str | os.PathLike) else list(vectors or [])
    names = (os.fspath(source) for source in given if str(source).lower() != "none")
    sources = [BEST if name.lower() == BEST else name for name in names]
    for source in sources:
        if source != BEST and not Path(source).exists() and not is_hub_id(source):
            raise LettertagError(
                f"There are no vectors at {source}. Give a GloVe, word2vec or fastText file, a "
                f"spaCy model folder, a Hugging Face encoder such as {MULTILINGUAL}, best or none."
            )
    return list(dict.fromkeys(sources)) if given else None


def language_code(lang: str | None) -> str | None:
    """In lower case, and without its region."""
    if lang is None:
        return None
    if not (code := _LANGUAGE.fullmatch(lang)):
        raise LettertagError(f"--lang takes a code such as de or pt-BR, not {lang!r}.")
    return code[1].lower()


def language_sources(code: str | None) -> list[str]:
    """The recommended vectors on the hub. Those for English are built in."""
    if code in (None, "en", "eng"):
        return []
    return [_XLM_R if code in _ONLY_IN_XLM_R else MULTILINGUAL]


def best_sources(documents: Iterable[Document], recommended: Sequence[str] = ()) -> list[str]:
    """What BEST stands for: in the language that has `recommended`, or else in the text's own."""
    if not recommended and languages_of(documents) == ["English"]:
        return _BEST_FOR_ENGLISH
    return list(dict.fromkeys([*(recommended or [MULTILINGUAL]), _XLM_R]))


def read_source(source: str, limit: int, wanted: Container[str]) -> Pretrained:
    path = Path(source)
    if not path.exists() or (path / "config.json").exists():
        return read_pieces(source)
    return read_vectors(path, limit, wanted)


def public_name(source: str) -> str:
    """For a model's record. A full path would say who trained it."""
    return Path(source).resolve().name if Path(source).exists() else source


def version_of(source: str) -> str:
    """Changes when the files do."""
    path = Path(source)
    if not path.exists():
        return source
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    marks = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return f"{path.name} ({xxhash.xxh3_64_hexdigest(ascii(marks).encode())})"
