"""Sentences that a saved model makes up, with the language model that it learned on the side."""

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from lettertag.nn.language_model import LanguageModel
from lettertag.nn.lstm import BiLstm
from lettertag.runtime import folder as files
from lettertag.runtime.model import Model

_VOCABULARY, _LENGTH = 30_000, 20
_SURE_RANK = 100
"""Words up to about this rank are in every batch, and so among the choices in training."""


def _loaded(module: nn.Module, weights: dict[str, Tensor], prefix: str) -> None:
    own = {k.removeprefix(prefix): v for k, v in weights.items() if k.startswith(prefix)}
    module.load_state_dict(own)


@torch.no_grad()
def babble(model: Model, n_words: int, rng: np.random.Generator) -> list[list[str]]:
    """A model without the side task can only draw its words by how frequent they are."""
    words = model.vocabulary["training"][:_VOCABULARY]
    in_batch = np.minimum(1, _SURE_RANK / np.arange(1, len(words) + 1))
    chosen = rng.choice(len(words), (n_words // _LENGTH, _LENGTH), p=in_batch / in_batch.sum())
    weights = safetensors.torch.load(model.files[files.WEIGHTS])
    if any(name.startswith("language_model.") for name in weights):
        encoded = torch.from_numpy(model.network(int8=False).encode_words(words))
        width = weights["context_encoder.lstm.recurrent"].shape[2]
        peepholes = "context_encoder.lstm.peepholes" in weights
        lstm = BiLstm(in_width=encoded.shape[1], hidden_width=width, peepholes=peepholes)
        guesser = LanguageModel(hidden_width=width, word_width=encoded.shape[1])
        _loaded(lstm, weights, "context_encoder.lstm.")
        _loaded(guesser, weights, "language_model.")
        for step in range(1, _LENGTH):
            # As in training, it picks from a batch's worth of words.
            choices = np.flatnonzero(rng.random(len(words)) < in_batch)
            states = lstm(encoded[chosen[:, :step]], torch.full((len(chosen),), step))
            scores = guesser.next_scores(states[:, -1, :width], encoded[choices]).numpy()
            chosen[:, step] = choices[(scores + rng.gumbel(size=scores.shape)).argmax(axis=1)]
    return [[words[number] for number in sentence] for sentence in chosen.tolist()]
