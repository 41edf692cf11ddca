"""Checking corpora, comparing recipes and inspecting models."""
