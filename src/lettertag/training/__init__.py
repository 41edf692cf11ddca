"""Training: recipes, word vectors, the loop, checkpoints and export."""

import os

from lettertag.training.api import train
from lettertag.training.distillation.api import distill

__all__ = ["distill", "train"]

# PyTorch reads this when it is first imported. Its threads otherwise spin so long for each other
# that other work on the machine makes training twenty times slower.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")
