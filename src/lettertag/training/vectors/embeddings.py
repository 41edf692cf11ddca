"""The training words' vectors as tensors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lettertag.runtime.batching import grouped
from lettertag.runtime.config import CaseFallback
from lettertag.runtime.tables import Vectors
from lettertag.runtime.words.vectors import UNKNOWN_ROW, WordVectors


class Embeddings(nn.Module):
    """The first table is trained if it has learned rows. Row 0 of each is the unknown word.

    Attributes:
        rows: Each word's row in each table. Shape (n_tables, n_words).
    """

    def __init__(self, vectors: Vectors, words: Sequence[str], fallback: CaseFallback) -> None:
        super().__init__()
        self._vectors, self.width = vectors, vectors.width
        self.rows = np.zeros((len(vectors.tables), len(words)), np.int64)
        for number, table in enumerate(vectors.tables):
            learned = table.rows.learned
            if isinstance(table, WordVectors):
                found = table.index.find(words, fallback).clip(UNKNOWN_ROW)
                if len(learned) > 1:
                    # Another case of a word may find a pretrained row, which is not trained.
                    self.rows[number] = np.where(found < len(learned), found, UNKNOWN_ROW)
                    self.register_parameter(f"table{number}", nn.Parameter(torch.tensor(learned)))
                    continue
                used, places = np.unique(np.append(found, UNKNOWN_ROW), return_inverse=True)
                self.rows[number], frozen = places[:-1], table.rows.take(used)
            else:
                self.rows[number] = np.arange(1, len(words) + 1)
                parts = [table.look_up(some, fallback) for some in grouped(words, len, 20_000)]
                frozen = np.vstack([learned, *parts])
            self.register_buffer(f"table{number}", torch.from_numpy(frozen), persistent=False)

    def _table(self, number: int) -> Tensor:
        table: Tensor = getattr(self, f"table{number}")
        return table

    @property
    def first(self) -> Tensor:
        return self._table(0)

    def forward(self, rows: Tensor, *, sparse: bool) -> Tensor:
        """(n_tables, n) to (n, width)."""
        parts = [functional.embedding(r, self._table(n), sparse=sparse) for n, r in enumerate(rows)]
        return torch.cat(parts, dim=1)

    def current(self) -> Vectors:
        """In the runtime's form, with what has been learned so far."""
        if not self.first.requires_grad:
            return self._vectors
        first, *others = self._vectors.tables
        rows = replace(first.rows, learned=self.first.detach().cpu().numpy())
        return self._vectors._replace(tables=[replace(first, rows=rows), *others])
