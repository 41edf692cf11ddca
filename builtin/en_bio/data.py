"""The training documents of `en-bio`: people's spans, and the teachers' for the other labels."""

from functools import partial
from pathlib import Path

import stored
from stored import Offsets

from en_bio import teachers
from en_bio.sources import Known, pooled
from lettertag import Document

_OUTER_FIRST = ["DISEASE", "CELL", "CHEMICAL", "GENE", "SPECIES", "ANATOMY"]
_SHOWN_TWICE = {"DISEASE", "ANATOMY"}
"""People's labels for these are the fewest, for how hard they are."""


def _cross(one: tuple[int, int, str], other: tuple[int, int, str]) -> bool:
    first, second = sorted([one, other])
    return first[0] < second[0] < first[1] < second[1]


def _joined(document: Document, known: Known, taught: Offsets) -> Document:
    """Of two spans that cross, people's wins, and then the longer. A cell is also anatomy."""
    places = document.sentences[0].offsets
    spans = [(places[first][0], places[stop - 1][1], label) for first, stop, label in known.chunks]
    taught = [span for span in taught if span[2] not in known.labels]
    for span in sorted(taught, key=lambda span: span[0] - span[1]):
        if span[2] != "CELL" and not any(_cross(span, other) for other in spans):
            spans.append(span)
    cell_ends = {end for _, end, label in taught if label == "CELL"}
    spans += [(a, b, "CELL") for a, b, label in spans if label == "ANATOMY" and b in cell_ends]
    spans.sort(key=lambda span: (span[0], -span[1], _OUTER_FIRST.index(span[2])))
    return stored.with_spans(document, spans)


def biomedical_data(
    corpora: Path, spacy_models: Path, runs: Path, device: str
) -> tuple[list[Document], list[Document]]:
    """Training and dev documents, each of one sentence."""
    parts = dict(zip(["bio-train", "bio-dev"], pooled(corpora), strict=True))
    texts = {name: [Document.from_words([list(w)]) for w in part] for name, part in parts.items()}
    label = partial(
        teachers.label, corpora=corpora, spacy_models=spacy_models, runs=runs, device=device
    )
    train, dev = (
        [
            (_joined(document, known, taught), known)
            for (document, taught), known in zip(pairs, parts[name].values(), strict=True)
        ]
        for name, pairs in stored.labelled(texts, label).items()
    )
    train += [(document, known) for document, known in train if known.labels & _SHOWN_TWICE]
    return [document for document, _ in train], [document for document, _ in dev]
