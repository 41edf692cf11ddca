"""Keeping compiled kernels on disk, where Numba would."""

from contextlib import suppress
from types import FunctionType
from typing import Any

import llvmlite
import numba
import xxhash
from numba.core.caching import FunctionCache, NullCache


def _described(kinds: Any) -> list[object]:
    """Numba's types, with the names of their fields."""
    return [
        (kind, getattr(kind, "fields", ()), _described(getattr(kind, "types", ())))
        for kind in kinds
    ]


class KernelCache(NullCache):  # type: ignore[misc]
    """Numba's cache, in files that are named after all that went into the code.

    By itself, Numba overlooks a change to what a kernel calls in another file. It also numbers its
    files as they come, so that two machines which share a folder can get each other's code.

    Whatever goes wrong here, such as a full disk or a file cut short, only means compiling again.
    """

    def __init__(self, function: FunctionType, sources: list[object]) -> None:
        self._function, self._sources = function, sources

    def _files(self, signature: Any, context: Any) -> Any:
        versions = numba.__version__, llvmlite.__version__
        parts = _described(signature), context.codegen().magic_tuple(), versions, self._sources
        digest = xxhash.xxh3_64_hexdigest(repr(parts).encode())
        named = FunctionType(self._function.__code__, self._function.__globals__)
        named.__qualname__ = f"{self._function.__name__}-{digest}"
        return FunctionCache(named)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            # The public method first imports all that Numba can compile, SciPy included.
            return self._files(signature, context)._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            files = self._files(signature, result.target_context)
            files.flush()  # An index that cannot be read would stop the new entry too.
            files.save_overload(signature, result)
