"""What a built-in model gets after training: its stored words, its languages and its tokenizer."""

import json
import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy
from msgspec.structs import replace

from lettertag.arrays import Array
from lettertag.runtime import folder as files
from lettertag.runtime.model import Model
from lettertag.runtime.tables import Tables, Vectors, flatten
from lettertag.runtime.words.pieces import PieceVectors
from lettertag.text.conventions import Conventions
from lettertag.text.tokenizer import Tokenizer

_LISTED_WEIGHT = 300
_LICENCES = {
    "en_core_web_lg": "cc0-1.0",
    "xlm-roberta-base": "mit",
    "bert-base-multilingual-cased": "apache-2.0",
}
"""Of the vectors that we cut down, whose copies have no card to say it."""


def _write_json(path: Path, content: object, indent: int | None = None) -> None:
    path.write_text(json.dumps(content, indent=indent, separators=(",", ":")), "ascii")
    files.seal(path.parent)


def describe(folder: Path, languages: list[str], conventions: Conventions | None) -> None:
    config = Model(folder).config
    config = replace(config, languages=languages, conventions=conventions or config.conventions)
    _write_json(folder / files.CONFIG, msgspec.to_builtins(config, order="deterministic"))


def _frequent_words(model: Model, sources: Iterable[list[str]]) -> list[str]:
    """A square root lets no one source decide. The vectors list their words, commonest first."""
    listed = enumerate(model.vectors.words, 1)
    weights = Counter({word: _LISTED_WEIGHT / math.sqrt(rank) for rank, word in listed})
    split = Tokenizer(model.config.conventions).split
    counts = [Counter(w for text in own for s in split(text) for w in s.words) for own in sources]
    totals = sum(counts, Counter())
    for own in counts:
        weights.update({word: math.sqrt(n) for word, n in own.items() if totals[word] > 1})
    return [word for word, _ in weights.most_common()]


def _save(path: Path, arrays: dict[str, Array]) -> None:
    path.write_bytes(
        safetensors.numpy.save({k: np.ascontiguousarray(a) for k, a in arrays.items()})
    )


def store_frequent_words(folder: Path, sources: Iterable[list[str]]) -> None:
    """Those of many more texts than it learned from."""
    model = Model(folder)
    words = _frequent_words(model, sources)[: model.training["recipe"]["table_words"]]
    encoded = model.tables.encoded.holding(words, model.parts.word_encoder())
    _save(folder / files.TABLES, flatten(Tables(model.tables.transitions, encoded)))
    if all(isinstance(table, PieceVectors) for table in model.vectors.tables):
        # Every word has pieces. A model that starts from this one stores the words listed here.
        _save(folder / files.VECTORS, Vectors.of(model.vectors.tables, words).flatten())
    inherits = {name: _LICENCES.get(name, own) for name, own in model.training["inherits"].items()}
    record = model.training | {"inherits": inherits, "licence": "cc-by-sa-4.0"}
    _write_json(folder / files.TRAINING, record, indent=1)
