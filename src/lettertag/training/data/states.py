"""The CRF's states, and which may follow which."""

from collections.abc import Iterable

import numpy as np

from lettertag.arrays import Array
from lettertag.text.schemes import OUTSIDE, parse_tag, spell_tag


def bioes_states(labels: Iterable[str]) -> list[str]:
    """Ordered so that the states which may follow any one state are neighbours."""
    labels = sorted(labels)
    opening = [spell_tag(role, label) for label in labels for role in "BS"]
    return [OUTSIDE, *opening, *(spell_tag(role, label) for label in labels for role in "IE")]


def legal_bioes_transitions(states: list[str]) -> Array:
    """Shape (n_states + 1, n_states + 1); the last row and column are the sentence's edge."""
    parsed = [parse_tag(state) or (OUTSIDE, "") for state in [*states, OUTSIDE]]
    roles, labels = (np.array(column) for column in zip(*parsed, strict=True))
    leaves_open, continues = np.isin(roles, ["B", "I"]), np.isin(roles, ["I", "E"])
    same_label = labels[:, None] == labels
    return np.where(leaves_open[:, None], continues & same_label, ~continues)
