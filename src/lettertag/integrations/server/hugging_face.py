"""Token classification in the shape of Hugging Face's inference API."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct, field

from lettertag.runtime.tagger import Tagger
from lettertag.text.document import Document
from lettertag.text.highlighting import labelled_stretches


class Parameters(Struct):
    aggregation_strategy: Literal["none", "simple", "first", "average", "max"] | None = None
    """`none` gives each word. The others all give whole spans, since we never split words."""
    ignore_labels: list[str] | None = None


class Inference(Struct):
    inputs: str | list[str]
    parameters: Parameters | None = field(default_factory=Parameters)


def _entities(document: Document, by_word: bool) -> Iterator[dict[str, Any]]:
    words = (pair for s in document.sentences for pair in zip(s.offsets, s.tags, strict=True))
    # A word has one tag, which is its outermost span's.
    is_outer = by_word and document.kind == "spans"
    for span in document.spans if is_outer else labelled_stretches(document):
        score = 1.0 if span.score is None else span.score  # The client needs a number.
        if not by_word:
            place = {"word": span.text, "start": span.start, "end": span.end}
            yield {"entity_group": span.label, "score": score} | place
            continue
        for (start, end), tag in words:
            if start >= span.start:
                place = {"word": document.text[start:end], "start": start, "end": end}
                yield {"entity": tag, "score": score} | place
            if end >= span.end:
                break


def classify(tagger: Tagger, request: Inference) -> list[Any]:
    parameters = request.parameters or Parameters()
    by_word, ignored = (
        parameters.aggregation_strategy == "none",
        {*(parameters.ignore_labels or ())},
    )
    texts = [request.inputs] if isinstance(request.inputs, str) else request.inputs
    answers = [
        [
            e
            for e in _entities(doc, by_word)
            if e.get("entity", e.get("entity_group")) not in ignored
        ]
        for doc in tagger.tag_many(texts)
    ]
    return answers[0] if isinstance(request.inputs, str) else answers
