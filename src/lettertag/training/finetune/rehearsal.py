"""Keeping a model's labels while it learns from a file that does not use them."""

import numpy as np
import torch

from lettertag.runtime.batching import grouped
from lettertag.runtime.decoding.decoder import Decoder, Sentences
from lettertag.runtime.model import Model
from lettertag.text.document import Document
from lettertag.text.schemes import OUTSIDE
from lettertag.training.data.soft_labels import Anchors, SoftLabels, score_columns
from lettertag.training.data.split import count_words
from lettertag.training.devices import isolated_torch
from lettertag.training.finetune.generated_text import candidate_words, generate_sentences
from lettertag.training.recipe import Recipe

_REHEARSED_WORDS = 50_000
_LEAST_NEW_SHARE = 0.3


def adapted(recipe: Recipe) -> Recipe:
    """Few passes over the made-up text, in batches small enough to learn a rare label."""
    sizes = {"batch_size": 500} if recipe.optimisation.batching == "similar" else {}
    return recipe.with_defaults({"most_epochs": 6, "learning_rate": 3e-3} | sizes)


def repeated(documents: list[Document]) -> list[Document]:
    """Often enough that the rehearsal does not drown them."""
    return documents * max(int(_LEAST_NEW_SHARE * _REHEARSED_WORDS) // count_words(documents), 1)


def labels_in(documents: list[Document], has_spans: bool) -> set[str]:
    if has_spans:
        return {span.label for document in documents for span in document.all_spans}
    return {tag for document in documents for s in document.sentences for tag in s.tags}


def rehearsal_labels(base: Model, kept: set[str], new_words: list[str], seed: int) -> SoftLabels:
    """A model holds none of its training text, so it labels text of its own making.

    Its probabilities say little where it is sure, so its scores for the kept labels are held too,
    in every layer.
    """
    words, rng = candidate_words(base, new_words), np.random.default_rng(seed)
    with isolated_torch(1, seed, torch.device("cpu")):
        sentences = generate_sentences(base, words, _REHEARSED_WORDS, rng)
    decoder = Decoder(base.config, base.network(int8=False))
    blocks = list(grouped(sentences, len, decoder.block_words))
    scores = np.log(np.vstack(list(map(decoder.marginals, blocks))).clip(min=1e-12))
    states, anchors = base.config.states, None
    if base.config.has_spans:
        own = [state for state in states if state == OUTSIDE or state[2:] in kept]
        columns = score_columns(base.config, own)
        given = (decoder.score(Sentences.of(block))[:, columns] for block in blocks)
        anchors = Anchors(own, np.vstack(list(given)))
    return SoftLabels(sentences, states, scores, "the model it started from", anchors=anchors)
