"""Tagging with a saved model, without PyTorch."""
