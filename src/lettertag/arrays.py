"""The type of NumPy's arrays, whose elements and shapes the docstrings give."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
