"""Taking the table of word pieces out of a Hugging Face encoder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from lettertag import hub
from lettertag.errors import require_extra
from lettertag.training.vectors.files import Pretrained


@contextmanager
def using_transformers(name: str) -> Iterator[Any]:
    """The library, kept quiet about the layers that we leave unused."""
    require_extra("train", f"Reading {name}", "transformers")
    # Otherwise it asks a web service to convert any model that has no safetensors.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    import transformers

    logging: Any = transformers.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with hub.opening(name):
            yield transformers
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def from_pretrained(auto_class: str, name: str, **options: Any) -> Any:
    """`name` is a folder or an id on the hub. No code of the model's own is run."""
    source, revision = hub.split_revision(name)
    with using_transformers(name) as transformers:
        return getattr(transformers, auto_class).from_pretrained(
            source, revision=revision or "main", trust_remote_code=False, **options
        )


def read_pieces(name: str) -> Pretrained:
    encoder = from_pretrained("AutoModel", name)
    with hub.opening(name):  # Not every tokenizer has this form.
        splitter = from_pretrained("AutoTokenizer", name).backend_tokenizer
    splitter.no_padding()
    splitter.no_truncation()
    pieces = sorted(splitter.get_vocab().items(), key=lambda item: item[1])
    words = [word for piece, _ in pieces if (word := piece.lstrip("▁Ġ")).isalpha()]
    matrix = encoder.get_input_embeddings().weight.detach().float().numpy()
    return Pretrained(words, np.empty(0, np.int64), matrix, splitter.to_str())
