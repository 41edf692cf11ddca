"""The CRF's loss. Its gradient is expected counts minus gold counts, so autograd is not needed."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lettertag.crf import Chain
from lettertag.crf.kernels import Array


class _NegativeLogLikelihood(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, scores: Tensor, transitions: Tensor, gold: Array, bounds: Array
    ) -> Tensor:
        emitted, moves = scores.cpu().contiguous().numpy(), transitions.cpu().numpy()
        total, d_scores, _, d_moves = Chain(moves).posterior(emitted, bounds, count=True)
        words = np.arange(len(gold))
        route = np.insert(gold, bounds, len(moves) - 1)  # The edge stands between sentences.
        d_scores[words, gold] -= 1
        np.subtract.at(d_moves, (route[:-1], route[1:]), 1)
        context.gradients = [torch.from_numpy(d).to(scores) for d in (d_scores, d_moves)]
        gold_score = emitted[words, gold].sum(dtype=float) + moves[route[:-1], route[1:]].sum()
        return scores.new_tensor(total - gold_score)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        d_scores, d_moves = context.gradients
        return gradient * d_scores, gradient * d_moves, None, None


class Crf(nn.Module):
    """Learned transition scores. `legal` says which may occur; its last index is the edge."""

    forbidden: Tensor

    def __init__(self, legal: Array) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(legal.shape))
        self.register_buffer("forbidden", torch.from_numpy(~legal), persistent=False)

    def transitions(self) -> Tensor:
        return self.weight.masked_fill(self.forbidden, -torch.inf)

    def forward(self, scores: Tensor, gold: Array, bounds: Array) -> Tensor:
        """Σ over sentences of log Σ_y exp score(y) - score(gold). Arguments are as for `Chain`."""
        loss: Tensor = _NegativeLogLikelihood.apply(  # type: ignore[no-untyped-call]
            scores.float(), self.transitions(), gold, bounds
        )
        return loss
