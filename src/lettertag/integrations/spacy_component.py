"""`nlp.add_pipe("lettertag")`. spaCy imports this module at every start, so it stays light."""

import logging
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import compress, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from spacy.attrs import IDX, IS_SPACE, ORTH, SENT_START, SPACY
from spacy.language import Language
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.scorer import Scorer, get_ner_prf
from spacy.tokens import Doc, Span, SpanGroup, Token
from spacy.training import Example
from spacy.util import split_requirement

import lettertag
from lettertag.limits import MAX_DOCUMENT_CHARS
from lettertag.text.accents import composed
from lettertag.text.document import Document
from lettertag.text.sentence import Sentence

log = logging.getLogger(__name__)
SPANS_KEY = "lettertag"
_RULES_KEY = "lettertag_rules"


def _place(span: Span) -> str:
    return f"{span.start_char}:{span.end_char}:{span.label_}"


def _noted(key: str, span: Span) -> Any:
    return span.doc.user_data.get(key, {}).get(_place(span))


Span.set_extension("lettertag_score", getter=partial(_noted, SPANS_KEY), force=True)
Span.set_extension("lettertag_rule", getter=partial(_noted, _RULES_KEY), force=True)
Doc.set_extension("lettertag_error", default=None, force=True)


def _refusal(doc: Doc) -> str | None:
    if len(doc) and (last := doc[-1]).idx + len(last.text_with_ws) > MAX_DOCUMENT_CHARS:
        return f"The text is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters. Divide it."
    return None


class _Strings(dict[int, str]):
    """spaCy's own store decodes a string anew each time."""

    store: Any

    def __missing__(self, key: int) -> str:
        self[key] = string = str(self.store[key])
        return string


class _Tokens(NamedTuple):
    """A Doc, read without making a Token of each word, which would take longer than tagging."""

    text: str
    words: list[str]
    starts: list[int]
    sentence_starts: list[int] | None

    @classmethod
    def of(cls, doc: Doc, strings: _Strings) -> _Tokens:
        columns = doc.to_array([ORTH, IDX, SPACY, IS_SPACE, SENT_START]).T
        keys, starts, are_spaced, are_spaces, openings = columns.tolist()
        strings.store = doc.vocab.strings
        words = list(map(strings.__getitem__, keys))
        pieces = [" " if is_spaced else "" for is_spaced in are_spaced] * 2
        pieces[1::2], pieces[::2] = pieces[: len(words)], words
        edges = None
        if len(words) < 2 or any(openings[1:]):
            edges = [start for start, opens in zip(starts, openings, strict=True) if opens == 1]
        if any(are_spaces):
            are_words = [not is_space for is_space in are_spaces]
            words, starts = list(compress(words, are_words)), list(compress(starts, are_words))
        return cls("".join(pieces), words, starts, edges)


def _by_overlap(doc: Doc, tagged: Document) -> Iterable[tuple[Token, str]]:
    """The tag of the first word that each token overlaps. Mark-up gets none."""
    found: dict[int, tuple[Token, str]] = {}
    for sentence in tagged.sentences:
        for (start, end), tag in zip(sentence.offsets, sentence.tags, strict=True):
            for token in doc.char_span(start, end, alignment_mode="expand") or ():
                if not token.is_space:
                    found.setdefault(token.i, (token, tag))
    return found.values()


