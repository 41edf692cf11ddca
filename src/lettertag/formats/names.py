"""The names that people give to columns and fields, each list with the likeliest first."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

WORDS = ("word", "token", "words", "tokens", "form", "wordform")
TEXTS = ("text", "content", "body", "sentence", "document", "tweet", "paragraph", "utterance")
PREDICTED = "predicted"
"""Where we write a model's tags beside a file's own."""
TAGS = (
    *(PREDICTED, "nertags", "nertag", "ner", "nerlabels", "nerlabel", "netag", "ne"),
    *("tag", "tags", "label", "labels", "entity", "entitytag", "bio", "biotag", "biotags"),
    *("iob", "iobtag", "iobtags", "iob2", "slots", "upos", "pos", "postag", "postags"),
    *("chunk", "chunktags", "xpos"),
)
SPANS = ("spans", "entities", "ents", "label", "labels", "annotations")
SENTENCE_IDS = (
    *("sentenceid", "sentid", "sentence", "sent", "sentenceidx", "sentenceindex", "sentenceno"),
    *("sentencenum", "sentencenumber", "sentidx", "sentno", "sentnum", "sid", "utteranceid"),
)
DOCUMENT_IDS = ("documentid", "docid", "document", "doc", "docidx", "documentidx")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


@lru_cache(maxsize=256)
def find(names: tuple[str, ...], wanted: tuple[str, ...]) -> tuple[int, ...]:
    """The places of the `wanted` names, best first. Case, spaces and punctuation do not count."""
    plain = list(map(_plain, names))
    return tuple(plain.index(name) for name in wanted if name in plain)


def find_chosen(names: Sequence[str], choice: str | int) -> int | None:
    """The place of a column that the user gave by name, or by its number from 1."""
    choice = str(choice)
    if choice in names:
        return names.index(choice)
    if re.fullmatch(r"[0-9]{1,9}", choice):
        return int(choice) - 1 if 0 < int(choice) <= len(names) else None
    return next(iter(find(tuple(names), (_plain(choice),))), None)


def find_keys(fields: Iterable[str], choice: str | int | None, usual: tuple[str, ...]) -> list[str]:
    """A record's field that the user chose, or with no choice those that have a usual name."""
    keys = tuple(fields)
    places = find(keys, usual) if choice is None else [find_chosen(keys, choice)]
    return [keys[place] for place in places if place is not None]


def no_such_column(choice: str | int, names: Sequence[str]) -> str:
    listed = ", ".join(f"{n} ({name})" if name else str(n) for n, name in enumerate(names[:30], 1))
    return f"there is no column {choice!r}. Choose from: {listed}."
