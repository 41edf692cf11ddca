"""Compile plain Python loops with Numba, which is imported only when first needed."""

from collections.abc import Callable
from functools import cache
from typing import Any


@cache
def compiled(kernel: Callable[..., Any]) -> Callable[..., Any]:
    import numba

    # Not all of fastmath: forbidden transitions are infinite.
    dispatcher = numba.njit(nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
    function = dispatcher(kernel)
    try:  # noqa: SIM105
        function.enable_caching()
    except RuntimeError:
        pass  # Nowhere to write, as in a read-only container: compile in each process.
    return function  # type: ignore[no-any-return]
