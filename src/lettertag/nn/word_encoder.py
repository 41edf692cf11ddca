"""The half of the network that sees one word at a time."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from lettertag.nn.encoders import CharEncoder
from lettertag.nn.layers import Dropout, Linear, take_rows
from lettertag.nn.spellings import Spellings


class EncodedWords(NamedTuple):
    encoded: Tensor
    characters: Tensor | None
    """m, the vector built from the characters."""
    gate: Tensor | None
    """z, the weight of the word vector against m in each feature."""


class WordEncoder(nn.Module):
    """Combines a word's vector x with the vector m that is built from its characters.

        concatenation:  u = [x; m]
        attention:      z = σ(W_2 tanh(W_1 [x; m])),  u = z * x + (1 - z) * m  (Rei et al., 2016)

    Args:
        project_chars: Use m = tanh(W_m ·), of the size of x. Attention always does.
        projection_width: If not 0, u is projected to this size and normalised, which makes the
            BiLSTM and the stored word table smaller.
    """

    def __init__(
        self,
        *,
        char_encoder: CharEncoder | None,
        n_chars: int,
        vector_width: int,
        attention: bool,
        project_chars: bool,
        projection_width: int,
        char_dropout: float,
        feature_dropout: float,
    ) -> None:
        super().__init__()
        self.char_encoder = char_encoder
        self.char_projection: nn.Module = nn.Identity()
        self.gate: nn.Module | None = None
        self.out_width = vector_width
        if char_encoder is not None:
            self.char_embedding = nn.Embedding(n_chars, char_encoder.char_width)
            bound = math.sqrt(3 / char_encoder.char_width)
            nn.init.uniform_(self.char_embedding.weight, -bound, bound)
            self.char_dropout = Dropout(char_dropout)
            width = char_encoder.out_width
            if attention or project_chars:
                self.char_projection = nn.Sequential(Linear(width, vector_width), nn.Tanh())
                width = vector_width
            if attention:
                self.gate = nn.Sequential(
                    Linear(2 * width, width), nn.Tanh(), Linear(width, width), nn.Sigmoid()
                )
            else:
                self.out_width += width
        self.projection: nn.Module = nn.Identity()
        if projection_width:
            self.projection = nn.Sequential(
                Dropout(feature_dropout),
                Linear(self.out_width, projection_width),
                nn.LayerNorm(projection_width),
            )
            self.out_width = projection_width

    def forward(self, chars: Tensor, vectors: Tensor) -> EncodedWords:
        """
        Args:
            chars: Character ids, 0 after each word's end. Shape (n_words, longest).
            vectors: x. Shape (n_words, vector_width).
        """
        if self.char_encoder is None:
            return EncodedWords(self.projection(vectors), None, None)
        spellings = Spellings(chars)
        embedded = take_rows(self.char_embedding.weight, spellings.chars)
        if torch.is_autocast_enabled(chars.device.type):
            embedded, vectors = embedded.bfloat16(), vectors.bfloat16()
        characters = self.char_projection(self.char_encoder(self.char_dropout(embedded), spellings))
        combined, gate = torch.cat([vectors, characters], dim=1), None
        if self.gate is not None:
            gate = self.gate(combined)
            combined = gate * vectors + (1 - gate) * characters
        return EncodedWords(self.projection(combined), characters, gate)
