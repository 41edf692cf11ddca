"""The text of CoNLL-U's sentences, with the spaces that it really has."""

import re

from lettertag.formats.origins import Lines
from lettertag.text.sentence import Sentence

_TEXT = "# text = "
_NO_SPACE = "SpaceAfter=No"
_SPACING_ROW = re.compile(rf"\n([0-9]{{1,9}})(?:-([0-9]{{1,9}})\t(.*)|\t.*{_NO_SPACE})")


def _stated_text(words: list[str], lines: str) -> str | None:
    """The comment's, if it has exactly these words."""
    if (start := lines.find(_TEXT)) < 0:
        return None
    text = lines[start + len(_TEXT) : lines.find("\n", start)]
    return text if text.replace(" ", "") == "".join(words) else None


def _spaced_text(words: list[str], lines: str) -> str:
    """Words stay apart if they do not spell their multiword token, as `de le` for `du`."""
    joined: set[int] = set()
    for first, last, rest in _SPACING_ROW.findall(f"\n{lines}"):
        first, last = int(first), int(last or first)
        parts = words[first - 1 : min(last, first + 50)]
        if len(parts) == last - first + 1 and "".join(parts) == rest.partition("\t")[0]:
            joined.update(range(first, last))
        if not rest or _NO_SPACE in rest:
            joined.add(last)
    gaps = [" "] * (len(words) - 1) + [""]
    for number in joined:
        if 0 < number <= len(words):
            gaps[number - 1] = ""
    return "".join(map(str.__add__, words, gaps))


def lay_out_as_written(sentences: list[Sentence], kept: list[Lines]) -> str:
    """The text of sentences, one a line. Each gets its place in it."""
    texts, at = [], 0
    for sentence, lines in zip(sentences, kept, strict=True):
        text = _stated_text(sentence.words, lines.text) or _spaced_text(sentence.words, lines.text)
        texts.append(text)
        sentence.place = at, text
        at += len(text) + 1
    return "\n".join(texts)
