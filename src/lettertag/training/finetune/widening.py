"""Fitting a trained network's weights into a wider one, which then computes much the same.

After Net2Net (Chen et al., 2016). A word's further features are copies, so that its normalisation
does not change, and dropout soon tells them apart. Further LSTM units start with no say.
"""

import torch
from torch import Tensor

_LSTM = "context_encoder.lstm."
_OUTPUT = "context_encoder.output.0.weight"


def _into_corner(old: Tensor, new: Tensor, *, n_blocks: int) -> Tensor:
    """`new`, with `old` in the first rows of each of its blocks. Those read no further columns."""
    rows = new.clone().view(n_blocks, -1, new.shape[-1])
    kept = old.reshape(n_blocks, -1, old.shape[-1])
    rows[:, : kept.shape[1]] = 0
    rows[:, : kept.shape[1], : kept.shape[2]] = kept
    return rows.view_as(new)


def widened(weights: dict[str, Tensor], fresh: dict[str, Tensor]) -> dict[str, Tensor]:
    """`fresh` has the wider network's first weights. Both networks project their words."""
    n_old, n_new = (part[f"{_LSTM}weight"].shape[2] for part in (weights, fresh))
    copied = torch.arange(n_new) % n_old
    shares = 1 / copied.bincount()[copied]
    wide = dict(weights)
    for name, old in weights.items():
        if name not in fresh:
            continue
        if name.startswith("word_encoder.projection."):
            wide[name] = old[copied]
        elif name == f"{_LSTM}weight":
            wide[name] = _into_corner(old[..., copied] * shares, fresh[name], n_blocks=8)
        elif name == f"{_LSTM}recurrent":
            wide[name] = _into_corner(old, fresh[name], n_blocks=8)
        elif name == f"{_LSTM}bias":
            wide[name] = _into_corner(old[..., None], fresh[name][..., None], n_blocks=8)[..., 0]
        elif name == _OUTPUT:
            by_direction = (part.view(2 * len(old), -1) for part in (old, fresh[name]))
            wide[name] = _into_corner(*by_direction, n_blocks=1).view(len(old), -1)
        elif name.startswith("language_model.") and name.endswith("0.weight"):
            wide[name] = _into_corner(old, fresh[name], n_blocks=1)
        elif name.startswith("language_model.") and ".2." in name:
            wide[name] = (old[copied].movedim(0, -1) * shares).movedim(-1, 0)
    return wide
