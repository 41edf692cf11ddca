"""What a model needs to know besides its weights."""

from typing import Literal

from msgspec import Struct

from lettertag.text.conventions import Conventions

CaseFallback = Literal["none", "lower", "any"]


class ContextWeights(Struct, frozen=True, forbid_unknown_fields=True):
    """How much a word's labels elsewhere in its document add to its scores."""

    label: float = 0.0
    outside: float = 0.0
    """For the tag O, whose votes say less than those for a span's label."""


class ModelConfig(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    states: list[str]
    """The tag of each CRF state."""
    has_spans: bool
    alphabet: list[int]
    """The code points that have an embedding."""
    word_edges: bool
    zero_digits: bool
    case_fallback: CaseFallback
    context: ContextWeights = ContextWeights()
    conventions: Conventions = Conventions()
