"""Compiling a kernel together with all that it calls."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
import xxhash

from lettertag.compiled.llvm import lanes, matrices, pipeline
from lettertag.compiled.llvm.cache import KernelCache

_INTRINSICS = lanes.INTRINSICS | matrices.INTRINSICS
_OWN_FILES = [
    xxhash.xxh3_64_hexdigest(path.read_bytes())
    for path in sorted(Path(__file__).parents[1].rglob("*.py"))
]


def _uses(function: FunctionType) -> dict[str, Any]:
    scope = function.__globals__
    return {name: scope[name] for name in function.__code__.co_names if name in scope}


@cache
def _callable_form(function: FunctionType) -> Any:
    return _INTRINSICS.get(function) or pipeline.as_helper(_linked(function))


def _linked(function: FunctionType) -> FunctionType:
    """A copy that calls the compiled form of each function that it names."""
    called = {
        name: _callable_form(value)
        for name, value in _uses(function).items()
        if isinstance(value, FunctionType)
    }
    return FunctionType(function.__code__, function.__globals__ | called)


def _recipe(function: FunctionType) -> list[object]:
    """Its code and constants, and those of what it calls. Its file may have changed by now."""
    code = function.__code__
    parts: list[object] = [code.co_code, code.co_consts, code.co_names]
    for value in _uses(function).values():
        if isinstance(value, FunctionType) and value not in _INTRINSICS:
            parts.append(_recipe(value))
        elif isinstance(value, int | float | np.generic):
            parts.append(value)
    return parts


def compiled(function: Any) -> Callable[..., Any]:
    dispatcher = pipeline.as_kernel(_linked(function))
    dispatcher._cache = KernelCache(function, [_OWN_FILES, _recipe(function)])
    return dispatcher  # type: ignore[no-any-return]
