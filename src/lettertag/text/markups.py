"""The kinds of mark-up that raw text can have. Importing `text.shown` for these would be slow."""

from typing import Literal

Markup = Literal["auto", "html", "none"]
HTML_SUFFIXES = (".html", ".htm", ".xhtml")
