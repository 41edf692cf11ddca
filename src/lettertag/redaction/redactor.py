"""`lettertag.redact` and `lettertag.Redactor`."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain, count
from typing import cast, get_args

from msgspec import Struct

from lettertag.cores import available_threads
from lettertag.errors import LettertagError
from lettertag.limits import MAX_DOCUMENT_CHARS, TOO_LONG
from lettertag.redaction.finding import Finder, Hit, Text
from lettertag.redaction.pages import Page, looks_like_html
from lettertag.redaction.styles import Key, Style, replaced
from lettertag.redaction.suspects import Suspects
from lettertag.runtime import batching
from lettertag.runtime.catalogue import PII_MODEL
from lettertag.runtime.model import Model
from lettertag.runtime.options import Options
from lettertag.runtime.rules.definition import Names, Patterns, Rules, Terms, listed_names
from lettertag.runtime.rules.patterns import sparing_slow
from lettertag.runtime.tagger import SavedTagger, Tagger, to_tag
from lettertag.text.markups import Markup
from lettertag.text.shown import Reading

THRESHOLD = 0.05
"""Chosen on dev data. docs/redaction.md says how."""
_ON_REQUEST = ("ORG", "LOC", "DATE")
_OTHER_NAMES = {
    "GPE": "LOC",
    "PLACE": "LOC",
    "LOCATION": "LOC",
    "ORGANISATION": "ORG",
    "ORGANIZATION": "ORG",
}
_GROUP_CHARS = 130_000


class Choices(Struct, frozen=True, kw_only=True):
    """`Redactor` documents them. They travel as one value to other processes."""

    style: Style = "label"
    hide: tuple[str, ...] = ()
    threshold: float = THRESHOLD
    markup: Markup = "auto"
    rules: Rules = Rules()

    def __post_init__(self) -> None:
        if self.style not in get_args(Style):
            raise LettertagError('The style must be "label", "number" or "mask".')
        if not 0 < self.threshold <= 1:
            raise LettertagError(
                f"The threshold must be above 0 and at most 1, not {self.threshold}."
            )
        Reading(self.markup)


@dataclass(frozen=True)
class Redacted:
    """What a `Redactor` gives for one document."""

    texts: list[str]
    """The document's redacted texts. It has several only where a row's cells make it up."""
    counts: Counter[str]
    """How many stretches were hidden, for each label."""
    key: Key = field(repr=False)
    """What `restore` needs. With the style `number` it holds all that was hidden."""

    @property
    def text(self) -> str:
        """The redacted text."""
        return self.texts[0]


@lru_cache(maxsize=1)
def built_in_tagger() -> Tagger:
    return SavedTagger(Model(PII_MODEL), Options())


def _models(own: Tagger | None, hide: Sequence[str], rules: Rules) -> list[Suspects]:
    """Of the user's model all labels are hidden, unless some of them are asked for."""
    built_in = built_in_tagger()
    theirs = own.labels if own else []
    known = {*built_in.labels, *theirs, *(label for label, _ in rules.patterns)}
    known.update(terms.label for terms in rules.terms)
    asked = {
        name if name in known else _OTHER_NAMES.get(name.upper(), name.upper()) for name in hide
    }
    if unknown := sorted(asked - known):
        listed = ", ".join(dict.fromkeys([*_ON_REQUEST, *theirs]))
        raise LettertagError(f"There is no label {unknown[0]} to hide. Choose from: {listed}.")
    usual = set(built_in.labels).difference(_ON_REQUEST)
    models = [Suspects(built_in, usual | asked.intersection(_ON_REQUEST), reads_passages=True)]
    if own:
        models.append(Suspects(own, asked.intersection(theirs) or theirs, reads_passages=False))
    return models


