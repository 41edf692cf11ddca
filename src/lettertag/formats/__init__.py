"""Reading and writing files. docs/formats.md describes each format."""

from lettertag.formats.corpus import Corpus, read
from lettertag.formats.options import ReadOptions
from lettertag.formats.output import write

__all__ = ["Corpus", "ReadOptions", "read", "write"]
