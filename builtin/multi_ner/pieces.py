"""Small tables of word pieces for the thirteen languages, cut from two multilingual encoders."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import regex
import torch
import transformers

from lettertag.training.vectors.compression import narrowed
from lettertag.training.vectors.pieces import from_pretrained
from lettertag.training.vectors.sources import MULTILINGUAL
from multi_ner.teacher import XLM_R

_SIZES = {XLM_R: (92_000, 176), MULTILINGUAL: (76_000, 128)}
"""How many pieces each keeps, and how many principal components."""
_SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
_IN_OUR_SCRIPTS = regex.compile(r"(?:##)?(?:[0-9A-Za-zªºÀ-ÖØ-öø-ſА-яЁё]+|[!-\u052f‐-‧€№])")


def _rows_by_piece(name: str) -> dict[str, int]:
    """Spelt as BERT does, the commonest first. The runtime finds such pieces by itself.

    To take XLM-R's longest piece each time, as BERT does, changes few words.
    """
    numbered = sorted(
        from_pretrained("AutoTokenizer", name).get_vocab().items(), key=lambda p: p[1]
    )
    if name == XLM_R:
        numbered = [(p[1:] if p[0] == "▁" else f"##{p}", row) for p, row in numbered]
    rows = {piece: row for piece, row in numbered if _IN_OUR_SCRIPTS.fullmatch(piece)}
    for piece, row in list(rows.items()):  # Each character must be able to begin a word, or go on.
        if len(char := piece.removeprefix("##")) == 1:
            rows.setdefault(char, row)
            rows.setdefault(f"##{char}", row)
    return rows


def _tokenizer(pieces: Iterable[str]) -> transformers.BertTokenizer:
    vocabulary = {piece: number for number, piece in enumerate([*_SPECIAL, *pieces])}
    return transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False)


def save_pieces(name: str, words: list[str], folder: Path) -> None:
    """As an encoder with no layers. It keeps the pieces of `words`, and then those of names."""
    n_kept, width = _SIZES[name]
    rows = _rows_by_piece(name)
    splitter = _tokenizer(rows).backend_tokenizer
    used = {piece for encoded in splitter.encode_batch(words) for piece in encoded.tokens}

    def is_spare(piece: str) -> tuple[bool, bool]:
        return piece not in used and len(piece.removeprefix("##")) > 1, not piece[0].isupper()

    kept = set(sorted(rows, key=is_spare)[:n_kept])
    pieces = [piece for piece in rows if piece in kept]
    matrix = from_pretrained("AutoModel", name).get_input_embeddings().weight.detach().numpy()
    matrix = narrowed(matrix[[rows[piece] for piece in pieces]], width)
    matrix = np.vstack([matrix.mean(axis=0)] * len(_SPECIAL) + [matrix])
    sizes = {"hidden_size": width, "num_attention_heads": 1, "num_hidden_layers": 0}
    encoder = transformers.BertModel(transformers.BertConfig(vocab_size=len(matrix), **sizes))
    encoder.get_input_embeddings().weight.data = torch.from_numpy(matrix)
    encoder.save_pretrained(folder)
    _tokenizer(pieces).save_pretrained(folder)


def piece_tables(sources: Iterable[list[str]], runs: Path) -> list[Path]:
    """The folders to give as `vectors`."""
    folders = {name: runs / name.partition("/")[2] for name in _SIZES}
    if not all(folder.exists() for folder in folders.values()):
        words = {word for texts in sources for text in texts for word in text.split()}
        for name, folder in folders.items():
            save_pieces(name, sorted(words), folder)
    return list(folders.values())
