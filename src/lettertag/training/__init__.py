"""Training: recipes, word vectors, the loop, checkpoints and export."""

from lettertag.training.api import train

__all__ = ["train"]
