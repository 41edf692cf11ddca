"""The CRF's states."""

from collections.abc import Iterable

from lettertag.text.schemes import OUTSIDE, spell_tag


def bioes_states(labels: Iterable[str]) -> list[str]:
    """In the order of `crf.moves.bioes_legality`."""
    labels = sorted(labels)
    opening = [spell_tag(role, label) for label in labels for role in "BS"]
    return [OUTSIDE, *opening, *(spell_tag(role, label) for label in labels for role in "IE")]