class Component:
    def __init__(self, model: str | Path, *, overwrite: bool, **options: Any) -> None:
        """`options` are those of `lettertag.load`."""
        self._model, self._overwrite, self._options = model, overwrite, options

    @cached_property
    def tagger(self) -> lettertag.Tagger:
        """Opened on first use: a saved pipeline's config names a folder that may be gone."""
        return lettertag.load(self._model, **self._options)

    @property
    def labels(self) -> tuple[str, ...]:
        """None until the model is open, since spaCy asks before it calls `from_disk`."""
        return tuple(self.tagger.labels) if "tagger" in vars(self) else ()

    def __call__(self, doc: Doc) -> Doc:
        if refusal := _refusal(doc):
            raise lettertag.LettertagError(refusal)
        self._annotate(doc, self.tagger.tag(self._read([doc])[0]))
        return doc

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        """A Doc that cannot be tagged passes through, with the reason in `_.lettertag_error`."""
        from lettertag.runtime.rules.patterns import sparing_slow

        remaining = iter(docs)
        while batch := list(islice(remaining, batch_size)):
            refusals = list(map(_refusal, batch))
            documents = self._read(
                [doc for doc, why in zip(batch, refusals, strict=True) if not why]
            )
            tagged = iter(sparing_slow(self.tagger.tag_many, documents))
            for doc, refusal in zip(batch, refusals, strict=True):
                if isinstance(result := refusal or next(tagged), Document):
                    self._annotate(doc, result)
                else:
                    log.warning("A Doc is left untagged. %s", result)
                    doc._.lettertag_error = str(result)
                yield doc

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        """What spaCy's own components give to `nlp.evaluate`."""
        if self.tagger.config.has_spans:
            return get_ner_prf(examples)
        examples = list(examples)
        scores = Scorer.score_token_attr(examples, "tag", **options)
        if any(label in UNIVERSAL_TAGS for label in self.labels):
            scores |= Scorer.score_token_attr(examples, "pos", **options)
        return scores

    def _read(self, docs: list[Doc]) -> list[Document]:
        """Each Doc's own tokens, in its own sentences if it has any. Where mark-up or a divided
        word would spoil the tokens, its raw text."""
        strings = _Strings()
        tokens = [_Tokens.of(doc, strings) for doc in docs]
        layout, documents = self.tagger.tokenizer.locate([own.text for own in tokens]), []
        for number, (text, words, starts, edges) in enumerate(tokens):
            shown = layout.shown.get(number)
            if shown and shown.text.split() != composed(text.split()):
                documents.append(Document(text))
                continue
            edges = layout.sentence_starts(number) if edges is None else edges
            cuts = sorted({0, len(words), *(bisect_left(starts, edge) for edge in edges)})
            sentences = [Sentence(words[a:b], [], starts[a:b]) for a, b in pairwise(cuts)]
            documents.append(Document(text, sentences))
        return documents

    def _annotate(self, doc: Doc, tagged: Document) -> None:
        (self._set_entities if self.tagger.config.has_spans else self._set_tags)(doc, tagged)

    def _set_entities(self, doc: Doc, tagged: Document) -> None:
        """`doc.ents` gets the outermost spans, and the span group the nested ones too."""
        found: list[Any] = []
        group: dict[str, Any] = {}
        spans, end = [], 0
        for span in tagged.all_spans:  # Those of raw text grow to fill tokens, and so may meet.
            grown: Any = doc.char_span(span.start, span.end, span.label, alignment_mode="expand")
            if not found or found[-1].end <= grown.start:
                found.append(grown)
                end = span.end
            elif span.end > end or _place(grown) in group:
                continue
            group[_place(grown)] = grown
            spans.append(span)
        scores, places = [span.score for span in spans], list(group)
        doc.spans[SPANS_KEY] = SpanGroup(
            doc, name=SPANS_KEY, attrs={"scores": scores}, spans=list(group.values())
        )
        noted: dict[str, list[Any]] = {SPANS_KEY: scores}
        if self.tagger.options.rules.find_spans:
            noted[_RULES_KEY] = [span.rule for span in spans]
        for key, values in noted.items():
            doc.user_data[key] = doc.user_data.get(key, {}) | dict(zip(places, values, strict=True))
        kept = [] if self._overwrite else list(doc.ents)
        for token in (token for span in doc.ents if self._overwrite for token in span):
            token.ent_id = token.ent_kb_id = 0  # They would pass to our entities.
        if taken := {number for span in kept for number in range(span.start, span.end)}:
            found = [span for span in found if taken.isdisjoint(range(span.start, span.end))]
        doc.set_ents(kept + found)

    def _set_tags(self, doc: Doc, tagged: Document) -> None:
        tags = (tag for sentence in tagged.sentences for tag in sentence.tags)
        tokens = (token for token in doc if not token.is_space)
        pairs = zip(tokens, tags, strict=True) if tagged.presplit else _by_overlap(doc, tagged)
        for token, tag in pairs:
            if self._overwrite or not token.tag:
                token.tag_ = tag
            if tag in UNIVERSAL_TAGS and (self._overwrite or not token.pos):
                token.pos_ = tag

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self.tagger.model.copy_to(Path(path), self.tagger.options.rules)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Component:
        from lettertag.runtime.rules.definition import RULE_KEYWORDS

        # The rules are in the folder, and a file of terms may be gone.
        others = {key: value for key, value in self._options.items() if key not in RULE_KEYWORDS}
        self.tagger = lettertag.load(Path(path), **others)
        return self


def _require_lettertag(nlp: Language) -> None:
    """`spacy package` finds only packages with a top_level.txt, which setuptools alone writes."""
    requirements = nlp.meta.setdefault("requirements", [])
    if all(split_requirement(line)[0] != "lettertag" for line in requirements):
        requirements.append(f"lettertag>={lettertag.__version__}")


@Language.factory(
    "lettertag",
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
    assigns=["doc.ents", "doc.spans", "token.ent_type", "token.ent_iob", "token.tag", "token.pos"],
)
def make_component(
    nlp: Language,
    name: str,
    model: str = "en-ner",
    overwrite: bool = False,
    min_score: float = 0.0,
    threads: int | None = 1,
    markup: str = "auto",
    wrapped: bool | None = None,
    patterns: dict[str, str | list[str]] | None = None,
    terms: dict[str, str | list[str]] | None = None,
    match_case: bool = False,
    detect: str | list[str] | None = None,
    phone_regions: str | list[str] | None = None,
    lexicon: dict[str, str | list[str]] | None = None,
) -> Component:
    """Make the component that spaCy adds for `nlp.add_pipe("lettertag", config={...})`.

    spaCy calls this itself. The arguments from `model` on are the keys of `config`. See
    docs/integrations.md.

    Args:
        nlp: The pipeline, which spaCy passes.
        name: The component's name in the pipeline, which spaCy passes.
        model: The model, named as for `load`.
        overwrite: True lets the model's entities replace those that are set already.
        threads: How many threads to use. One suits spaCy's `n_process`, and None takes every core.

    The other arguments are as for `load`.
    """
    settings = {key: value for key, value in locals().items() if key not in ("nlp", "name")}
    _require_lettertag(nlp)
    return Component(**settings)
