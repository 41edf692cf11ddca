"""Matrix products for kernels, in float32 or in bytes. `llvm.matrices` has the compiled form.

A matrix is packed in panels of 16 columns, as an array of shape (n_panels, 3 + n_steps, 16) whose
items have four bytes. In a step, each column has one float32 weight, or four int8 weights.
"""

from dataclasses import dataclass

import numpy as np

from lettertag.arrays import Array
from lettertag.compiled.lanes import LANES, aligned, padded

ZERO = 128
"""A byte of a row stands for itself less this, since x86 multiplies unsigned bytes by signed."""
SCALE, BIAS, START, FIRST_STEP = range(4)
"""The rows of a panel. A column's sum begins at START, which takes ZERO out again."""
RUN_STEPS = 2
"""Without VNNI, the products of this many steps are added up in 16 bits."""
_LARGEST_WEIGHT = 63
_LARGEST_RUN = 128  # Times the largest byte, this fits 16 bits.


def _largest_runs(weights: Array) -> Array:
    """For each output, the most that the weights of one sign add up to in a 16-bit sum."""
    weights = np.pad(weights, [(0, 0), (0, -weights.shape[1] % (4 * RUN_STEPS))])
    runs = weights.reshape(len(weights), -1, RUN_STEPS, 2, 2).transpose(2, 4, 0, 1, 3).copy()
    of_each_sign = [(sign * runs).clip(min=0).sum(axis=(0, 1)) for sign in (1, -1)]
    largest: Array = np.maximum(*of_each_sign).max(axis=(1, 2))
    return largest


@dataclass(frozen=True)
class Quantised:
    """A layer whose outputs are `scales * (codes @ inputs) + bias`."""

    codes: Array
    """Shape (n_outputs, n_inputs), int8."""
    scales: Array
    bias: Array

    @classmethod
    def of(cls, weights: Array, bias: Array) -> Quantised:
        """Round to steps so large that no processor's sums overflow, and all therefore agree."""
        scales = np.maximum(np.abs(weights).max(axis=1), 1e-8) / np.float32(_LARGEST_WEIGHT)
        codes = np.rint(weights / scales[:, None])
        while (excess := _largest_runs(codes) / _LARGEST_RUN).max() > 1:
            scales[excess > 1] *= excess[excess > 1] + 0.01
            codes = np.rint(weights / scales[:, None])
        return cls(codes.astype(np.int8), scales.astype(np.float32), bias.astype(np.float32))

    def packed(self) -> Array:
        """For rows of bytes that are padded to whole registers."""
        codes = np.pad(self.codes, [(0, 0), (0, -self.codes.shape[1] % LANES)])
        start = -ZERO * codes.sum(axis=1, dtype=np.int32)
        return _panels([self.scales, self.bias, start, codes.view(np.int32)])


def packed(weights: Array, bias: Array) -> Array:
    """For rows of float32. `weights` has shape (n_outputs, n_inputs)."""
    parts = np.ones(len(bias)), bias, np.zeros(len(bias)), weights
    return _panels([part.astype(np.float32) for part in parts])


def _panels(parts: list[Array]) -> Array:
    columns = np.column_stack([part.view(np.int32) for part in parts])
    columns = np.pad(columns, [(0, padded(len(columns)) - len(columns)), (0, 0)])
    panels = aligned((len(columns) // LANES, columns.shape[1], LANES), np.int32)
    panels[:] = columns.reshape(-1, LANES, columns.shape[1]).transpose(0, 2, 1)
    return panels


def multiply(rows: Array, n_rows: int, matrix: Array, out: Array) -> None:
    """Apply a packed layer to the first rows, and write to the top left corner of `out`.

    No row's result depends on the others. `rows` may be wider than the layer's input.
    """
    columns = matrix.transpose(1, 0, 2).reshape(matrix.shape[1], -1)
    scales, bias = columns[[SCALE, BIAS]].view(np.float32)
    if rows.dtype == np.uint8:
        codes = columns[FIRST_STEP:].T.copy().view(np.int8)
        centred = rows[:n_rows, : codes.shape[1]].astype(np.int32) - ZERO
        sums = np.einsum("ri,oi->ro", centred, codes.astype(np.int32)).astype(np.float32)
    else:
        sums = np.zeros((n_rows, len(bias)), np.float32)
        steps = columns[FIRST_STEP:].view(np.float32).astype(np.float64)
        for inputs, weights in zip(rows[:n_rows].T, steps, strict=False):
            sums += inputs[:, None] * weights  # Rounded once a step, as by a fused multiply-add.
    out[:n_rows, : len(bias)] = sums * scales + bias
