"""A linear-chain CRF on NumPy arrays, shared by training and tagging."""

from lettertag.crf.chain import Chain, Decoded, Posterior

__all__ = ["Chain", "Decoded", "Posterior"]
