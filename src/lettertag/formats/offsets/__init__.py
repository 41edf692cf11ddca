"""From texts and the places of their spans to documents: what all formats with offsets share."""

from lettertag.formats.offsets.reader import OffsetReader
from lettertag.formats.offsets.units import Marked, to_utf16

__all__ = ["Marked", "OffsetReader", "to_utf16"]
