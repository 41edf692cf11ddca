"""The CRF's loss. Its gradient is expected counts minus gold counts, so autograd is not needed."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lettertag.arrays import Array
from lettertag.crf import Chain
from lettertag.crf.moves import FEWEST_LINEAR_LABELS, between_spans, exits_and_entries
from lettertag.crf.targets import Targets, aim


class _CrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, scores: Tensor, transitions: Tensor, target: Array | Targets, bounds: Array
    ) -> Tensor:
        emitted, moves = scores.cpu().contiguous().numpy(), transitions.cpu().numpy()
        chain = Chain(moves)
        total, d_scores, d_moves = chain.posterior(emitted, bounds, count=True)
        if not isinstance(target, Targets):
            words = np.arange(len(target))
            route = np.insert(target, bounds, len(moves) - 1)  # The edge stands between sentences.
            d_scores[words, target] -= 1
            np.subtract.at(d_moves, (route[:-1], route[1:]), 1)
            total -= emitted[words, target].sum(dtype=float) + moves[route[:-1], route[1:]].sum()
        else:
            aimed = aim(chain, moves, emitted, target, bounds)
            total -= aimed.log_partition
            d_scores -= aimed.marginals
            d_moves -= aimed.transition_counts
        context.gradients = [
            torch.from_numpy(d).to(scores, non_blocking=True) for d in (d_scores, d_moves)
        ]
        return scores.new_full((), total)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        d_scores, d_moves = context.gradients
        return gradient * d_scores, gradient * d_moves, None, None


class Crf(nn.Module):
    """Learned transition scores. `legal` says which may occur; its last index is the edge.

    With `is_linear`, which needs the legality of BIOES, a move from one label to another scores an
    exit plus an entry. Decoding then costs in proportion to the labels, not to their square.
    """

    forbidden: Tensor

    def __init__(self, legal: Array, *, is_linear: bool = False) -> None:
        super().__init__()
        n_labels = len(legal) // 4
        is_linear = is_linear and n_labels >= FEWEST_LINEAR_LABELS
        self._between = between_spans(n_labels) if is_linear else None
        self.weight = nn.Parameter(torch.zeros(legal.shape))
        self.register_buffer("forbidden", torch.from_numpy(~legal), persistent=False)

    def transitions(self) -> Tensor:
        weight: Tensor = self.weight
        if self._between:
            between = weight[self._between]
            exits, entries = exits_and_entries(between.double())
            sums = (exits[:, :, None, None] + entries).to(weight)
            is_same = torch.eye(between.shape[1], dtype=torch.bool, device=weight.device)
            weight = weight.clone()
            weight[self._between] = torch.where(is_same[:, None], between, sums)
        return weight.masked_fill(self.forbidden, -torch.inf)

    def forward(self, scores: Tensor, target: Array | Targets, bounds: Array) -> Tensor:
        """Σ over sentences of log Σ_y exp score(y) - score(gold). See `Chain`.

        Args:
            target: Each word's gold state. For `Targets`, `aim` gives the last term.
        """
        loss: Tensor = _CrossEntropy.apply(scores.float(), self.transitions(), target, bounds)
        return loss
