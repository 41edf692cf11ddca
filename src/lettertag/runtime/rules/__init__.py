"""Patterns, lists of terms and detectors, which find spans beside the model (docs/rules.md)."""
