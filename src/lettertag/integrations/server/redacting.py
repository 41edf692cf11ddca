"""`POST /redact`."""

from functools import lru_cache
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from lettertag.errors import LettertagError
from lettertag.integrations.server.tagging import Tagging, texts_of
from lettertag.redaction.redactor import Choices, Redacted, Redactor
from lettertag.redaction.styles import Key, Style
from lettertag.runtime.tagger import Tagger


class Redacting(Tagging, forbid_unknown_fields=True):
    """Give `text` or `texts`. `key` asks for what each numbered stand-in replaced."""

    style: Style = "label"
    hide: Annotated[tuple[str, ...], Meta(max_length=100)] = ()
    key: bool = False


class Answer(Struct):
    """In a list, a text that cannot be redacted has an `error`, and null for its `text`."""

    text: str | None
    counts: dict[str, int]
    key: Key | UnsetType = UNSET
    error: str | UnsetType = UNSET


@lru_cache(maxsize=32)
def redactor_for(tagger: Tagger, style: Style, hide: tuple[str, ...]) -> Redactor:
    """The served model's rules apply too, and so do its spans if it is the user's own."""
    choices = Choices(style=style, hide=hide, rules=tagger.options.rules)
    is_own = tagger.config.has_spans and not tagger.model.is_built_in
    return Redactor.of(choices, tagger.model if is_own else None)


def redact(tagger: Tagger, request: Redacting) -> Any:
    if request.key and request.style != "number":
        raise LettertagError('A key undoes numbered stand-ins. Add "style": "number".')
    redactor = redactor_for(tagger, request.style, tuple(sorted(set(request.hide))))

    def answer(result: Redacted | LettertagError) -> dict[str, Any]:
        if isinstance(result, LettertagError):
            return {"text": None, "counts": {}, "error": str(result)}
        asked = {"key": result.key} if request.key else {}
        return {"text": result.text, "counts": dict(result.counts), **asked}

    if isinstance(texts := texts_of(request), str):
        return answer(redactor.redact(texts))
    return list(map(answer, redactor.attempt([text] for text in texts)))
