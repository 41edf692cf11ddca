"""The few pieces of Markdown that the pages share."""

import re
from collections.abc import Iterable, Sequence


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def code(language: str, text: str) -> str:
    return f"```{language}\n{text}\n```"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Nothing, if there are no rows."""
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    lines = [header, ["---"] * len(header), *cells] if cells else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def link(text: str, heading: str, page: str = "") -> str:
    """To a heading, by the anchor that GitHub gives it."""
    anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    return f"[{text}]({page}#{anchor})"


def first_sentence(text: str) -> str:
    return re.split(r"(?<=\.)\s", text, maxsplit=1)[0]
