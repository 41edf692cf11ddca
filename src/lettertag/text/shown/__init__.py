"""A text as its reader sees it, whatever its mark-up and line ends, with the way back."""

from lettertag.text.shown.edits import Shown
from lettertag.text.shown.reading import Files, Reading

__all__ = ["Files", "Reading", "Shown"]
