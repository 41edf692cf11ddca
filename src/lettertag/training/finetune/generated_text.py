"""Sentences that a saved model makes up, with the language model that it learned on the side."""

from itertools import compress

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from lettertag.nn.language_model import LanguageModel
from lettertag.nn.lstm import BiLstm
from lettertag.runtime import folder as files
from lettertag.runtime.catalogue import DEFAULT_MODEL
from lettertag.runtime.model import Model
from lettertag.runtime.words.vectors import UNKNOWN_ROW, WordVectors
from lettertag.training.vectors.vocabulary import in_turn, public_words

_VOCABULARY, _LENGTH = 30_000, 20
_NAME_BONUS = 1.0
"""Added to a capitalised word's log-odds, since it is on names that answers drift."""
_SURE_RANK = 100
"""Words up to about this rank are in every batch, and so among the choices in training."""


def _load_part(module: nn.Module, weights: dict[str, Tensor], prefix: str) -> None:
    own = {k.removeprefix(prefix): v for k, v in weights.items() if k.startswith(prefix)}
    module.load_state_dict(own)


def candidate_words(model: Model, new_words: list[str]) -> list[str]:
    """What to make sentences of, the likeliest first. Most models have no list of their own."""
    if model.training_words:
        return model.training_words
    public = public_words(model) or Model(DEFAULT_MODEL).training_words or []
    table = model.vectors.tables[0]
    known: list[str] = []
    if isinstance(table, WordVectors):  # Learned rows tell which of those words it was shown.
        rows = table.index.find(public)
        known = list(compress(public, (rows > UNKNOWN_ROW) & (rows < len(table.rows.learned))))
    return in_turn([new_words, known, public])


@torch.no_grad()
def generate_sentences(
    model: Model, words: list[str], n_words: int, rng: np.random.Generator
) -> list[list[str]]:
    """From `words`, the most frequent first. Without the side task, that order alone decides."""
    words = words[:_VOCABULARY]
    in_batch = np.minimum(1, _SURE_RANK / np.arange(1, len(words) + 1))
    chosen = rng.choice(len(words), (n_words // _LENGTH, _LENGTH), p=in_batch / in_batch.sum())
    is_capitalised = np.array([word[:1].isupper() for word in words])
    weights = safetensors.torch.load(model.files[files.WEIGHTS])
    if any(name.startswith("language_model.") for name in weights):
        encoded = torch.from_numpy(model.network(int8=False).encode_words(words))
        width = weights["context_encoder.lstm.recurrent"].shape[2]
        peepholes = "context_encoder.lstm.peepholes" in weights
        lstm = BiLstm(in_width=encoded.shape[1], hidden_width=width, peepholes=peepholes)
        language_model = LanguageModel(hidden_width=width, word_width=encoded.shape[1])
        _load_part(lstm, weights, "context_encoder.lstm.")
        _load_part(language_model, weights, "language_model.")
        for step in range(1, _LENGTH):
            # As in training, it picks from a batch's worth of words.
            choices = np.flatnonzero(rng.random(len(words)) < in_batch)
            states = lstm(encoded[chosen[:, :step]], torch.full((len(chosen),), step))
            scores = language_model.next_scores(states[:, -1, :width], encoded[choices]).numpy()
            scores += _NAME_BONUS * is_capitalised[choices]
            chosen[:, step] = choices[(scores + rng.gumbel(size=scores.shape)).argmax(axis=1)]
    return [[words[number] for number in sentence] for sentence in chosen.tolist()]
