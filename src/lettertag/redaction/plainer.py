"""Making plain what tagging would read run together: escapes in logs, and neighbouring elements."""

import re
from collections.abc import Iterator

from lettertag.text.shown.edits import Edit, Shown

_QUOTED = re.compile(r""""(?:[^"\\\n]|\\.)*+"?|(?<!\w)'(?:[^'\\\n]|\\.)*+'?""")
_ESCAPE = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|([nrtbf\\/"']))?""")
_MEANT = {"n": "\n", "t": "\t", "r": "", "/": "/", "'": "’"}
_NO_MARKUP = str.maketrans("<>\"'", "   ’")  # A page's tags must stay where they are.
# These may lie within a word, or their end tag says where code or fixed lines end.
_STAY_JOINED = "b|i|u|s|em|strong|font|su[bp]|mark|script|style|template|iframe|no\\w+|pre|textarea"
_BETWEEN_ELEMENTS = re.compile(rf"</(?!(?:{_STAY_JOINED})>)[\w:.-]+>(?=<[a-z])", re.IGNORECASE)


def _escapes(text: str) -> Iterator[Edit]:
    """Those of quoted strings. One with a stray backslash, such as a Windows path, has none."""
    for string in _QUOTED.finditer(text):
        escapes = list(_ESCAPE.finditer(text, *string.span()))
        if all(escape.lastindex for escape in escapes):
            for escape in escapes:
                meant = chr(int(escape[1], 16)) if escape[1] else _MEANT.get(escape[2], " ")
                yield *escape.span(), meant.translate(_NO_MARKUP)


def plainer(text: str, *, is_page: bool) -> Shown:
    shown = Shown(text)
    if "\\" in text:
        shown = shown.edited(_escapes(text))
    if is_page:
        shown = shown.edited(
            (*end.span(), "<br>") for end in _BETWEEN_ELEMENTS.finditer(shown.text)
        )
    return shown
