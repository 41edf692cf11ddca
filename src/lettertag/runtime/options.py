"""How a model is run. `load` documents each option, and all else passes this one value on."""

from msgspec import Struct

from lettertag.runtime.rules.definition import Rules
from lettertag.text.shown import Reading


class Options(Struct, frozen=True, kw_only=True):
    threads: int = 1
    int8: bool = True
    context: bool = True
    min_score: float = 0.0
    jit: bool = True
    reading: Reading = Reading()
    rules: Rules = Rules()
    """A tagger adds those that are saved with its model."""
