"""The files of a model folder, and the checksums that guard them (docs/architecture.md)."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import xxhash

from lettertag.arrays import Array
from lettertag.errors import LettertagError
from lettertag.staging import check_output

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
CONFIG = "config.json"
ARCHITECTURE = "architecture.json"
TABLES = "tables.safetensors"
VECTORS = "vectors.safetensors"
WORD_GRAPH = "word_encoder.onnx"
CONTEXT_GRAPH = "context_encoder.onnx"
INT8_CONTEXT = "context_encoder.int8.safetensors"
FORMAT_1_INT8_GRAPH = "context_encoder.int8.onnx"
WEIGHTS = "weights.safetensors"
VOCABULARY = "vocabulary.json"
TRAINING = "training.json"
SPLIT = "split.json"
RULES = "rules.json"
CARD = "README.md"

_SHARED = (CONFIG, TABLES, VECTORS, WORD_GRAPH, CONTEXT_GRAPH, WEIGHTS, TRAINING)
_REQUIRED = {1: (*_SHARED, VOCABULARY), 2: (*_SHARED, ARCHITECTURE)}
"""By format."""
_OPTIONAL = (INT8_CONTEXT, FORMAT_1_INT8_GRAPH, SPLIT, VOCABULARY, RULES)
ALL = [MANIFEST, CARD, *_REQUIRED[FORMAT_VERSION], *_OPTIONAL]
_CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini"}  # File managers leave these.
_LFS_POINTER = b"version https://git-lfs"
_DTYPES = {"F32": "<f4", "I8": "i1", "U8": "u1", "I32": "<i4", "I64": "<i8", "U64": "<u8"}


class _Version(msgspec.Struct):
    format_version: int


class _Manifest(_Version):
    xxh3_128: dict[str, str]


class _Entry(msgspec.Struct):
    dtype: str
    shape: list[int]
    data_offsets: tuple[int, int]


def damaged(folder: Path, cause: object) -> LettertagError:
    return LettertagError(f"The model {folder} is damaged: {cause}. Copy or train it again.")


def check_target(target: Path, *, overwrite: bool) -> None:
    """Refuse a place for a model, unless writing there would destroy at most another model."""
    ours = set(ALL) if (target / MANIFEST).exists() else set()
    if foreign := sorted({path.name for path in target.glob("*")} - ours - _CLUTTER):
        raise LettertagError(
            f"{target} holds {foreign[0]}, which is no part of a model. Name another output."
        )
    check_output(target, overwrite=overwrite, folder=True)


def _checksum(content: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def seal(folder: Path) -> None:
    """Write the manifest. The model card is left out, so that it can be edited."""
    version = FORMAT_VERSION
    if (folder / MANIFEST).exists():  # An edit does not change a model's format.
        version = _read_manifest(folder, (folder / MANIFEST).read_bytes()).format_version
    names = [*_REQUIRED[version], *(name for name in _OPTIONAL if (folder / name).exists())]
    checksums = {name: _checksum((folder / name).read_bytes()) for name in names}
    manifest = _Manifest(version, checksums)
    (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))


class Contents(NamedTuple):
    """A model in memory, where nothing that later happens to its folder can change it."""

    format_version: int
    files: dict[str, bytes]
    checksum: str
    """Of all that the manifest covers, wherever it was copied to."""


def _as_sealed(name: str, content: bytes) -> Iterator[bytes]:
    """What a file may have held when it was sealed. Git changes the line ends of text."""
    yield content
    if name.endswith(".json"):
        yield (unix := content.replace(b"\r\n", b"\n"))
        yield unix.replace(b"\n", b"\r\n")


def _read_checked(folder: Path, path: Path, checksum: str | None) -> bytes:
    if not path.is_file():  # A link to a device would never end.
        raise damaged(folder, f"{path.name} is missing")
    content = path.read_bytes()
    for candidate in _as_sealed(path.name, content):
        if _checksum(candidate) == checksum:
            return candidate
    if content.startswith(_LFS_POINTER):
        raise LettertagError(f"{path} only points to a file in Git LFS. Run git lfs pull there.")
    raise damaged(folder, f"{path.name} does not match its checksum")


def _read_manifest(folder: Path, content: bytes) -> _Manifest:
    version = msgspec.json.decode(content, type=_Version).format_version
    if version > FORMAT_VERSION:
        raise LettertagError(
            f"The model {folder} has format_version {version}, and this lettertag reads up to "
            f"{FORMAT_VERSION}. Upgrade lettertag."
        )
    if version not in _REQUIRED:
        raise damaged(folder, f"no release of lettertag wrote format_version {version}")
    return msgspec.json.decode(content, type=_Manifest)


def read(folder: Path, vectors_folder: Path) -> Contents:
    """Read every file, and check it against the manifest."""
    if not folder.is_dir():
        raise LettertagError(
            f"There is no model folder {folder}. Name one that lettertag train wrote, "
            "a built-in model such as en-ner, or OWNER/NAME on the Hugging Face hub."
        )
    if not (folder / MANIFEST).is_file():
        raise LettertagError(
            f"{folder} is not a lettertag model, or is damaged: it has no {MANIFEST}. "
            "Name the folder that lettertag train wrote."
        )
    name = MANIFEST
    try:
        files = {MANIFEST: (folder / MANIFEST).read_bytes()}
        manifest = _read_manifest(folder, files[MANIFEST])
        checksums = manifest.xxh3_128
        for name in sorted(
            {*_REQUIRED[manifest.format_version], *(set(_OPTIONAL) & set(checksums))}
        ):
            path = (vectors_folder if name == VECTORS else folder) / name
            files[name] = _read_checked(folder, path, checksums.get(name))
        if (folder / (name := CARD)).is_file():
            files[CARD] = (folder / CARD).read_bytes()
    except (OSError, ValueError, RecursionError) as error:
        raise damaged(folder, f"{name} cannot be read ({error})") from error
    checksum = xxhash.xxh3_64_hexdigest(msgspec.json.encode(manifest, order="sorted"))
    return Contents(manifest.format_version, files, checksum)


def view_arrays(content: bytes) -> dict[str, Array]:
    """A safetensors file as read-only views. The safetensors package would copy each array."""
    start = 8 + int.from_bytes(content[:8], "little")
    data = np.frombuffer(content, np.uint8, offset=start)
    return {
        name: data[slice(*entry.data_offsets)].view(_DTYPES[entry.dtype]).reshape(entry.shape)
        for name, entry in msgspec.json.decode(content[8:start], type=dict[str, _Entry]).items()
    }
