"""HTML as a browser shows it.

The patterns follow the HTML standard's tokenizer. Whatever is left open runs to the end of the
text, as there, so nothing is read twice. `html.parser` reads it again for each `<`, which is
quadratic in many Python releases that we support, and other parsers give no offsets.
"""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from html.entities import html5

from lettertag.text.shown.edits import Edit
from lettertag.text.spans import Stretch

_BLOCKS = """address article aside blockquote body button caption center dd details dialog dir div
    dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html legend
    li listing main menu nav noscript ol optgroup option p pre search section select summary table
    tbody td textarea tfoot th thead title tr ul""".split()
_SPACE, _LINE, _PARAGRAPH = " ", "\n", "\n\n"
_GAPS = dict.fromkeys(_BLOCKS, _PARAGRAPH) | {"br": _LINE, "img": _SPACE, "input": _SPACE}
_KEEP_LINES = ("pre", "listing", "textarea")
_UNSHOWN = {
    name: re.compile(rf"</{name}(?=[\s/>])[^>]*>?|\Z", re.IGNORECASE | re.ASCII)
    for name in ("script", "style", "template", "iframe", "noembed", "noframes")
}
_NUMBERED = r"\#(?:[0-9]{1,32}|[xX][0-9a-fA-F]{1,32})"
_NAMED = r"[A-Za-z][A-Za-z0-9]{1,31}"
_MARKUP = re.compile(
    rf"""(?=[<&\t\n\f\r]|\ \s)(?:
      (?P<space>\s+)
    | (?P<entity>&(?:{_NUMBERED}|{_NAMED});?)
    | <(?P<slash>/?)(?P<tag>[A-Za-z][^\s/>]*) [^>=]* (?:=\s*(?:"[^"]*"?|'[^']*'?|[^\s>]*)[^>=]*)* >?
    | <!--(?:-?>|.*?(?:--!?>|\Z))
    | <[!?/][^>]*>?
    )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
# Text that was escaped twice is common in exports. Without its semicolon, `&copy` may be a URL's.
_STRAY_ENTITY = re.compile(rf"&(?:amp;){{0,3}}({_NUMBERED}|{_NAMED});")


@lru_cache(maxsize=4096)
def _decoded(entity: str) -> tuple[int, str]:
    """How much of it is an entity, and what that stands for: `&copy2020` begins with one."""
    if entity[1] == "#":
        return len(entity), html.unescape(entity)
    size = next((n for n in range(len(entity), 2, -1) if entity[1:n] in html5), 0)
    return size, html.unescape(entity[:size])


def entity_edits(text: str) -> Iterator[Edit]:
    """For plain text."""
    for found in _STRAY_ENTITY.finditer(text):
        start, name = found.start(), found[1]
        if name[0] == "#" or f"{name};" in html5:
            yield start, found.end(), _decoded(f"&{name};")[1]
        elif found.start(1) > start + 1:
            yield start, found.start(1), "&"


def _pieces(text: str) -> Iterator[tuple[int, int, str, bool]]:
    """Each bit of mark-up, what it shows, and whether that is a gap between words."""
    at = n_open = 0
    while found := _MARKUP.search(text, at):
        (start, at), kind = found.span(), found.lastgroup
        if kind == "tag":
            name = found["tag"].lower()
            if name in _KEEP_LINES:
                n_open = max(n_open + (-1 if found["slash"] else 1), 0)
            elif name in _UNSHOWN and not found["slash"]:
                at = next(_UNSHOWN[name].finditer(text, at)).end()
            yield start, at, _GAPS.get(name, ""), True
        elif kind == "entity":
            size, meant = _decoded(found[0])
            if size:
                yield start, start + size, meant, False
        elif kind is None or not n_open:
            yield start, at, _SPACE if kind else "", True


def unshown(text: str) -> Iterator[Stretch]:
    """Each tag and comment, and each script or style with its tags."""
    for start, end, _, is_gap in _pieces(text):
        if is_gap and (opening := text.find("<", start, end)) >= 0:
            yield opening, end


def _wider(gap: str, other: str) -> str:
    if _LINE in gap and _LINE in other:
        return _PARAGRAPH
    return other if _LINE in other else gap or other


def html_edits(text: str) -> Iterator[Edit]:
    """A block becomes a blank line and `<br>` a line end. Other white space collapses."""
    first, last, gap = 0, 0, ""
    for start, end, shown, is_gap in _pieces(text):
        if is_gap and start > last and text[start - 1] == _SPACE:
            start, shown = start - 1, shown or _SPACE
        if is_gap and text[end : end + 1] == _SPACE and not text[end + 1 : end + 2].isspace():
            end, shown = end + 1, shown or _SPACE
        if is_gap and start == last:
            last, gap = end, _wider(gap, shown)
            continue
        if last > first:
            yield first, last, gap
        if is_gap:
            first, last, gap = start, end, shown
        else:
            yield start, end, shown
            first, last, gap = end, end, ""
    if last > first:
        yield first, last, gap