class Redactor:
    """Hides people, user names, addresses, identifiers and all that the detectors find.

    This is no guarantee of anonymity. See docs/redaction.md.

    Args:
        style: What is written in place of hidden text. `label` writes `[PERSON]`, `number` writes
            `[PERSON_1]`, and `mask` writes a █ for each character.
        hide: Further labels to hide: any of `ORG`, `LOC` and `DATE`, or labels of `model`.
        model: A model of your own, named as for `load`, whose spans are hidden too: those of all
            its labels, or of the ones that `hide` names. Text in its language is then accepted.
        threshold: A word is hidden if its probability of being in any span to hide is at least
            this. Lower it to miss less, and to hide more harmless words.
        markup: `auto` reads a text that has HTML tags as HTML. `html` reads every text so, and
            `none` no text.
        patterns: For each label, a regular expression or a list of them, whose matches are hidden
            too.
        terms: For each label, a list of words and phrases that are hidden too, or the path of a
            file with one a line.

    The other arguments are as for `load`.
    """

    def __init__(
        self,
        *,
        style: Style = "label",
        hide: Names | None = None,
        model: str | os.PathLike[str] | None = None,
        threshold: float = THRESHOLD,
        markup: Markup = "auto",
        patterns: Patterns | None = None,
        terms: Terms | None = None,
        match_case: bool = False,
        phone_regions: Names | None = None,
        threads: int | None = None,
    ) -> None:
        rules = Rules.of(
            patterns=patterns,
            terms=terms,
            match_case=match_case,
            detect="phone",
            phone_regions=phone_regions,
        )
        hidden = tuple(listed_names(hide))
        choices = Choices(style=style, hide=hidden, threshold=threshold, markup=markup, rules=rules)
        self._set_up(
            choices,
            None if model in (None, PII_MODEL) else Model(model),
            available_threads(threads),
        )

    @classmethod
    def of(cls, choices: Choices, model: Model | None = None, threads: int = 1) -> Redactor:
        redactor = cls.__new__(cls)
        redactor._set_up(choices, model, threads)
        return redactor

    def _set_up(self, choices: Choices, model: Model | None, threads: int) -> None:
        if model and not model.config.has_spans:
            raise LettertagError(f"{model.name} gives each word a tag. Give a model of spans.")
        self.choices, self.model, self._threads = choices, model, threads
        lists = Rules(lexicon=choices.rules.lexicon)
        own = SavedTagger(model, Options(rules=lists)) if model else None
        rules = choices.rules + (model.rules if model else Rules()) + built_in_tagger().model.rules
        self._finder = Finder(_models(own, choices.hide, rules), rules, choices.threshold)

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        return Redactor.of, (self.choices, self.model, self._threads)

    def redact(self, text: str) -> Redacted:
        """Redact one text.

        A text that cannot be redacted, as in another language, raises `LettertagError`.

        Args:
            text: The text, which is one document.
        """
        if not isinstance(text, str):
            raise LettertagError(
                f"Expected a str, not {type(text).__name__}. For many, use Redactor.redact_many."
            )
        (result,) = self._redact_group([[text]])
        if isinstance(result, LettertagError):
            raise result
        return result

    def redact_many(self, texts: Iterable[str]) -> Iterator[Redacted]:
        """Redact many texts lazily and in order. This is much faster than calling `redact` on each.

        Args:
            texts: Any number of texts, each a document of its own. None or NaN is an empty text.
        """
        documents = ([document.text] for document in to_tag(texts, "redact_many"))
        for number, result in enumerate(self.attempt(documents)):
            if isinstance(result, LettertagError):
                raise LettertagError(f"Item {number}, counting from 0: {result}")
            yield result

    def attempt(
        self, documents: Iterable[Sequence[str]], *, are_pages: bool = False
    ) -> Iterator[Redacted | LettertagError]:
        """Redact documents of several texts each. For one that is refused, give the error."""
        groups = batching.grouped(
            documents, lambda texts: sum(map(len, texts)) + 30, _GROUP_CHARS, self._threads
        )
        redact = partial(sparing_slow, partial(self._redact_group, are_pages=are_pages))
        return chain.from_iterable(batching.ordered_map(redact, groups, self._threads))

    def _redact_group(
        self, documents: list[Sequence[str]], *, are_pages: bool = False
    ) -> list[Redacted | LettertagError]:
        texts, pages, markup = [], {}, self.choices.markup
        fitting = [own for own in documents if max(map(len, own), default=0) <= MAX_DOCUMENT_CHARS]
        for number, own in enumerate(fitting):
            for text in own:
                is_page = markup == "html" or (
                    markup == "auto" and (are_pages or looks_like_html(text))
                )
                texts.append(Text(text, number, is_page))
                if is_page:
                    pages[len(texts) - 1] = page = Page(text)
                    texts.append(Text(page.behind, number, is_prose=False))
        found, places = self._finder.find(texts), count()

        def next_hits() -> list[Hit] | None:
            hits = found[place := next(places)]
            if place not in pages:
                return hits
            behind = found[next(places)] or []
            return None if hits is None else pages[place].in_pieces(hits, behind)

        return [
            self._result(own, [next_hits() for _ in own])
            if max(map(len, own), default=0) <= MAX_DOCUMENT_CHARS
            else LettertagError(f"The text {TOO_LONG}")
            for own in documents
        ]

    def _result(
        self, texts: Sequence[str], found: list[list[Hit] | None]
    ) -> Redacted | LettertagError:
        hits = [own for own in found if own is not None]
        if len(hits) < len(found):
            return LettertagError(
                f"The text is not in the model's language ({', '.join(self._finder.languages)}), "
                "so too much would be missed. Give a model for its language."
            )
        hidden, key = replaced(texts, hits, self.choices.style)
        return Redacted(hidden, Counter(hit.label for own in hits for hit in own), key)


_remembered = lru_cache(maxsize=8)(Redactor)


def redact(
    text: str,
    *,
    style: Style = "label",
    hide: Names | None = None,
    model: str | os.PathLike[str] | None = None,
    threshold: float = THRESHOLD,
    markup: Markup = "auto",
    patterns: Patterns | None = None,
    terms: Terms | None = None,
    match_case: bool = False,
    phone_regions: Names | None = None,
    threads: int | None = None,
) -> str:
    """Give a text with its personal data hidden. This is no guarantee of anonymity.

    Make a `Redactor` instead to get counts and keys, or to use rules or a model of your own on many
    texts.

    Args:
        text: The text to redact. One that cannot be, as in another language, raises
            `LettertagError`.

    The other arguments are as for `Redactor`.
    """
    # A model or a file of terms may change between calls, and rules are not hashable.
    is_plain = all(given is None for given in (model, patterns, terms, phone_regions))
    make = cast(type[Redactor], _remembered) if is_plain else Redactor
    redactor = make(
        style=style,
        hide=tuple(listed_names(hide)),
        model=model,
        threshold=threshold,
        markup=markup,
        patterns=patterns,
        terms=terms,
        match_case=match_case,
        phone_regions=phone_regions,
        threads=threads,
    )
    return redactor.redact(text).text
