"""Training: recipes, word vectors, the loop, checkpoints and export."""

from lettertag.training.api import train
from lettertag.training.distillation import distill

__all__ = ["distill", "train"]
