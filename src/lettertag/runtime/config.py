"""What a model needs to know besides its weights."""

from typing import Literal

from msgspec import Struct

from lettertag.text.conventions import Conventions

CaseFallback = Literal["none", "lower", "any"]
SUREST = 1 - 1e-5
"""Calibration treats a probability above this as this."""


class ModelConfig(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    states: list[str]
    """The tag of each CRF state."""
    has_spans: bool
    alphabet: list[int]
    """The code points that have an embedding."""
    word_edges: bool
    char_shapes: bool
    zero_digits: bool
    case_fallback: CaseFallback
    context_weight: float = 0.0
    """How much a word's labels elsewhere in its document add to its scores."""
    calibration: tuple[float, float] = (1.0, 0.0)
    """The slope and intercept that turn a span's log-odds under the CRF into its score's."""
    conventions: Conventions = Conventions()
