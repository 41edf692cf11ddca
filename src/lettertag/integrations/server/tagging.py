"""`POST /tag`."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from lettertag.errors import LettertagError
from lettertag.limits import MAX_REQUEST_TEXTS
from lettertag.runtime.tagger import Tagger
from lettertag.text.spans import Span


class Tagging(Struct, forbid_unknown_fields=True):
    """Give one of the two. `texts` is answered with a list."""

    text: str | UnsetType = UNSET
    texts: Annotated[list[str], Meta(max_length=MAX_REQUEST_TEXTS)] | UnsetType = UNSET


class TaggedSentence(Struct):
    words: list[str]
    tags: list[str]
    offsets: list[tuple[int, int]]


class Tagged(Struct):
    """Offsets count code points. Only a model of plain tags gives `sentences`.

    `spans` never overlap. Any that lie within them are in `nested_spans`.
    """

    text: str
    spans: list[Span]
    nested_spans: list[Span] | UnsetType = UNSET
    sentences: list[TaggedSentence] | UnsetType = UNSET


def texts_of(request: Tagging) -> str | list[str]:
    if isinstance(request.text, str) and request.texts is UNSET:
        return request.text
    if isinstance(request.texts, list) and request.text is UNSET:
        return request.texts
    raise LettertagError('Give either {"text": "..."} or {"texts": ["...", "..."]}.')


def tag(tagger: Tagger, request: Tagging) -> Any:
    if isinstance(texts := texts_of(request), str):
        return tagger.tag(texts).to_dict()
    return [document.to_dict() for document in tagger.tag_many(texts)]
