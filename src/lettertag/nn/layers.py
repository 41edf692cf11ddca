"""Stand-ins for PyTorch operations that are slow at our sizes."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def steady_rows(n_rows: int) -> int:
    """`n_rows` rounded up to one of four sizes an octave."""
    step = max(32, 1 << max(n_rows.bit_length() - 3, 0))
    return -(-n_rows // step) * step


def pads_rows(x: Tensor) -> bool:
    """Whether products should keep to few shapes: oneDNN builds a bfloat16 kernel for each."""
    return x.is_cpu and torch.is_autocast_enabled("cpu")


def take_rows(x: Tensor, rows: Tensor) -> Tensor:
    """`x[rows]`. A GPU sums the gradient of `index_select` repeatably only a row at a time."""
    return functional.embedding(rows, x) if x.is_cuda else x.index_select(0, rows)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if not pads_rows(x):
        return functional.linear(x, weight, bias)
    rows = x.flatten(end_dim=-2)
    padded = functional.pad(rows, (0, 0, 0, steady_rows(len(rows)) - len(rows)))
    return functional.linear(padded, weight, bias)[: len(rows)].view(*x.shape[:-1], -1)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


class Dropout(nn.Module):
    """Dropout that spends one random byte a value, so its rate is a multiple of 1/256."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.threshold = min(round(rate * 256), 255)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.threshold:
            return x
        words = torch.empty(-(-x.numel() // 8), dtype=torch.int64, device=x.device)
        draws = words.random_(-(2**63), None).view(torch.uint8)[: x.numel()].view(x.shape)
        kept = draws.ge_(self.threshold).to(x.dtype)
        return x * kept.mul_(256 / (256 - self.threshold))
