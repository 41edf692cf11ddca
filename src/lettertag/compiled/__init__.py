"""Loops that are written once, and run either compiled by Numba or as plain Python."""

from lettertag.compiled.kernel import interpreted, kernel, plain, read_only

__all__ = ["interpreted", "kernel", "plain", "read_only"]
