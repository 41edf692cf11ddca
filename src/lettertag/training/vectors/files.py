"""Reading pretrained word vectors: GloVe, word2vec, fastText and spaCy."""

import os
import re
from collections.abc import Container, Iterator
from io import BufferedIOBase
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from lettertag.arrays import Array
from lettertag.errors import LettertagError, require_extra
from lettertag.inputs import open_bytes

_LONGEST_LINE = 1 << 20
_LINES_AT_ONCE = 4096
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_VALUE = re.compile(r"-?(?:0\.\d++|\d++\.\d{3,}+)(?:e[-+]?\d++)?")
_TEXT_BYTES = bytes(range(32, 256)) + b"\t\r\n"


class Pretrained(NamedTuple):
    words: list[str]
    """In the file's order, which is by frequency in all the usual files."""
    rows: Array
    """Each word's row of the matrix. In spaCy's tables, words share rows."""
    matrix: Array
    tokenizer: str = ""
    """If the matrix has a row for each word piece, the JSON of what finds the pieces."""
    n_extra: int = 0
    """How many of the words are past the limit."""


def read_vectors(source: str | os.PathLike[str], limit: int, wanted: Container[str]) -> Pretrained:
    """Keep the first `limit` vectors, and later ones whose word in lower case is `wanted`."""
    path = Path(source)
    if path.is_dir():
        return _read_spacy(path, limit, wanted)
    words: list[str] = []
    blocks = []
    n_read = 0
    with open_bytes(path) as file:
        for keys, block in _read_blocks(path, file):
            kept = [i for i, key in enumerate(keys) if n_read + i < limit or key.lower() in wanted]
            words += [keys[i] for i in kept]
            blocks.append(block[kept])
            n_read += len(keys)
    if not words:
        raise LettertagError(f"{path} holds no vectors. Give a GloVe, word2vec or fastText file.")
    n_extra = max(len(words) - limit, 0)
    return Pretrained(words, np.arange(len(words)), np.concatenate(blocks), n_extra=n_extra)


def _read_blocks(path: Path, file: BufferedIOBase) -> Iterator[tuple[list[str], Array]]:
    if file.read(4) == _FASTTEXT_MAGIC:
        raise LettertagError(f"{path} is a fastText model. Give the .vec file that goes with it.")
    file.seek(0)
    first = file.readline(_LONGEST_LINE).removeprefix(b"\xef\xbb\xbf")
    lines = iter(lambda: file.readline(_LONGEST_LINE), b"")
    fields = first.split()
    if len(fields) != 2 or not all(map(bytes.isdigit, fields)):
        yield from _read_text(path, enumerate(chain([first], lines), 1), None)
        return
    n_promised, width = map(int, fields)
    body = file.tell()
    is_binary = bool(file.read(4096).translate(None, _TEXT_BYTES))
    file.seek(body)
    blocks = _read_binary(path, file, width) if is_binary else None
    n_found = 0
    for keys, block in blocks or _read_text(path, enumerate(lines, 2), width):
        n_found += len(keys)
        yield keys, block
    if n_found < n_promised:
        raise LettertagError.at(
            path, 1, f"promises {n_promised} vectors but has {n_found}. Download it again."
        )


def _n_trailing_numbers(line: bytes) -> int:
    fields = line.split()[1:]
    for n, field in enumerate(reversed(fields)):
        try:
            float(field)
        except ValueError:
            return n
    return len(fields)


