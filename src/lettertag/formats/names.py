"""The names that people give to columns and fields, each list with the likeliest first."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

WORDS = ("word", "token", "words", "tokens", "form", "wordform", "tokenizedtext", "orth")
TEXTS = (
    *("text", "content", "body", "sentence", "document", "tweet", "paragraph", "utterance"),
    *(
        "fulltext",
        "sourcetext",
        "rawtext",
        "sentencetext",
        "textcontent",
        "texts",
        "sentences",
        "sents",
    ),
)
PREDICTED = "predicted"
"""Where we write a model's tags beside a file's own."""
BESIDE_SPANS = ("nested_spans", "set_aside")
"""Where we write the labels that `spans` cannot hold."""
SYNTAX = ("upos", "pos", "postag", "postags", "chunk", "chunktags", "xpos")
"""Tags that are read only where there are no entities."""
TAGS = (
    *(PREDICTED, "nertags", "nertag", "ner", "nerlabels", "nerlabel", "netag", "ne"),
    *("tag", "tags", "label", "labels", "entity", "entitytag", "bio", "biotag", "biotags"),
    *("iob", "iobtag", "iobtags", "iob2", "slots", "entitytags", "biolabels", *SYNTAX),
)
SPANS = (
    *("spans", "entities", "ents", "label", "labels", "annotations", "annotation", "ner"),
    *("entity", "entitylist", "entitymentions", "namedentities", "mentions", "spanlist"),
    *("vertexset", "privacymask", "tags", "slots"),
)
SENTENCE_IDS = (
    *("sentenceid", "sentid", "sentence", "sent", "sentenceidx", "sentenceindex", "sentenceno"),
    *("sentencenum", "sentencenumber", "sentidx", "sentno", "sentnum", "sid", "utteranceid"),
    "sentences",
)
DOCUMENT_IDS = ("documentid", "docid", "document", "doc", "docidx", "documentidx")

# The parts of one span.
STARTS = (
    *("start", "startoffset", "startchar", "charstart", "begin", "beginoffset", "startposition"),
    *("startpos", "startidx", "startindex", "spanstart", "from", "offset", "tokenstart"),
    "starttoken",
)
ENDS = (
    *("end", "endoffset", "endchar", "charend", "stop", "endposition", "endpos", "endidx"),
    *("endindex", "spanend", "to", "tokenend", "endtoken"),
)
LENGTHS = ("length", "len")
PLACES = (
    *("fragments", "charspan", "span", "offsets", "offset", "position", "pos", "indices"),
    *("range", "points", "entityindex"),
)
"""A start and an end together, or several such pairs."""
LABELS = (
    *("label", "labels", "entitytype", "entitylabel", "entitygroup", "tag", "tagname", "type"),
    *("labelname", "category", "class", "ner", "nertag", "enttype", "types", "slot"),
    *("displayname", "obj"),
)
QUOTES = ("text", "spantext", "entitytext", "entityvalue", "mention", "surface", "quote", "phrase")
LABELS_OR_QUOTES = ("entity", "entityname", "name")
LOOSE_QUOTES = (*LABELS_OR_QUOTES, "word", "value", "span", "mentions", "values")
"""These may hold a name's standard form, which the text need not have."""
_THE_REST = "\0"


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


def split_columns(choice: str | int | None) -> list[str]:
    """A comma before a space is more likely part of a name, unless it stands between numbers."""
    if open_range := re.fullmatch(r"([0-9]+)-", str(choice)):
        return [open_range[1], _THE_REST]
    given = "" if choice is None else str(choice)
    return list(dict.fromkeys(re.split(r",(?! )|(?<=[0-9]), (?=[0-9])", given)))


def further_choices(names: Sequence[str], first: int, choices: Sequence[str]) -> Sequence[str]:
    """The chosen columns after the `first`, with those of an open range numbered."""
    is_open = list(choices) == [_THE_REST]
    return list(map(str, range(first + 2, len(names) + 1))) if is_open else choices


def find_keys(fields: Iterable[str], choice: str | int | None, usual: tuple[str, ...]) -> list[str]:
    """A record's field that the user chose, or with no choice those that have a usual name."""
    keys = tuple(fields)
    if choice is None:
        return [keys[place] for place in find(keys, usual)]
    return [] if (place := find_chosen(keys, choice)) is None else [keys[place]]


def find_key(fields: Iterable[str], usual: tuple[str, ...]) -> str | None:
    keys = tuple(fields)
    return keys[places[0]] if (places := find(keys, usual)) else None


def no_such_column(choice: str | int, names: Sequence[str]) -> str:
    listed = ", ".join(f"{n} ({name})" if name else str(n) for n, name in enumerate(names[:30], 1))
    return f"there is no column {choice!r}. Choose from: {listed}."
