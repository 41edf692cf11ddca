"""The files of a model folder, and the checksums that guard them (docs/architecture.md)."""

import hashlib
import mmap
from pathlib import Path

import msgspec
import numpy as np
import xxhash

from lettertag.arrays import Array
from lettertag.errors import LettertagError
from lettertag.staging import check_output

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
CONFIG = "config.json"
TABLES = "tables.safetensors"
VECTORS = "vectors.safetensors"
WORD_GRAPH = "word_encoder.onnx"
CONTEXT_GRAPH = "context_encoder.onnx"
INT8_CONTEXT_GRAPH = "context_encoder.int8.onnx"
WEIGHTS = "weights.safetensors"
VOCABULARY = "vocabulary.json"
TRAINING = "training.json"
SPLIT = "split.json"
CARD = "README.md"

_REQUIRED = (CONFIG, TABLES, VECTORS, WORD_GRAPH, CONTEXT_GRAPH, WEIGHTS, VOCABULARY, TRAINING)
_OPTIONAL = (INT8_CONTEXT_GRAPH, SPLIT)
ALL = [MANIFEST, CARD, *_REQUIRED, *_OPTIONAL]
_DTYPES = {"F32": "<f4", "I8": "i1", "U8": "u1", "I32": "<i4", "U64": "<u8"}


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
    if foreign := sorted({path.name for path in target.glob("*")} - ours):
        raise LettertagError(
            f"{target} holds {foreign[0]}, which is no part of a model. Name another output."
        )
    check_output(target, overwrite=overwrite, folder=True)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def seal(folder: Path) -> None:
    """Write the manifest. The model card is left out, so that it can be edited."""
    names = [*_REQUIRED, *(name for name in _OPTIONAL if (folder / name).exists())]
    manifest = _Manifest(FORMAT_VERSION, {name: _checksum(folder / name) for name in names})
    (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))


def verify(folder: Path, vectors_folder: Path) -> dict[str, Path]:
    """Check every file against the manifest, and give their paths by name."""
    if not folder.is_dir():
        raise LettertagError(
            f"There is no model folder {folder}. Name one that lettertag train wrote, "
            "en-ner, en-pos, or OWNER/NAME on the Hugging Face hub."
        )
    if not (folder / MANIFEST).is_file():
        raise LettertagError(
            f"{folder} is not a lettertag model, or is damaged: it has no {MANIFEST}. "
            "Name the folder that lettertag train wrote."
        )
    name = MANIFEST
    try:
        content = (folder / MANIFEST).read_bytes()
        version = msgspec.json.decode(content, type=_Version).format_version
        if version != FORMAT_VERSION:
            raise LettertagError(
                f"The model {folder} has format_version {version}, and this lettertag reads "
                f"{FORMAT_VERSION}. Upgrade lettertag."
            )
        checksums = msgspec.json.decode(content, type=_Manifest).xxh3_128
        names = {*_REQUIRED, *(set(_OPTIONAL) & set(checksums))}
        paths = {n: (vectors_folder if n == VECTORS else folder) / n for n in sorted(names)}
        for name, path in paths.items():
            if not path.is_file():  # A link to a device would never end.
                raise damaged(folder, f"{name} is missing")
            if _checksum(path) != checksums.get(name):
                raise damaged(folder, f"{name} does not match its checksum")
    except (OSError, ValueError, RecursionError) as error:
        raise damaged(folder, f"{name} cannot be read ({error})") from error
    return paths


def map_arrays(path: Path) -> dict[str, Array]:
    """A safetensors file as read-only views. The safetensors package would copy each array."""
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    start = 8 + int.from_bytes(content[:8], "little")
    data = np.frombuffer(content, np.uint8, offset=start)
    return {
        name: data[slice(*entry.data_offsets)].view(_DTYPES[entry.dtype]).reshape(entry.shape)
        for name, entry in msgspec.json.decode(content[8:start], type=dict[str, _Entry]).items()
    }
