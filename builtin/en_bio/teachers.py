"""A model for each set of labels, which finds its types in the other corpora."""

from functools import cache
from pathlib import Path

from stored import Offsets

import lettertag
from en_bio.sources import Known, Words, pooled
from lettertag import Document, Tagger
from lettertag.text import schemes

BERT = "google-bert/bert-base-uncased"
LABEL_SETS = (("CHEMICAL", "DISEASE"), ("GENE",), ("SPECIES",), ("ANATOMY",), ("CELL",))
SETTINGS = {"training_words": 2_400_000, "most_epochs": 10, "table_words": 5000, "context": False}
SETTINGS |= {"feature_dropout": 0.25, "input_dropout": 0.15, "output_dropout": 0.3}


def complete_for(labels: tuple[str, ...], sentences: dict[Words, Known]) -> list[Document]:
    return [
        Document.from_words(
            [list(words)],
            [schemes.encode(sorted(c for c in known.chunks if c[2] in labels), len(words))],
            "spans",
        )
        for words, known in sentences.items()
        if known.labels.issuperset(labels)
    ]


@cache
def _teachers(corpora: Path, spacy_models: Path, runs: Path, device: str) -> list[Tagger]:
    parts, teachers = pooled(corpora), []
    for labels in LABEL_SETS:
        if not (output := runs / f"bio-teacher-{labels[0].lower()}").exists():
            lettertag.train(
                *(complete_for(labels, part) for part in parts),
                output=output,
                settings=SETTINGS,
                vectors=[spacy_models / "en_core_web_lg", BERT],
                threads=1,
                device=device,
                resume=True,
            )
        teachers.append(lettertag.load(output))
    return teachers


def label(
    documents: list[Document], corpora: Path, spacy_models: Path, runs: Path, device: str
) -> list[Offsets]:
    teachers = _teachers(corpora, spacy_models, runs, device)
    return [
        sorted((span.start, span.end, span.label) for one in tagged for span in one.spans)
        for tagged in zip(*(teacher.tag_many(documents) for teacher in teachers), strict=True)
    ]
