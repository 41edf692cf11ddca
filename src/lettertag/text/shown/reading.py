"""Which edits a text needs. Most need none, and finding that out costs a few searches."""

from collections.abc import Sequence
from typing import get_args

from msgspec import Struct

from lettertag.errors import LettertagError
from lettertag.text.markups import Markup, is_read_as_html
from lettertag.text.sentences import has_lines
from lettertag.text.shown.accents import accent_edits, is_decomposed
from lettertag.text.shown.edits import Shown
from lettertag.text.shown.lines import line_edits
from lettertag.text.shown.markup import entity_edits, html_edits

Files = Sequence[str | None]
"""The name of each text's file, or nothing at all."""


class Reading(Struct, frozen=True):
    markup: Markup = "auto"
    """`auto` is HTML for the text of an HTML file. `none` leaves even entities as they are."""
    wrapped: bool | None = None
    """Whether a single line end is a space. By default each is judged."""

    def __post_init__(self) -> None:
        if self.markup not in get_args(Markup):
            raise LettertagError(f'markup must be "auto", "html" or "none", not {self.markup!r}.')
        if self.wrapped not in (None, True, False):
            raise LettertagError(f"wrapped must be True, False or None, not {self.wrapped!r}.")

    def show_all(self, texts: Sequence[str], files: Files, joined: str) -> dict[int, Shown]:
        """By their numbers, the texts that are not shown just as they are."""
        if not _may_change(joined):
            return {}
        return {
            number: shown
            for number, text in enumerate(texts)
            if _may_change(text) and (shown := self.show(text, files[number] if files else None))
        }

    def show(self, text: str, file: str | None = None) -> Shown | None:
        """None if the text is shown just as it is."""
        shown = given = Shown(text)
        if is_html := is_read_as_html(file, self.markup):
            shown = shown.edited(html_edits(text))
        elif "&" in text and self.markup == "auto":
            shown = shown.edited(entity_edits(text))
        if is_decomposed(shown.text):
            shown = shown.edited(accent_edits(shown.text))
        if ">" in shown.text or has_lines(shown.text):
            # A page's line ends were put there on purpose.
            edits = line_edits(shown.text, wrapped=self.wrapped, may_guess=not is_html)
            shown = shown.edited(edits)
        return None if shown is given else shown


def _may_change(text: str) -> bool:
    has_marks = "&" in text or "<" in text or ">" in text
    return has_marks or has_lines(text) or is_decomposed(text)
