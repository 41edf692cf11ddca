"""The decorator for kernels. Numba is imported only when the first of them is compiled."""

from collections.abc import Callable
from contextvars import ContextVar, Token
from functools import wraps

import numpy as np

from lettertag.arrays import Array

_is_interpreted = ContextVar("is_interpreted", default=False)


class interpreted:
    """Within this, kernels run as Python, which for a few words beats loading Numba."""

    def __init__(self, wanted: bool = True) -> None:
        self._wanted = wanted

    def __enter__(self) -> None:
        self._before: Token[bool] = _is_interpreted.set(self._wanted or _is_interpreted.get())

    def __exit__(self, *_: object) -> None:
        _is_interpreted.reset(self._before)


def kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function, and the project's functions that it calls, on first use.

    A kernel releases the interpreter's lock, checks no index and allocates no array, so its caller
    provides room for all results. Its arithmetic is never reordered, so that it gives the same
    numbers compiled or not, and on any processor.
    """
    machine_code: Callable[P, R] | None = None

    @wraps(function)
    def run(*arguments: P.args, **keywords: P.kwargs) -> R:
        nonlocal machine_code
        if _is_interpreted.get():
            return function(*arguments, **keywords)
        if machine_code is None:
            from lettertag.compiled.llvm.compiler import compiled

            machine_code = compiled(function)
        return machine_code(*arguments, **keywords)

    return run


def plain[R](bundle: R) -> R:
    """Named tuples as plain ones, which a kernel can only unpack, but which are quicker to pass."""
    return tuple(map(plain, bundle)) if isinstance(bundle, tuple) else bundle  # type: ignore[return-value]


def read_only(array: Array) -> Array:
    """As a saved model's arrays are. Numba would compile a kernel again for the other kind."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
