"""What `en-pii` reads at once. An address or a form has many lines, which say little alone."""

import numpy as np

from lettertag.arrays import Array
from lettertag.text.tokenizer import Layout

_STOPS = frozenset(".!?")
_SHORT, _LONG = 6, 14


def passage_bounds(layout: Layout, distinct: list[str], ids: Array) -> Array:
    """The bounds of the sentences, less those after a fragment."""
    bounds = np.array(layout.bounds)
    lengths, inner = np.diff(bounds), bounds[1:-1]
    has_stop = np.array([distinct[last] in _STOPS for last in ids[inner - 1].tolist()], bool)
    are_both_long = np.minimum(lengths[:-1], lengths[1:]) >= _LONG
    kept = inner[(has_stop & (lengths[:-1] >= _SHORT)) | are_both_long]
    return np.union1d(kept, layout.first_words)
