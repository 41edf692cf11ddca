"""A linear-chain CRF on NumPy arrays, shared by training and tagging."""

from lettertag.crf.chain import Chain, Posterior
from lettertag.crf.jit import compiled

__all__ = ["Chain", "Posterior", "compiled"]
