"""What a model needs to know besides its weights."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from lettertag.text.conventions import Conventions

Size = Annotated[int, Meta(ge=1)]
Count = Annotated[int, Meta(ge=0)]
CaseFallback = Literal["none", "lower", "any"]
SUREST = 1 - 1e-5
"""Calibration treats a probability above this as this."""
MOST_LAYERS = 8


class Nesting(Struct, frozen=True, forbid_unknown_fields=True):
    """Of a model that finds spans within spans. Its network scores the states once a layer."""

    n_layers: Annotated[int, Meta(ge=2, le=MOST_LAYERS)]
    same_ends: list[tuple[str, str]] = []
    """The outer and the inner label of two spans that may have the same words."""
    calibration: tuple[float, float] = (1.0, 0.0)
    """For the nested spans."""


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
    languages: list[str] = []
    """Those of its training text, as `text.languages` names them. Empty if they are unknown."""
    nesting: Nesting | UnsetType = UNSET

    @property
    def n_layers(self) -> int:
        return self.nesting.n_layers if self.nesting else 1


class Architecture(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What a model's weights fit. docs/training.md explains each field.

    The saved names belong to the model format, so a renamed field keeps its own with
    `msgspec.field(name=...)`. A field may have a default only if all earlier models had that value.
    """

    encoder: str
    encoder_options: dict[str, Any]
    bottleneck_width: Size
    combiner: Literal["concat", "attention"]
    project_chars: bool
    projection_width: Count
    hidden_width: Size
    narrow_width: Count
    peepholes: bool
    word_edges: bool
    sentence_edges: bool
    scheme: Literal["bioes", "as-written"]
    forbid_illegal: bool
    case_fallback: CaseFallback
    zero_digits: bool
