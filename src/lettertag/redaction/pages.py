"""HTML, of which what a browser does not show is read too, and whose mark-up must stay whole."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from lettertag.redaction.finding import Hit
from lettertag.text.shown.markup import unshown

_SIGN = re.compile(
    r"<(?:!doctype html|/[a-z][a-z0-9]*>|br\s*/?>|[a-z]+ [\w-]+=[\"'])", re.IGNORECASE
)
_CLOSED = re.compile(r"</([a-z][\w:-]*)", re.IGNORECASE)
_NEED_NO_END = """area base body br col dd dt embed head hr html img input li link meta option p
    source td th tr wbr"""
_SYNTAX = re.compile(
    r"""</?(?P<tag>[a-z][\w:-]*)(?=[\s/>]) | <!doctype | <!-- | --> | /?> | [<{}\[\]] | \\[nrt"']
    | (?P<by_name>(?<=[:=])\s?["'] | ["'](?=\s?[:=])) | ["`] | (?<!\w)' | '(?!\w)""",
    re.VERBOSE | re.IGNORECASE,
)
_BREAK = "\f"
_KEPT_WHOLE = re.compile(r"[^\0\s](?:[^\0]*[^\0\s=])?")


def looks_like_html(text: str) -> bool:
    return "<" in text and _SIGN.search(text) is not None


class Page:
    """
    Attributes:
        behind: As long as the page, with only its attributes, comments, styles and scripts. Their
            syntax is blanked, so that they read as a form does.
    """

    def __init__(self, html: str) -> None:
        self._html, self._unshown = html, list(unshown(html))
        tags = {name.lower() for name in _CLOSED.findall(html)}.union(_NEED_NO_END.split())

        def blank(found: re.Match[str]) -> str:
            if found["tag"] and found["tag"].lower() not in tags:  # Such as <Ada Lovelace>.
                return _BREAK + found[0][1:]
            return (" " if found["by_name"] else _BREAK) * len(found[0])

        parts, at = list[str](), 0
        for start, end in self._unshown:
            parts += " " * (start - at), _SYNTAX.sub(blank, html[start:end]).replace("=", ":")
            at = end
        self.behind = "".join(parts)

    def in_pieces(self, shown: list[Hit], behind: list[Hit]) -> list[Hit]:
        """The hits of the page's text and of `behind`, cut so that they leave out the mark-up."""
        pieces = [piece for hit in shown for piece in _cut(hit, self._without_unshown(hit))]
        pieces += [piece for hit in behind for piece in _cut(hit, self._without_syntax(hit))]
        return sorted(pieces)

    def _without_unshown(self, hit: Hit) -> str:
        chars = list(self._html[hit.start : hit.end].replace("\0", "?"))
        first = bisect_right(self._unshown, hit.start, key=lambda stretch: stretch[1])
        stop = bisect_right(self._unshown, (hit.end, 0))
        for start, end in self._unshown[first:stop]:
            start, end = max(start, hit.start) - hit.start, min(end, hit.end) - hit.start
            chars[start:end] = "\0" * (end - start)
        return "".join(chars)

    def _without_syntax(self, hit: Hit) -> str:
        pairs = zip(self._html[hit.start : hit.end], self.behind[hit.start : hit.end], strict=True)
        return "".join("\0" if read.isspace() and read != given else given for given, read in pairs)


def _cut(hit: Hit, text: str) -> Iterator[Hit]:
    """`text` is the hit's, with NUL for each character that must stay."""
    for piece in _KEPT_WHOLE.finditer(text):
        yield hit._replace(start=hit.start + piece.start(), end=hit.start + piece.end())
