"""Compiling a kernel together with all that it calls."""

import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

from lettertag.compiled.llvm import lanes, matrices, pipeline
from lettertag.compiled.llvm.cache import KernelCache

_INTRINSICS = lanes.INTRINSICS | matrices.INTRINSICS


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


def _sources(function: FunctionType) -> list[bytes]:
    """The files and constants from which its machine code is made."""
    found = [Path(inspect.getfile(function)).read_bytes()]
    for value in _uses(function).values():
        if isinstance(value, FunctionType) and value not in _INTRINSICS:
            found += _sources(value)
        elif isinstance(value, int | float | tuple):
            found.append(repr(value).encode())
    return found


def compiled(function: Any) -> Callable[..., Any]:
    def sources() -> list[bytes]:
        own_files = sorted(Path(__file__).parents[1].rglob("*.py"))
        return [*_sources(function), *map(Path.read_bytes, own_files)]

    dispatcher = pipeline.as_kernel(_linked(function))
    dispatcher._cache = KernelCache(function, sources)
    return dispatcher  # type: ignore[no-any-return]
