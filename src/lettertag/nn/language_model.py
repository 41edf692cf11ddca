"""Language modelling as a side task (after Rei, 2017). It costs nothing at tagging time."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from lettertag.nn.layers import Linear, linear, steady_rows, take_rows

_HEAD_WIDTH = 96
_SCALE = 0.3


def _scores(head: Any, states: Tensor, words: Tensor) -> Tensor:
    """head(states) · words. The last layer is applied to the words, which are fewer and wider."""
    first, activation, last = head
    keys = linear(words, _SCALE * last.weight.T, None)
    return linear(activation(first(states)), keys, words @ (_SCALE * last.bias))


class LanguageModel(nn.Module):
    """Each direction of the BiLSTM picks the word that it reads next from the batch's words."""

    def __init__(self, *, hidden_width: int, word_width: int) -> None:
        super().__init__()
        self.ahead, self.back = (
            nn.Sequential(
                Linear(hidden_width, _HEAD_WIDTH), nn.ReLU(), Linear(_HEAD_WIDTH, word_width)
            )
            for _ in range(2)
        )

    def next_scores(self, ahead: Tensor, words: Tensor) -> Tensor:
        """For the forward direction's states, how likely each of the encoded words is next."""
        return _scores(self.ahead, ahead, words)

    def forward(self, states: Tensor, words: Tensor, word_ids: Tensor, pairs: Tensor) -> Tensor:
        """The summed cross-entropy.

        Args:
            states: The BiLSTM's. Shape (n_positions, 2 * hidden_width).
            words: The batch's encoded words. Shape (n_words, word_width).
            word_ids: Each position's row of `words`.
            pairs: The positions that have a next word in their sentence.
        """
        ahead, back = states.chunk(2, dim=1)
        # Spare rows of zeros keep the product to a few shapes. They are never the answer.
        choices = functional.pad(words, (0, 0, 0, steady_rows(len(words)) - len(words)))
        guesses = [
            (_scores(self.ahead, take_rows(ahead, pairs), choices), word_ids[pairs + 1]),
            (_scores(self.back, take_rows(back, pairs + 1), choices), word_ids[pairs]),
        ]
        first, second = (
            functional.cross_entropy(scores.float(), answers, reduction="sum")
            for scores, answers in guesses
        )
        return first + second
