"""Giving a new network the weights of a saved one, across new characters and labels."""

from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from lettertag.arrays import Array
from lettertag.errors import LettertagError
from lettertag.runtime import folder as files
from lettertag.runtime.config import Architecture
from lettertag.runtime.decoding.decoder import Decoder, Sentences
from lettertag.runtime.model import Model
from lettertag.runtime.words.spelling import Alphabet
from lettertag.training.data.examples import NO_TARGET, TARGET, WORD, Examples
from lettertag.training.finetune.widening import widened
from lettertag.training.network import TrainableNetwork
from lettertag.training.vectors.learned import is_trained_on

_CHARS = "word_encoder.char_embedding.weight"
_PROJECTION = "word_encoder.projection.1.weight"
_MOST_SENTENCES = 3000


def _char_rows(base: Model, new: Alphabet, code_points: list[int]) -> Array:
    """Each character's old id. New ones, which come last, start as an unknown one would be read."""
    old = Alphabet(base.config.alphabet, word_edges=False, shapes=base.config.char_shapes)
    known = old.spell([" ", *map(chr, code_points)])[1:, 0]
    n_shapes = new.size - len(code_points) - 2
    return np.concatenate([[0, 1], known, np.arange(old.size - n_shapes, old.size)]).astype(int)


def _state_mixtures(base: Model, examples: Examples, keeps_labels: bool) -> tuple[Array, Array]:
    """Each new state u starts as the old states b that the base gives to its words:

        score(u) = Σ_b P(b | u) (score(b) + log P(u | b))

    Returns:
        P(b | u), of shape (n_layers, n_new, n_old), and the sum's constant part.
    """
    old, new = base.config.states, examples.states
    gold = [s for s in examples.sentences if not examples.targets.is_taught(s[:, TARGET]).any()]
    gold = gold[:: len(gold) // _MOST_SENTENCES + 1]
    words = [[examples.words[number] for number in sentence[:, WORD]] for sentence in gold]
    decoder = Decoder(base.config, base.network(int8=True))
    given = decoder.decode(Sentences.of(words), with_probabilities=False).states
    layers = np.concatenate(gold)[:, TARGET:].T
    together = np.zeros((len(layers), len(new), len(old)))
    together[..., np.bincount(given).argmax()] = 0.5  # For states that no word has.
    for counts, targets in zip(together, layers, strict=True):
        known = np.where(targets == NO_TARGET, layers[0], targets)
        np.add.at(counts, (examples.targets.as_marked(known), given), 1)
    mixtures = together / together.sum(axis=2, keepdims=True)
    totals = together.sum(axis=1, keepdims=True)
    shifts = (mixtures * np.log((together + 1e-9) / (totals + 1))).sum(axis=2)
    for number, state in enumerate(new):
        if keeps_labels and state in old:
            mixtures[:, number], shifts[:, number] = np.arange(len(old)) == old.index(state), 0
    return mixtures, shifts


def _widths(architecture: Architecture) -> tuple[int, int]:
    return architecture.projection_width, architecture.hidden_width


def take_weights(
    network: TrainableNetwork, base: Model, examples: Examples, *, keeps_labels: bool
) -> None:
    weights: dict[str, Any] = safetensors.torch.load(base.files[files.WEIGHTS])
    output = f"context_encoder.output.{len(network.context_encoder.output) - 1}"
    mixtures, shifts = (
        torch.from_numpy(part).float() for part in _state_mixtures(base, examples, keeps_labels)
    )
    with_edge: Tensor = torch.block_diag(mixtures[0], torch.ones(1, 1))  # type: ignore[no-untyped-call]
    try:
        if _CHARS in weights:
            rows = _char_rows(base, network.inputs.alphabet, network.config.alphabet)
            weights[_CHARS] = weights[_CHARS][rows]
        if added := network.embeddings.width - base.vectors.width:  # They start with no say.
            # Further vectors follow the base's, but a new table of learned words comes first.
            first = network.embeddings.first
            is_new = first.requires_grad and not is_trained_on(
                base.vectors.tables[0], network.recipe
            )
            at = first.shape[1] if is_new else 0
            own, chars = weights[_PROJECTION].tensor_split([base.vectors.width], dim=1)
            weights[_PROJECTION] = torch.hstack([functional.pad(own, (at, added - at)), chars])
        # A layer of nested spans that the base lacks starts as its innermost one.
        layers = torch.arange(network.config.n_layers).clamp(max=base.config.n_layers - 1)
        weight, bias = (
            weights[f"{output}.{part}"].unflatten(0, (base.config.n_layers, -1))[layers]
            for part in ("weight", "bias")
        )
        weights[f"{output}.weight"] = (mixtures @ weight).flatten(end_dim=1)
        weights[f"{output}.bias"] = (mixtures @ bias[..., None]).flatten() + shifts.flatten()
        weights["crf.weight"] = with_edge @ weights["crf.weight"] @ with_edge.T
        if _widths(network.recipe.architecture) != _widths(base.architecture):
            weights = widened(weights, network.state_dict())
        network.load_state_dict(weights, strict=False)  # Side tasks may come and go.
    except (KeyError, IndexError, RuntimeError) as error:
        raise LettertagError(f"The weights of {base.folder} do not fit: {error}") from error
