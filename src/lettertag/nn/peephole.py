"""The peephole LSTM's recurrence, which PyTorch lacks.

    i_t = σ(a_i + U_i h_{t-1} + p_i * c_{t-1})
    f_t = σ(a_f + U_f h_{t-1} + p_f * c_{t-1})
    c_t = f_t * c_{t-1} + i_t * tanh(a_c + U_c h_{t-1})
    o_t = σ(a_o + U_o h_{t-1} + p_o * c_t)
    h_t = o_t * tanh(c_t)

The gradient is written out, because autograd would form the gradient of U at every step, where
one matrix product over all steps does.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from lettertag.nn.layers import steady_rows


def _product(rows: Tensor, weight: Tensor) -> Tensor:
    n_rows, rows = rows.shape[1], rows.to(weight.dtype)
    if n_rows <= 16:
        return torch.bmm(rows, weight)
    return torch.bmm(functional.pad(rows, (0, 0, 0, steady_rows(n_rows) - n_rows)), weight)[
        :, :n_rows
    ]


class PeepholeRecurrence(torch.autograd.Function):
    """Both directions at once, over sequences packed step by step, the longest first."""

    @staticmethod
    def forward(
        context: Any, inputs: Tensor, recurrent: Tensor, peepholes: Tensor, sizes: list[int]
    ) -> Tensor:
        """
        Args:
            inputs: a = W u + b, for gates i, f, c, o. Shape (2, n_positions, 4 * width).
            recurrent: U, in the precision wanted for products. Shape (2, 4 * width, width).
            peepholes: p_i, p_f, p_o. Shape (2, 3, width).
            sizes: The number of sequences still running at each step.

        Returns:
            h. Shape (2, n_positions, width).
        """
        width = recurrent.shape[2]
        gates = inputs.to(peepholes.dtype, copy=True).view(2, -1, 4, width)
        cells, hidden = torch.empty_like(gates[:, :, :1]), torch.empty_like(gates[:, :, :1])
        peep_if, peep_o = peepholes[:, None, :2], peepholes[:, None, 2:]
        weight = recurrent.transpose(1, 2)
        parts = (gates, gates[:, :, :2], *gates.split(1, dim=2), cells, hidden)  # type: ignore[no-untyped-call]
        last_c = last_h = torch.zeros_like(cells[:, : sizes[0]])
        steps = zip(sizes, *(part.split(sizes, dim=1) for part in parts), strict=True)
        for size, every, i_and_f, i, f, candidate, o, c, h in steps:
            if size < last_c.shape[1]:
                last_c, last_h = last_c[:, :size], last_h[:, :size]
            every += _product(last_h.squeeze(2), weight).view_as(every)
            i_and_f.addcmul_(peep_if, last_c).sigmoid_()
            torch.mul(f, last_c, out=c).addcmul_(i, candidate.tanh_())
            torch.mul(o.addcmul_(peep_o, c).sigmoid_(), c.tanh(), out=h)
            last_c, last_h = c, h
        hidden = hidden.squeeze(2)
        context.save_for_backward(gates, cells, hidden, recurrent, peepholes)
        context.sizes = sizes
        return hidden

    @staticmethod
    def backward(context: Any, hidden_gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        gates, cells, hidden, recurrent, peepholes = context.saved_tensors
        sizes, n_positions = context.sizes, gates.shape[1]
        counts = torch.tensor(sizes, device=gates.device)
        later = torch.arange(sizes[0], n_positions, device=gates.device)
        previous = later - counts[:-1].repeat_interleave(counts[1:])
        last_c = functional.pad(cells.index_select(1, previous), (0, 0, 0, 0, sizes[0], 0))
        i, f, candidate, o = gates.split(1, dim=2)
        peep_i, peep_f, peep_o = peepholes[:, None].split(1, dim=2)

        # Each gate's gradient is a factor, known beforehand, times the gradient of c_t or of h_t.
        squashed = cells.tanh()
        by_i, by_f, by_o = candidate * i * (1 - i), last_c * f * (1 - f), squashed * o * (1 - o)
        gradient = torch.cat([by_i, by_f, i * (1 - candidate.square()), by_o], dim=2)
        h_to_c = o * (1 - squashed.square()) + by_o * peep_o
        c_to_last_c = f + by_i * peep_i + by_f * peep_f
        d_hidden = hidden_gradient.unsqueeze(2).clone(memory_format=torch.contiguous_format)
        d_cells = torch.zeros_like(cells)
        parts = (gradient, *gradient.split(3, dim=2), h_to_c, c_to_last_c, d_cells, d_hidden)  # type: ignore[no-untyped-call]
        steps = list(zip(*(part.split(sizes, dim=1) for part in parts), strict=True))
        for t in reversed(range(len(sizes))):
            every, d_ifc, d_o, to_c, to_last_c, d_c, d_h = steps[t]
            d_o *= d_h
            d_ifc *= d_c.addcmul_(d_h, to_c)
            if t:
                d_last_c, d_last_h = steps[t - 1][-2:]
                if sizes[t] < sizes[t - 1]:
                    d_last_c, d_last_h = d_last_c[:, : sizes[t]], d_last_h[:, : sizes[t]]
                torch.mul(d_c, to_last_c, out=d_last_c)
                d_last_h += _product(every.flatten(2), recurrent).unsqueeze(2)

        d_peepholes = torch.cat([gradient[:, :, :2] * last_c, gradient[:, :, 3:] * cells], dim=2)
        d_inputs = gradient.flatten(2).to(recurrent.dtype)
        padding = (0, 0, 0, steady_rows(len(later)) - len(later))
        last_h = functional.pad(hidden.index_select(1, previous).to(recurrent.dtype), padding)
        d_recurrent = functional.pad(d_inputs[:, sizes[0] :], padding).transpose(1, 2) @ last_h
        return d_inputs, d_recurrent, d_peepholes.sum(dim=1), None
