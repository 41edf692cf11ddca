"""Arithmetic on a row's values a register at a time, for use in kernels.

These functions say in NumPy what `llvm.lanes` says in vector instructions. Lanes take `+`, `-`,
`*` and `/` with each other and with numbers. They are 64 bytes wide on every processor, so sums
are added in the same order everywhere.
"""

import math
import threading
from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from lettertag.arrays import Array

Lanes = Array
LANES = 16
"""Of float32, as which bytes are loaded too."""
DOUBLE_LANES = 8
"""Of float64."""
_BYTES = 64


def load(array: Array, row: int, column: int) -> Lanes:
    if array.dtype == np.float64:
        return array[row, column : column + DOUBLE_LANES].copy()
    return array[row, column : column + LANES].astype(np.float32)


def store(array: Array, row: int, column: int, values: Lanes) -> None:
    """An array of bytes gets the whole part of each value, which must fit."""
    array[row, column : column + len(values)] = values


def spread(value: float | np.floating) -> Lanes:
    """The value in every lane."""
    return np.full(LANES if isinstance(value, np.float32) else DOUBLE_LANES, value)


def maximum(values: Lanes, other: Lanes | float) -> Lanes:
    return np.maximum(values, other)


def minimum(values: Lanes, other: Lanes | float) -> Lanes:
    return np.minimum(values, other)


def where_equal(values: Lanes, wanted: float, then: Lanes | float, other: Lanes | float) -> Lanes:
    return np.where(values == wanted, then, other)


def largest(values: Lanes) -> float:
    return values.max()  # type: ignore[no-any-return]


def total(values: Lanes) -> float:
    while half := len(values) // 2:
        values = values[:half] + values[half:]
    return values[0]  # type: ignore[no-any-return]


def two_to_the(whole: Lanes) -> Lanes:
    """For whole numbers in float64, from -1022 to 1023."""
    return np.ldexp(1.0, whole.astype(np.int32))


def prefetch(array: Array, row: int, column: int) -> None:
    """Start to bring these lanes into the processor's cache."""


def padded(width: int, lanes: int = LANES) -> int:
    """The least width that holds this one in whole registers."""
    return -(-width // lanes) * lanes


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """An empty array that starts on a cache line, so that no load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(size + _BYTES, np.uint8)
    return room[-room.ctypes.data % _BYTES :][:size].view(dtype).reshape(shape)


def widened(array: Array) -> Array:
    """An aligned copy in float32, whose rows are padded with zeros to whole registers."""
    copy = aligned((*array.shape[:-1], padded(array.shape[-1])), np.float32)
    copy[..., : array.shape[-1]], copy[..., array.shape[-1] :] = array, 0
    return copy


class Scratch[T](threading.local):
    """Arrays for a kernel to work in. Each thread has its own, and keeps them between calls.

    Args:
        make: Gives them with room for a number of rows.
    """

    def __init__(self, make: Callable[[int], T]) -> None:
        self._make, self._n_rows = make, -1

    def at_least(self, n_rows: int) -> T:
        if self._n_rows < n_rows:
            size = int(n_rows + n_rows // 4)
            self._arrays, self._n_rows = self._make(size), size
        return self._arrays
