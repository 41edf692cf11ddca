"""Checking labelled files for the faults that spoil training and scores."""

from lettertag.analysis.checking.api import Findings, check

__all__ = ["Findings", "check"]
