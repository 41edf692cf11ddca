"""`nlp.add_pipe("lettertag")`. spaCy imports this module at every start, so it stays light."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.tokens import Doc, Span, SpanGroup

import lettertag
from lettertag.text.document import Document
from lettertag.text.sentence import Sentence

SPANS_KEY = "lettertag"


def _score(span: Span) -> float | None:
    scores: dict[str, float] = span.doc.user_data.get(SPANS_KEY, {})
    return scores.get(f"{span.start_char}:{span.end_char}:{span.label_}")


Span.set_extension("lettertag_score", getter=_score, force=True)


class Component:
    def __init__(self, model: str | Path, *, overwrite: bool, min_score: float) -> None:
        self._model, self._overwrite, self._min_score = model, overwrite, min_score

    @cached_property
    def tagger(self) -> "lettertag.Tagger":
        """Opened on first use: a saved pipeline's config names a folder that may be gone."""
        return lettertag.load(self._model, threads=1, min_score=self._min_score)

    @property
    def labels(self) -> tuple[str, ...]:
        """None until the model is open, since spaCy asks before it calls `from_disk`."""
        return tuple(self.tagger.labels) if "tagger" in vars(self) else ()

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        annotate = self._set_entities if self.tagger.config.has_spans else self._set_tags
        remaining = iter(docs)
        while batch := list(islice(remaining, batch_size)):
            for doc, tagged in zip(
                batch, self.tagger.tag_many(map(self._read, batch)), strict=True
            ):
                annotate(doc, tagged)
                yield doc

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
        self._model = Path(path)
        self.tagger = lettertag.load(self._model, threads=1, min_score=self._min_score)
        return self


@Language.factory(
    "lettertag",
    default_config={"model": "en-ner", "overwrite": False, "min_score": 0.0},
    assigns=["doc.ents", "doc.spans", "token.ent_type", "token.ent_iob", "token.tag", "token.pos"],
)
def make_component(
    nlp: Language, name: str, model: str, overwrite: bool, min_score: float
) -> Component:
    return Component(model, overwrite=overwrite, min_score=min_score)
