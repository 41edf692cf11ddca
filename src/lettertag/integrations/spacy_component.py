"""`nlp.add_pipe("lettertag")`. spaCy imports this module at every start, so it stays light."""

import logging
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.scorer import Scorer, get_ner_prf
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example
from spacy.util import split_requirement

import lettertag
from lettertag.limits import MAX_DOCUMENT_CHARS
from lettertag.text.document import Document
from lettertag.text.sentence import Sentence

log = logging.getLogger(__name__)
SPANS_KEY = "lettertag"


def _score(span: Span) -> float | None:
    scores: dict[str, float] = span.doc.user_data.get(SPANS_KEY, {})
    return scores.get(f"{span.start_char}:{span.end_char}:{span.label_}")


Span.set_extension("lettertag_score", getter=_score, force=True)
Doc.set_extension("lettertag_error", default=None, force=True)


def _refusal(doc: Doc) -> str | None:
    if len(doc) and doc[-1].idx + len(doc[-1].text_with_ws) > MAX_DOCUMENT_CHARS:
        return f"The text is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters. Divide it."
    return None


class Component:
    def __init__(
        self, model: str | Path, *, overwrite: bool, min_score: float, threads: int | None
    ) -> None:
        self._model, self._overwrite = model, overwrite
        self._open = partial(lettertag.load, threads=threads, min_score=min_score)

    @cached_property
    def tagger(self) -> "lettertag.Tagger":
        """Opened on first use: a saved pipeline's config names a folder that may be gone."""
        return self._open(self._model)

    @property
    def labels(self) -> tuple[str, ...]:
        """None until the model is open, since spaCy asks before it calls `from_disk`."""
        return tuple(self.tagger.labels) if "tagger" in vars(self) else ()

    def __call__(self, doc: Doc) -> Doc:
        if refusal := _refusal(doc):
            raise lettertag.LettertagError(refusal)
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        """A Doc that cannot be tagged passes through, with the reason in `_.lettertag_error`."""
        annotate = self._set_entities if self.tagger.config.has_spans else self._set_tags
        remaining = iter(docs)
        while batch := list(islice(remaining, batch_size)):
            tagged = self.tagger.tag_many(self._read(doc) for doc in batch if not _refusal(doc))
            for doc in batch:
                if refusal := _refusal(doc):
                    log.warning("A Doc is left untagged. %s", refusal)
                    doc._.lettertag_error = refusal
                else:
                    annotate(doc, next(tagged))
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

    def _read(self, doc: Doc) -> Document:
        """The Doc's own tokens, in its own sentences if it has any."""
        text, places = doc.text, doc.to_array(["IDX", "LENGTH", "IS_SPACE"]).tolist()
        starts = [start for start, _, is_space in places if not is_space]
        words = [text[start : start + length] for start, length, is_space in places if not is_space]
        if doc.has_annotation("SENT_START"):
            edges = [sentence.start_char for sentence in doc.sents]
        else:
            edges = [sentence.starts[0] for sentence in self.tagger.tokenizer.split(text)]
        cuts = sorted({0, len(words), *(bisect_left(starts, edge) for edge in edges)})
        return Document(text, [Sentence(words[a:b], [], starts[a:b]) for a, b in pairwise(cuts)])

    def _set_entities(self, doc: Doc, tagged: Document) -> None:
        found: list[Any] = [doc.char_span(s.start, s.end, s.label) for s in tagged.spans]
        scores = [span.score for span in tagged.spans]
        doc.spans[SPANS_KEY] = SpanGroup(doc, name=SPANS_KEY, attrs={"scores": scores}, spans=found)
        by_place = {f"{s.start}:{s.end}:{s.label}": s.score for s in tagged.spans}
        doc.user_data[SPANS_KEY] = doc.user_data.get(SPANS_KEY, {}) | by_place
        kept = [] if self._overwrite else list(doc.ents)
        for token in (token for span in doc.ents if self._overwrite for token in span):
            token.ent_id = token.ent_kb_id = 0  # They would pass to our entities.
        taken = {number for span in kept for number in range(span.start, span.end)}
        doc.set_ents(
            kept + [span for span in found if taken.isdisjoint(range(span.start, span.end))]
        )

    def _set_tags(self, doc: Doc, tagged: Document) -> None:
        tags = (tag for sentence in tagged.sentences for tag in sentence.tags)
        for token, tag in zip((token for token in doc if not token.is_space), tags, strict=True):
            if self._overwrite or not token.tag:
                token.tag_ = tag
            if tag in UNIVERSAL_TAGS and (self._overwrite or not token.pos):
                token.pos_ = tag

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self.tagger.model.copy_to(Path(path))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "Component":
        self.tagger = self._open(Path(path))
        return self


def _require_lettertag(nlp: Language) -> None:
    """`spacy package` finds only packages with a top_level.txt, which setuptools alone writes."""
    requirements = nlp.meta.setdefault("requirements", [])
    if all(split_requirement(line)[0] != "lettertag" for line in requirements):
        requirements.append(f"lettertag>={lettertag.__version__}")


@Language.factory(
    "lettertag",
    default_config={"model": "en-ner", "overwrite": False, "min_score": 0.0, "threads": 1},
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
    assigns=["doc.ents", "doc.spans", "token.ent_type", "token.ent_iob", "token.tag", "token.pos"],
)
def make_component(
    nlp: Language, name: str, model: str, overwrite: bool, min_score: float, threads: int | None
) -> Component:
    _require_lettertag(nlp)
    return Component(model, overwrite=overwrite, min_score=min_score, threads=threads)
