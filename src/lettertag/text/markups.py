"""The kinds of mark-up that raw text can have. Importing `text.shown` for these would be slow."""

from typing import Literal

Markup = Literal["auto", "html", "none"]
HTML_SUFFIXES = (".html", ".htm", ".xhtml")


def is_read_as_html(file: str | None, markup: Markup) -> bool:
    is_page = file is not None and file.lower().removesuffix(".gz").endswith(HTML_SUFFIXES)
    return markup == "html" or (is_page and markup == "auto")
