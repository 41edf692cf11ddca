"""Learning how far to trust each list (docs/lexicon.md)."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
import torch
import xxhash
from torch import Tensor, nn

from lettertag.arrays import Array
from lettertag.nn.layers import take_rows
from lettertag.runtime.batching import bounds_of
from lettertag.runtime.config import ModelConfig
from lettertag.runtime.decoding.decoder import Sentences
from lettertag.runtime.lexicon import N_CUES, TRUST, Evidence, Lexicon
from lettertag.runtime.model import Model
from lettertag.runtime.rules.definition import TermList, entries_by_label
from lettertag.text.schemes import OUTSIDE, parse_tag
from lettertag.training.data.examples import TARGET, WORD, Examples
from lettertag.training.progress import Progress
from lettertag.training.recipe import Recipe

log = logging.getLogger(__name__)
_ADAM_SPEED = 5
"""A score must move by several units, where the network's weights move by tenths."""
_MOST_KEPT = 0.7
_COVERAGE_OF_NEW_TEXT = 0.2, 0.6
"""What is assumed of a list all of whose entries are in the training text, and of one with none."""
_MOST_SENTENCES = 20_000


def checksum_of(lists: Sequence[TermList]) -> str | None:
    return xxhash.xxh3_64_hexdigest(ascii(entries_by_label(lists)).encode()) if lists else None


def _as_sentences(sentences: list[Array], spellings: list[str]) -> Sentences:
    used, ids = np.unique(np.concatenate(sentences)[:, WORD], return_inverse=True)
    lengths = np.array(list(map(len, sentences)))
    return Sentences([spellings[number] for number in used.tolist()], ids, bounds_of(lengths))


def _roles_and_labels(config: ModelConfig) -> list[tuple[str, str]]:
    return [(config.has_spans and parse_tag(state)) or ("", state) for state in config.states]


def _share_to_keep(
    lexicon: Lexicon, config: ModelConfig, examples: Examples, progress: Progress
) -> float:
    """A list that was made from the training spans covers all of them, and far less of new text.

    Trained with all of its matches, the network would take a word without one for no span.
    """
    labelled = [s for s in examples.sentences if not examples.targets.is_taught(s[:, TARGET]).any()]
    sample = labelled[:: len(labelled) // _MOST_SENTENCES + 1]
    listed = lexicon.find(_as_sentences(sample, examples.spellings))
    names = [OUTSIDE if role == OUTSIDE else label for role, label in _roles_and_labels(config)]
    labels = np.array(names)[examples.targets.as_marked(np.concatenate(sample)[:, TARGET])]
    kept = _MOST_KEPT
    for number, (name, size) in enumerate(zip(lexicon.names, lexicon.sizes, strict=True)):
        own = listed.lists == number
        if not own.any():
            log.warning(
                "No entry of the list %s is in the training text, so nothing shows how often "
                "its matches are wrong. Check the list, or label sentences that have its entries.",
                name,
            )
            continue
        edges = np.zeros(len(labels) + 1, int)
        np.add.at(edges, listed.firsts[own], 1)
        np.add.at(edges, listed.stops[own], -1)
        covered = labels[edges.cumsum()[:-1] > 0]
        inside = Counter(covered[covered != OUTSIDE].tolist())
        label = name if name in names or not inside else inside.most_common()[0][0]
        coverage = inside[label] / max(int((labels == label).sum()), 1)
        progress.say(
            f"The list {name} has {size:,} entries. It covers {coverage:.0%} of the words labelled "
            f"{label}, and {inside[label] / len(covered):.0%} of what it covers has that label."
        )
        unused = 1 - len(np.unique(listed.entries[own])) / size
        kept = min(kept, np.interp(unused, (0, 1), _COVERAGE_OF_NEW_TEXT) / max(coverage, 1e-9))
    return float(kept)


class LexiconScores(nn.Module):
    """A row of scores for each cue of each list: a part of its own, plus one that all lists share.

    The shared part knows of a state only its place in a span, and whether its label is the list's
    name. So a list with few matches borrows from the others.
    """

    kinds: Tensor

    def __init__(
        self,
        lists: Sequence[TermList],
        recipe: Recipe,
        config: ModelConfig,
        examples: Examples,
        progress: Progress,
    ) -> None:
        super().__init__()
        self._lexicon, self._config, self._spellings = Lexicon(lists), config, examples.spellings
        self._kept = _share_to_keep(self._lexicon, config, examples, progress)
        self._speed = _ADAM_SPEED if recipe.optimisation.optimizer == "adamw" else 1
        states, numbers = _roles_and_labels(config), defaultdict[object, int](count().__next__)
        labels = {label for _, label in states}
        kinds = [
            numbers[layer > 0, role, label == name if name in labels else name]
            for name in self._lexicon.names
            for layer in range(config.n_layers)
            for role, label in states
        ]
        self.register_buffer("kinds", torch.tensor(kinds), persistent=False)
        # Named so that, like other biases, they are not decayed.
        width = config.n_layers * len(states)
        self.own_bias = nn.Parameter(torch.zeros(len(self._lexicon.names), N_CUES, width))
        self.shared_bias = nn.Parameter(torch.zeros(len(numbers), N_CUES))

    def trust(self) -> Tensor:
        """Shape (n_lists, N_CUES, n_layers * n_states)."""
        shared = take_rows(self.shared_bias, self.kinds).view(len(self.own_bias), -1, N_CUES)
        return self._speed * (self.own_bias + 2 * shared.mT)

    def as_array(self) -> Array:
        return self.trust().detach().cpu().numpy()

    def cues(self, sentences: list[Array], rng: np.random.Generator) -> Array:
        """Of a batch as it is after swapping and recasing, with some of the matches left out."""
        words = _as_sentences(sentences, self._spellings)
        return self._lexicon.cues(words, lambda n: rng.random(n) < self._kept)

    def forward(self, cues: Tensor) -> Tensor:
        bits = cues[..., None] >> torch.arange(N_CUES, device=cues.device) & 1
        return bits.flatten(1).float() @ self.trust().flatten(end_dim=1)

    def evidence(self) -> Evidence:
        return Evidence(self._lexicon, self.as_array())

    @torch.no_grad()
    def take_from(self, parent: Model) -> None:
        """What it learned of its lists. To them a new state is as O is."""
        if not (names := list(entries_by_label(parent.rules.lexicon))):
            return
        old, new = parent.config, self._config
        places = dict(zip(old.states, count()))
        columns = [
            min(layer, old.n_layers - 1) * len(places) + places.get(state, places.get(OUTSIDE, 0))
            for layer in range(new.n_layers)
            for state in new.states
        ]
        for name, rows in zip(names, torch.tensor(parent.parts.weights[TRUST]), strict=True):
            self.own_bias[self._lexicon.names.index(name)] = rows[:, columns] / self._speed
