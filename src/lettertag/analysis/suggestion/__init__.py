"""Choosing what to label next."""

from lettertag.analysis.suggestion.api import suggest

__all__ = ["suggest"]
