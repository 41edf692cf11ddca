"""Making a table of pretrained vectors small."""

import numpy as np

from lettertag.arrays import Array
from lettertag.runtime.words.vectors import VectorRows

_ROWS_AT_ONCE = 2048


def _sample(matrix: Array) -> Array:
    return matrix[:: max(len(matrix) // 20_000, 1)]


def narrowed(matrix: Array, width: int) -> Array:
    """At most `width` columns: the principal components."""
    if matrix.shape[1] <= width:
        return matrix
    _, directions = np.linalg.eigh(np.cov(_sample(matrix), rowvar=False, bias=True))
    reduced: Array = matrix @ directions[:, : -width - 1 : -1].astype(np.float32)
    return reduced


def quantise(matrix: Array, bits: int) -> VectorRows:
    """Standardise each column, then round each row to its own scale."""
    sample = _sample(matrix)
    means, scales = sample.mean(axis=0), sample.std(axis=0)
    scales[scales == 0] = 1
    width = matrix.shape[1]
    packed = bits == 4 and width > 1  # Each byte then has a value from each half of the row.
    middle, half = 7.5 if packed else 127.5, (width + 1) // 2
    codes = np.empty((len(matrix), half if packed else width), np.uint8)
    row_scales = np.empty(len(matrix), np.float32)
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        block: Array = (matrix[rows] - means) / scales
        row_scales[rows] = np.maximum(np.abs(block).max(axis=1), 1e-6) / middle
        block = np.rint(block / row_scales[rows, None] + middle).astype(np.uint8)
        if packed:
            codes[rows] = block[:, :half] << 4
            codes[rows, : width - half] |= block[:, half:]
        else:
            codes[rows] = block
    nothing = np.zeros((1, width), np.float32)
    return VectorRows(nothing, codes, row_scales, scales.astype("f4"), means.astype("f4"))
