"""A batch of words as one stream of characters, and the operations that respect word edges.

The stream holds no padding, so padding can reach no convolution, statistic or maximum.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from lettertag.nn.layers import pads_rows, steady_rows, take_rows


class Spellings:
    """The characters of a batch of words.

    Args:
        grid: Character ids, 0 after each word's end. Shape (n_words, longest).

    Attributes:
        chars: The ids of all words, end to end. Shape (n_chars,).
        lengths: Shape (n_words,).
    """

    def __init__(self, grid: Tensor) -> None:
        real = (grid != 0).long()
        self.lengths = real.sum(dim=1)
        cells = real.flatten().nonzero()[:, 0]
        self.chars = grid.flatten().index_select(0, cells)
        # Past a word's end, this points at its last character.
        self._places = real.flatten().cumsum(0).view_as(grid) - 1
        self._n_before = (real.cumsum(1) - 1).flatten().index_select(0, cells)
        self._n_after = (self.lengths[:, None] - real.cumsum(1)).flatten().index_select(0, cells)
        self._windows: dict[tuple[int, int], Tensor] = {}

    def by_word(self, features: Tensor) -> Tensor:
        """(n_chars, width) to (n_words, longest, width), repeating each word's last character."""
        rows = take_rows(features, self._places.flatten())
        return rows.view(self._places.shape[0], self._places.shape[1], features.shape[1])

    def max_over_chars(self, features: Tensor) -> Tensor:
        """Each channel's largest value within a word: (n_chars, width) to (n_words, width)."""
        if torch.jit.is_tracing():  # type: ignore[attr-defined,no-untyped-call]
            return self.by_word(features).amax(dim=1)
        # Pooling is vectorised where amax is not, and the gradient then skips the padded grid.
        image = self.by_word(features.detach())[None].permute(0, 3, 1, 2)
        _, winners = functional.max_pool2d(image, (1, image.shape[3]), return_indices=True)
        return features.gather(0, self._places.take(winners[0, :, :, 0].T))

    def windows(self, left: int, right: int) -> Tensor:
        """Each character's neighbours in the stream; `n_chars` where one is outside its word."""
        if (left, right) not in self._windows:
            n_chars = self.chars.shape[0]
            shifts = torch.arange(-left, right + 1, device=self.chars.device)
            inside = (-shifts <= self._n_before[:, None]) & (shifts <= self._n_after[:, None])
            places = torch.arange(n_chars, device=self.chars.device)[:, None] + shifts
            self._windows[left, right] = torch.where(inside, places, n_chars)
        return self._windows[left, right]


class CharConv(nn.Module):
    """Convolutions of several widths side by side, each preserving length, with zeros past a word.

    An even width looks one character further right than left. All widths run as one matrix
    product, whose rows, unlike those of a library convolution, do not depend on the batch's size.
    """

    def __init__(self, *, in_width: int, n_filters: int, kernel_widths: tuple[int, ...]) -> None:
        super().__init__()
        self.left, self.right = (max(kernel_widths) - 1) // 2, max(kernel_widths) // 2
        self.out_width = n_filters * len(kernel_widths)
        self.kernels = nn.ParameterList(  # He normal
            torch.randn(n_filters, width, in_width) * math.sqrt(2 / (width * in_width))
            for width in kernel_widths
        )
        self.bias = nn.Parameter(torch.zeros(self.out_width))
        self._margins = [(self.left - (w - 1) // 2, self.right - w // 2) for w in kernel_widths]

    def forward(self, features: Tensor, spellings: Spellings) -> Tensor:
        """(n_chars, in_width) to (n_chars, out_width)."""
        widened = [
            functional.pad(kernel, (0, 0, *margins))
            for kernel, margins in zip(self.kernels, self._margins, strict=True)
        ]
        weight = torch.cat(widened).flatten(start_dim=1)
        windows = spellings.windows(self.left, self.right)
        n_chars = windows.shape[0]
        if padded := pads_rows(features):
            windows = functional.pad(windows, (0, 0, 0, steady_rows(n_chars) - n_chars))
        source = torch.cat([features, torch.zeros_like(features[:1])])
        taps = take_rows(source, windows.flatten()).view(-1, weight.shape[1])
        convolved = functional.linear(taps, weight, self.bias)
        return convolved[:n_chars] if padded else convolved
