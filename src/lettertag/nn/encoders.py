"""Character encoders: IntNet, and the encoders that Xin et al. (2018) compare it with."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from lettertag.nn.layers import Linear
from lettertag.nn.lstm import BiLstm
from lettertag.nn.spellings import CharConv, Spellings


class CharEncoder(nn.Module):
    """Turns the embedded characters of each word into one vector.

    A subclass sets the two widths and defines `forward`. In evaluation mode, a word's vector must
    not depend on the other words of its batch.
    """

    char_width: int
    """The size of the character embeddings that it wants."""
    out_width: int

    def forward(self, embedded: Tensor, spellings: Spellings) -> Tensor:
        """(n_chars, char_width) to (n_words, out_width)."""
        raise NotImplementedError


class _Unit(nn.Module):
    """Batch normalisation, ReLU, convolution."""

    def __init__(self, in_width: int, n_filters: int, kernel_widths: tuple[int, ...]) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(in_width)
        self.conv = CharConv(in_width=in_width, n_filters=n_filters, kernel_widths=kernel_widths)

    def forward(self, features: Tensor, spellings: Spellings) -> Tensor:
        convolved: Tensor = self.conv(self.norm(features).relu_(), spellings)
        return convolved


def _bottleneck(in_width: int, out_width: int, *, bias: bool) -> nn.Module:
    """Batch normalisation, ReLU, convolution of width 1."""
    conv = Linear(in_width, out_width, bias=bias)
    nn.init.kaiming_normal_(conv.weight)
    if bias:
        nn.init.zeros_(conv.bias)
    return nn.Sequential(nn.BatchNorm1d(in_width), nn.ReLU(inplace=True), conv)


class IntNet(CharEncoder):
    """A funnel of wide convolutions in which each block reads all earlier ones.

        G = ReLU([conv_3; conv_4; conv_5](r))
        for each block:  G = [G; [conv_3; conv_4; conv_5](ReLU(BN(conv_1(ReLU(BN(G))))))]

    It has 1 + 2 `n_blocks` layers. The paper's bottleneck can be read as 192 or as 384.
    """

    def __init__(
        self,
        *,
        n_blocks: int = 2,
        char_width: int = 32,
        kernel_widths: tuple[int, ...] = (3, 4, 5),
        n_first_filters: int = 32,
        n_block_filters: int = 16,
        bottleneck_width: int = 192,
    ) -> None:
        super().__init__()
        self.first = CharConv(
            in_width=char_width, n_filters=n_first_filters, kernel_widths=kernel_widths
        )
        self.char_width, self.out_width = char_width, self.first.out_width
        self.bottlenecks, self.units = nn.ModuleList(), nn.ModuleList()
        for _ in range(n_blocks):
            self.bottlenecks.append(_bottleneck(self.out_width, bottleneck_width, bias=False))
            self.units.append(_Unit(bottleneck_width, n_block_filters, kernel_widths))
            self.out_width += n_block_filters * len(kernel_widths)

    def forward(self, embedded: Tensor, spellings: Spellings) -> Tensor:
        features = self.first(embedded, spellings).relu()
        for bottleneck, unit in zip(self.bottlenecks, self.units, strict=True):
            features = torch.cat([features, unit(bottleneck(features), spellings)], dim=1)
        return spellings.max_over_chars(features)


class CharCnn(CharEncoder):
    """Ma and Hovy's (2016) convolution and ReLU, `n_layers` times over."""

    def __init__(self, *, n_layers: int = 1, char_width: int = 30, n_filters: int = 30) -> None:
        super().__init__()
        self.char_width, self.out_width = char_width, n_filters
        self.convs = nn.ModuleList(
            CharConv(in_width=width, n_filters=n_filters, kernel_widths=(3,))
            for width in [char_width] + [n_filters] * (n_layers - 1)
        )

    def convolve(self, features: Tensor, spellings: Spellings) -> Tensor:
        for conv in self.convs:
            features = conv(features, spellings).relu()
        return features

    def forward(self, embedded: Tensor, spellings: Spellings) -> Tensor:
        return spellings.max_over_chars(self.convolve(embedded, spellings))


class ResNet(CharCnn):
    """char-CNN's layer, then blocks G = G + F(F'(G)), where each F is BN, ReLU, conv_3."""

    def __init__(self, *, n_blocks: int = 4, char_width: int = 30, n_filters: int = 30) -> None:
        super().__init__(char_width=char_width, n_filters=n_filters)
        self.inner = nn.ModuleList(_Unit(n_filters, n_filters, (3,)) for _ in range(n_blocks))
        self.outer = nn.ModuleList(_Unit(n_filters, n_filters, (3,)) for _ in range(n_blocks))

    def convolve(self, features: Tensor, spellings: Spellings) -> Tensor:
        features = super().convolve(features, spellings)
        for inner, outer in zip(self.inner, self.outer, strict=True):
            features = features + outer(inner(features, spellings), spellings)
        return features


class DenseNet(CharCnn):
    """char-CNN's layer, then blocks of twice G = [G; F(G)], with a bottleneck between blocks."""

    def __init__(self, *, n_blocks: int = 3, char_width: int = 30, n_filters: int = 30) -> None:
        super().__init__(char_width=char_width, n_filters=n_filters)
        self.out_width = 3 * n_filters
        self.entries = nn.ModuleList(
            _bottleneck(self.out_width, n_filters, bias=True) if block else nn.Identity()
            for block in range(n_blocks)
        )
        self.inner = nn.ModuleList(_Unit(n_filters, n_filters, (3,)) for _ in range(n_blocks))
        self.outer = nn.ModuleList(_Unit(2 * n_filters, n_filters, (3,)) for _ in range(n_blocks))

    def convolve(self, features: Tensor, spellings: Spellings) -> Tensor:
        features = super().convolve(features, spellings)
        for entry, *units in zip(self.entries, self.inner, self.outer, strict=True):
            features = entry(features)
            for unit in units:
                features = torch.cat([features, unit(features, spellings)], dim=1)
        return features


class CharLstm(CharEncoder):
    """The two final states of a BiLSTM over the word (Lample et al., 2016; Rei et al., 2016)."""

    def __init__(
        self, *, char_width: int = 25, hidden_width: int = 25, peepholes: bool = False
    ) -> None:
        super().__init__()
        self.char_width, self.out_width = char_width, 2 * hidden_width
        self.lstm = BiLstm(in_width=char_width, hidden_width=hidden_width, peepholes=peepholes)

    def forward(self, embedded: Tensor, spellings: Spellings) -> Tensor:
        return self.lstm.final_states(spellings.by_word(embedded), spellings.lengths)


ENCODERS: dict[str, Callable[..., CharEncoder]] = {
    "char-lstm": CharLstm,
    "char-cnn": CharCnn,
    "cnn5": partial(CharCnn, n_layers=5),
    "cnn9": partial(CharCnn, n_layers=9),
    "resnet9": ResNet,
    "densenet9": DenseNet,
    "intnet5": IntNet,
    "intnet9": partial(IntNet, n_blocks=4),
}
