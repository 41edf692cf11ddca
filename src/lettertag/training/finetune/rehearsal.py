"""Keeping a model's labels while it learns from a file that does not use them."""

import numpy as np
import torch

from lettertag.runtime.batching import grouped
from lettertag.runtime.decoding.decoder import Decoder
from lettertag.runtime.model import Model
from lettertag.text.document import Document
from lettertag.training.data.soft_labels import SoftLabels
from lettertag.training.devices import isolated_torch
from lettertag.training.finetune.generated_text import candidate_words, generate_sentences

_REHEARSED_WORDS = 20_000


def labels_in(documents: list[Document], has_spans: bool) -> set[str]:
    if has_spans:
        return {span.label for document in documents for span in document.all_spans}
    return {tag for document in documents for s in document.sentences for tag in s.tags}


def rehearsal_labels(base: Model, new_words: list[str], seed: int) -> SoftLabels:
    """A model holds none of its training text, so it labels text of its own making."""
    words, rng = candidate_words(base, new_words), np.random.default_rng(seed)
    with isolated_torch(1, seed, torch.device("cpu")):
        sentences = generate_sentences(base, words, _REHEARSED_WORDS, rng)
    decoder = Decoder(base.config, base.network(int8=False))
    parts = map(decoder.marginals, grouped(sentences, len, decoder.block_words))
    scores = np.log(np.vstack(list(parts)).clip(min=1e-12))
    return SoftLabels(sentences, base.config.states, scores, "the model it started from")