def _read_text(
    path: Path, lines: Iterator[tuple[int, bytes]], width: int | None
) -> Iterator[tuple[list[str], Array]]:
    filled = ((number, line.rstrip()) for number, line in lines if not line.isspace() and line)
    while block := [pair for _, pair in zip(range(_LINES_AT_ONCE), filled, strict=False)]:
        if width is None:  # A key may end in a number, so the commonest count decides.
            counts = [_n_trailing_numbers(line) for _, line in block[:25]]
            width = max(counts, key=counts.count)
        keys, values = [], []
        for _, line in block:
            line = line.replace(b"\t", b" ")
            *key, rest = line.split(b" ", max(line.count(b" ") - width + 1, 1))
            keys.append(b" ".join(key).decode("utf-8", "replace"))
            values.append(rest)
        matrix = _parse(values, width)
        if matrix is None or any(map(_ends_in_fraction, keys)):
            number = next(
                number
                for (number, _), key, value in zip(block, keys, values, strict=True)
                if _parse([value], width) is None or _ends_in_fraction(key)
            )
            raise LettertagError.at(
                path, number, f"expected a word and {width or 'some'} numbers. Mend or delete it."
            )
        yield keys, matrix


def _ends_in_fraction(key: str) -> bool:
    """A row with a value too many would otherwise pass as a key with a space in it."""
    return " " in key and bool(_VALUE.fullmatch(key.rpartition(" ")[2]))


def _parse(values: list[bytes], width: int) -> Array | None:
    try:
        matrix = np.loadtxt(values, np.float32, comments=None, ndmin=2, encoding="latin-1")
    except ValueError:
        return None
    return matrix if matrix.shape == (len(values), width) and np.isfinite(matrix).all() else None


def _read_binary(path: Path, file: BufferedIOBase, width: int) -> Iterator[tuple[list[str], Array]]:
    """word2vec's records: a word, a space, float32 values and perhaps a newline."""
    pending, n_read = b"", 0
    while more := file.read(1 << 23):
        data, at, keys, values = pending + more, 0, [], []
        while 0 <= (space := data.find(b" ", at)) < len(data) - 4 * width:
            keys.append(data[at:space].lstrip(b"\n").decode("utf-8", "replace"))
            at = space + 1 + 4 * width
            values.append(data[space + 1 : at])
        pending = data[at:]
        matrix = np.frombuffer(b"".join(values), "<f4").reshape(len(keys), width)
        finite = np.isfinite(matrix).all(axis=1)
        if not finite.all() or len(pending) > _LONGEST_LINE:
            bad = n_read + int(np.append(finite, False).argmin()) + 1
            raise LettertagError(f"{path}: vector {bad} is damaged. Download the file again.")
        n_read += len(keys)
        yield keys, matrix


def _read_spacy(folder: Path, limit: int, wanted: Container[str]) -> Pretrained:
    found = [
        *folder.glob("vocab/key2row"),
        *folder.glob("*/vocab/key2row"),
        *folder.glob("key2row"),
    ]
    if not found:
        raise LettertagError(f"{folder} is not a spaCy model folder: it has no vocab/key2row.")
    require_extra("train", "Reading a spaCy model's vectors", "spacy")
    from spacy.strings import StringStore

    vocabulary = found[0].parent
    try:
        strings: Any = StringStore().from_disk(vocabulary / "strings.json")
        row_of = msgspec.msgpack.decode((vocabulary / "key2row").read_bytes(), type=dict[int, int])
        matrix = np.load(vocabulary / "vectors", mmap_mode="r")
        entries = [(strings[key], row) for key, row in row_of.items() if key in strings]
    except (OSError, ValueError, EOFError) as error:
        raise LettertagError(f"Cannot read the vectors in {folder}: {error}") from error
    # The words are in order of frequency, but the rows of some models are in none.
    first = set(islice(dict.fromkeys(row for _, row in entries), limit))
    entries = [(word, row) for word, row in entries if row in first or word.lower() in wanted]
    if not entries:
        raise LettertagError(f"{folder} has no table of word vectors. Use an md or lg model.")
    used, rows = np.unique([row for _, row in entries], return_inverse=True)
    matrix = matrix if len(used) == len(matrix) else matrix[used]
    n_extra = sum(row not in first for _, row in entries)
    return Pretrained([word for word, _ in entries], rows, matrix, n_extra=n_extra)
