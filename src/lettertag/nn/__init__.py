"""The network's PyTorch parts. Tensors are batch first; masks are true on real positions.

The names exported here are what a character encoder of your own needs.
"""

from lettertag.nn.encoders import CharEncoder
from lettertag.nn.lstm import BiLstm
from lettertag.nn.spellings import CharConv, Spellings

__all__ = ["BiLstm", "CharConv", "CharEncoder", "Spellings"]
