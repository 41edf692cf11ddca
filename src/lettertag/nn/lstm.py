"""A one-layer bidirectional LSTM, with or without peepholes."""

import torch
from torch import Tensor, nn

from lettertag.nn.layers import linear, take_rows
from lettertag.nn.onnx_lstm import onnx_lstm
from lettertag.nn.peephole import PeepholeRecurrence

_MOST_SEQUENCES = 128  # The peephole LSTM keeps every gate, and more would outgrow the cache.


class BiLstm(nn.Module):
    """Weights are stacked by direction, with gates in PyTorch's order: i, f, c, o."""

    def __init__(self, *, in_width: int, hidden_width: int, peepholes: bool = False) -> None:
        super().__init__()
        self.hidden_width = hidden_width
        bound = hidden_width**-0.5
        self.weight = nn.Parameter(torch.empty(2, 4 * hidden_width, in_width))
        self.recurrent = nn.Parameter(torch.empty(2, 4 * hidden_width, hidden_width))
        self.bias = nn.Parameter(torch.zeros(2, 4 * hidden_width))
        self.peepholes = nn.Parameter(torch.zeros(2, 3, hidden_width)) if peepholes else None
        nn.init.uniform_(self.weight, -bound, bound)
        nn.init.uniform_(self.recurrent, -bound, bound)

    @torch.no_grad()
    def initialise_glorot(self) -> None:
        """Glorot uniform for each gate's matrices, and a forget bias of 1."""
        for weight in (self.weight, self.recurrent):
            for gate in weight.view(8, self.hidden_width, -1):
                nn.init.xavier_uniform_(gate)
        self.bias[:, self.hidden_width : 2 * self.hidden_width] = 1

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """(n, longest, in_width) to (n, longest, 2 * hidden_width); padding is left undefined."""
        if torch.jit.is_tracing():  # type: ignore[attr-defined,no-untyped-call]
            return onnx_lstm(x, lengths, self.weight, self.recurrent, self.bias, self.peepholes)
        if self.peepholes is not None and len(x) > _MOST_SEQUENCES:
            parts = map(self.forward, x.split(_MOST_SEQUENCES), lengths.split(_MOST_SEQUENCES))  # type: ignore[no-untyped-call]
            return torch.cat(list(parts))
        # Each direction runs forwards, the second over a copy reversed within each sequence.
        n, longest = x.shape[:2]
        steps = torch.arange(longest, device=x.device)
        mirrored = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
        mirror = (mirrored + longest * torch.arange(n, device=x.device)[:, None]).flatten()
        rows = x.flatten(end_dim=1)
        if self.peepholes is None:
            ahead = self._run_fused(0, x)
            back = self._run_fused(1, take_rows(rows, mirror).view_as(x))
            back = take_rows(back.flatten(end_dim=1), mirror).view_as(ahead)
            return torch.cat([ahead, back], dim=2)
        return self._run_packed(rows, lengths, mirror).view(n, longest, -1)

    def final_states(self, x: Tensor, lengths: Tensor) -> Tensor:
        """Each direction's last state. Shape (n, 2 * hidden_width)."""
        states, width = self.forward(x, lengths), self.hidden_width
        last = torch.arange(x.shape[0], device=x.device) * x.shape[1] + lengths - 1
        ahead = take_rows(states.reshape(-1, 2 * width), last)[:, :width]
        return torch.cat([ahead, states[:, 0, width:]], dim=1)

    def _run_fused(self, direction: int, x: Tensor) -> Tensor:
        state = x.new_zeros(1, len(x), self.hidden_width)
        bias = self.bias[direction]
        weights = [self.weight[direction], self.recurrent[direction], bias, torch.zeros_like(bias)]
        if x.is_cuda:  # cuDNN wants them in one block, and warns if it has to make that itself.
            block = torch.cat([weight.flatten() for weight in weights])
            parts = block.split_with_sizes([weight.numel() for weight in weights])
            weights = list(map(Tensor.view_as, parts, weights))
        return torch.lstm(x, (state, state), weights, True, 1, 0.0, self.training, False, True)[0]

    def _run_packed(self, rows: Tensor, lengths: Tensor, mirror: Tensor) -> Tensor:
        longest = len(rows) // len(lengths)
        lengths, order = lengths.sort(descending=True, stable=True)
        running = torch.arange(int(lengths[0]), device=rows.device)[:, None] < lengths
        step, rank = running.nonzero(as_tuple=True)
        ahead = order[rank] * longest + step
        # Both directions' inputs come from one product, whose rows alternate between them.
        projected = linear(
            take_rows(rows, ahead), self.weight.flatten(end_dim=1), self.bias.flatten()
        )
        packed_at = torch.zeros_like(mirror)
        packed_at[ahead] = torch.arange(len(ahead), device=rows.device)
        slots = torch.cat([2 * ahead, 2 * mirror[ahead] + 1])
        inputs = take_rows(
            projected.view(2 * len(ahead), -1), 2 * packed_at[slots // 2] + slots % 2
        )
        states = PeepholeRecurrence.apply(
            inputs.view(2, len(ahead), -1),
            self.recurrent.to(inputs.dtype),
            self.peepholes,
            running.sum(dim=1).tolist(),
        ).to(inputs.dtype)
        empty: Tensor = states.new_zeros(2 * len(rows), self.hidden_width)
        return empty.index_copy_(0, slots, states.flatten(end_dim=1))
