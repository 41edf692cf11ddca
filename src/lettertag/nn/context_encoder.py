"""The half of the network that reads a sentence."""

import torch
from torch import Tensor, nn

from lettertag.nn.layers import Dropout, Linear
from lettertag.nn.lstm import BiLstm


class ContextEncoder(nn.Module):
    """A BiLSTM and one score per CRF state: e = W h, or with a narrow layer W tanh(W_d h)."""

    def __init__(
        self,
        *,
        in_width: int,
        hidden_width: int,
        narrow_width: int,
        n_states: int,
        peepholes: bool,
        input_dropout: float,
        output_dropout: float,
    ) -> None:
        super().__init__()
        self.input_dropout = Dropout(input_dropout)
        self.lstm = BiLstm(in_width=in_width, hidden_width=hidden_width, peepholes=peepholes)
        self.output_dropout = Dropout(output_dropout)
        narrow = [Linear(2 * hidden_width, narrow_width), nn.Tanh()] if narrow_width else []
        self.output = nn.Sequential(*narrow, Linear(narrow_width or 2 * hidden_width, n_states))

    def forward(self, words: Tensor, lengths: Tensor, edges: Tensor | None = None) -> Tensor:
        """Shape (n_sentences, longest, n_states)."""
        scores: Tensor = self.output(self.states(words, lengths, edges))
        return scores

    def states(self, words: Tensor, lengths: Tensor, edges: Tensor | None) -> Tensor:
        """
        Args:
            words: Shape (n_sentences, longest, in_width).
            edges: The encoded tokens that stand before and after each sentence, if any (Rei et
                al., 2016). They pass through the BiLSTM and get no scores. Shape (2, in_width).

        Returns:
            Shape (n_sentences, longest, 2 * hidden_width).
        """
        if edges is None:
            states = self.lstm(self.input_dropout(words), lengths)
        else:
            opening = edges[0].expand(words.shape[0], 1, -1)
            words = torch.cat([opening, words, opening], dim=1)
            closes = torch.arange(words.shape[1], device=words.device) == lengths[:, None] + 1
            words = torch.where(closes[..., None], edges[1], words)
            states = self.lstm(self.input_dropout(words), lengths + 2)[:, 1:-1]
        dropped: Tensor = self.output_dropout(states)
        return dropped
