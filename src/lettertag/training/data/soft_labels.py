"""Another model's probabilities, as something to train on."""

from typing import NamedTuple

import numpy as np
import xxhash

from lettertag.arrays import Array
from lettertag.runtime.config import ModelConfig
from lettertag.text.schemes import parse_tag, spell_tag

_IMPOSSIBLE = -30.0
_STAND_INS = {"B": "BI", "S": "SBI", "I": "I", "E": "EI", "O": ""}


class Anchors(NamedTuple):
    """A network's own scores for some states, which training is to leave as they are."""

    states: list[str]
    scores: Array
    """Shape (n_words, n_layers, n_states)."""


def score_columns(config: ModelConfig, states: list[str]) -> Array:
    """Where a word's row of scores has these. Shape (n_layers, n_states)."""
    firsts = len(config.states) * np.arange(config.n_layers)
    columns: Array = firsts[:, None] + np.array(list(map(config.states.index, states)), int)
    return columns


class SoftLabels(NamedTuple):
    sentences: list[list[str]]
    """None is empty."""
    tags: list[str]
    scores: Array
    """Each tag's log-probability, for the sentences end to end. Shape (n_words, n_tags)."""
    by: str
    """The model's name."""
    stand_alone: bool = False
    """The tags of the training data are that model's too, and no person's."""
    anchors: Anchors | None = None

    def fingerprint(self) -> str:
        return xxhash.xxh3_64_hexdigest(self.scores.tobytes())

    def scores_of(self, states: list[str]) -> Array:
        """A state that is not among the tags takes the score of its spelling in BIO."""
        places = {tag: place for place, tag in enumerate(self.tags)}
        for place, tag in enumerate(self.tags):
            places.setdefault(spell_tag(*parse_tag(tag) or (tag, "")), place)
        scores = np.full((len(self.scores), len(states)), _IMPOSSIBLE, np.float16)
        for column, state in enumerate(states):
            role, label = parse_tag(state) or ("O", "")
            names = [state, *(spell_tag(other, label) for other in _STAND_INS[role])]
            if found := [places[name] for name in names if name in places]:
                scores[:, column] = self.scores[:, found[0]].clip(min=_IMPOSSIBLE)
        return scores
