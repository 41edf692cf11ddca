"""Learning how far to trust each list (docs/lexicon.md)."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
import xxhash
from torch import Tensor, nn

from lettertag.arrays import Array
from lettertag.nn.layers import take_rows
from lettertag.runtime.batching import bounds_of
from lettertag.runtime.config import ModelConfig
from lettertag.runtime.decoding.decoder import Sentences
from lettertag.runtime.lexicon import N_CUES, TRUST, Evidence, Lexicon, words_within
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
_SUSPECT_COVERAGE = 0.95
_MOST_SENTENCES = 20_000


def checksum_of(lists: Sequence[TermList]) -> str | None:
    return xxhash.xxh3_64_hexdigest(ascii(entries_by_label(lists)).encode()) if lists else None


def _as_sentences(sentences: list[Array], spellings: list[str]) -> Sentences:
    used, ids = np.unique(np.concatenate(sentences)[:, WORD], return_inverse=True)
    lengths = np.array(list(map(len, sentences)))
    return Sentences([spellings[number] for number in used.tolist()], ids, bounds_of(lengths))


def _roles_and_labels(config: ModelConfig) -> list[tuple[str, str]]:
    return [(config.has_spans and parse_tag(state)) or ("", state) for state in config.states]


class _Survey(NamedTuple):
    """How a list fares in the labelled sentences."""

    label: str
    """Its name, or if that is no label, the one that its matches most often have."""
    coverage: float
    """The share of that label's words that are in a match."""
    n_found: int
    n_sound: int
    """How many entries are found, and how many of those mostly within that label's spans."""


def _survey(lexicon: Lexicon, config: ModelConfig, examples: Examples) -> Iterator[_Survey]:
    labelled = [s for s in examples.sentences if not examples.targets.is_taught(s[:, TARGET]).any()]
    sample = labelled[:: len(labelled) // _MOST_SENTENCES + 1]
    listed = lexicon.find(_as_sentences(sample, examples.spellings))
    names = [OUTSIDE if role == OUTSIDE else label for role, label in _roles_and_labels(config)]
    labels = np.array(names)[examples.targets.as_marked(np.concatenate(sample)[:, TARGET])]
    for number, name in enumerate(lexicon.names):
        own = listed.lists == number
        matches, words, _ = words_within(listed.firsts[own], listed.stops[own])
        inside = Counter(label for label in labels[np.unique(words)].tolist() if label != OUTSIDE)
        label = name if name in names or not inside else inside.most_common()[0][0]
        found, entries = np.unique(listed.entries[own][matches], return_inverse=True)
        votes = np.bincount(entries, np.where(labels[words] == label, 1, -1), len(found))
        coverage = inside[label] / max(int((labels == label).sum()), 1)
        yield _Survey(label, coverage, len(found), int((votes >= 0).sum()))


def _describe(name: str, size: int, survey: _Survey, progress: Progress) -> None:
    if not survey.n_found:
        log.warning(
            "No entry of the list %s is in the training text, so nothing shows how often "
            "its matches are wrong. Check the list, or label sentences that have its entries.",
            name,
        )
        return
    progress.say(
        f"The list {name} has {size:,} entries. Of the {survey.n_found:,} in the training text, "
        f"{survey.n_sound:,} are mostly labelled {survey.label}. It covers {survey.coverage:.0%} "
        "of that label's words."
    )
    if survey.coverage > _SUSPECT_COVERAGE:
        progress.say("If it was made from the dev data's labels too, the dev scores are too high.")
    if survey.label != name:
        progress.say(f"If its entries are examples of {survey.label}, it helps more by that name.")


def _share_to_keep(size: int, survey: _Survey) -> float:
    """A list that was made from the training spans covers all of them, and far less of new text.

    Trained with all of its matches, the network would take a word without one for no span.
    """
    expected = np.interp(1 - survey.n_found / max(size, 1), (0, 1), _COVERAGE_OF_NEW_TEXT)
    return min(float(expected) / max(survey.coverage, 1e-9), _MOST_KEPT)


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
        surveys = dict(
            zip(self._lexicon.names, _survey(self._lexicon, config, examples), strict=True)
        )
        for (name, survey), size in zip(surveys.items(), self._lexicon.sizes, strict=True):
            _describe(name, size, survey, progress)
        self._kept = min(map(_share_to_keep, self._lexicon.sizes, surveys.values()))
        self.soundness = {name: (s.n_sound + 1) / (s.n_found + 1) for name, s in surveys.items()}
        """For `ListedSpans`. A list of which nothing is found gets the benefit of the doubt."""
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
