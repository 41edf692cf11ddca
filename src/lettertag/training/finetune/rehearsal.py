"""Keeping a model's labels while it learns from a file that does not use them."""

import numpy as np
import torch
from msgspec.structs import replace

from lettertag.runtime.batching import grouped
from lettertag.runtime.decoding.decoder import Decoder
from lettertag.runtime.model import Model
from lettertag.runtime.tagger import Tagger
from lettertag.text import schemes
from lettertag.text.document import Document
from lettertag.training.data.soft_labels import SoftLabels
from lettertag.training.devices import isolated_torch
from lettertag.training.finetune.generated_text import candidate_words, generate_sentences

_REHEARSED_WORDS = 20_000


def labels_in(documents: list[Document], has_spans: bool) -> set[str]:
    tags = {tag for document in documents for s in document.sentences for tag in s.tags}
    return {label for *_, label in schemes.decode(list(tags))} if has_spans else tags


def with_kept_spans(documents: list[Document], base: Tagger, kept: set[str]) -> list[Document]:
    """Add the base's own spans of the kept labels, where the file has none."""

    def merged(gold: Document, guess: Document) -> Document:
        taken = bytearray(len(gold.text))
        for start, end in [*((span.start, span.end) for span in gold.spans), *gold.unknown]:
            taken[start:end] = b"\1" * (end - start)
        added = [s for s in guess.spans if s.label in kept and taken.find(1, s.start, s.end) < 0]
        both = gold.with_annotation(gold.annotation and replace(gold.annotation, complete_for=None))
        both.spans.extend(added)
        return both

    return list(map(merged, documents, base.tag_many(documents)))


def rehearsal_labels(base: Model, new_words: list[str], seed: int) -> SoftLabels:
    """A model holds none of its training text, so it labels text of its own making."""
    words, rng = candidate_words(base, new_words), np.random.default_rng(seed)
    with isolated_torch(1, seed, torch.device("cpu")):
        sentences = generate_sentences(base, words, _REHEARSED_WORDS, rng)
    decoder = Decoder(base.config, base.network(int8=False))
    parts = map(decoder.marginals, grouped(sentences, len, decoder.block_words))
    scores = np.log(np.vstack(list(parts)).clip(min=1e-12))
    return SoftLabels(sentences, base.config.states, scores, "the model it started from")
