"""Having the teacher label text: for the student to learn from, and for its own score."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch

from lettertag.runtime.batching import grouped
from lettertag.text.document import Document, kind_of
from lettertag.text.tokenizer import Tokenizer
from lettertag.training.data.soft_labels import SoftLabels
from lettertag.training.data.split import count_words
from lettertag.training.devices import isolated_torch
from lettertag.training.distillation.augmentation import augmented
from lettertag.training.distillation.teacher_cache import TeacherCache
from lettertag.training.plan import Plan, beside
from lettertag.training.preparation import Teaching, choose_conventions
from lettertag.training.vectors.sources import public_name

_WORDS_A_FILE = 100_000  # An interruption loses no more of the teacher's work.


class TeacherTest(NamedTuple):
    gold: list[Document]
    """Already split, so that the student is scored on the same words."""
    predicted: list[Document]
    megabytes: float
    words_per_second: float


def _as_split(documents: list[Document], tokenizer: Tokenizer) -> list[Document]:
    labelled = (
        d.with_annotation(d.annotation, tokenizer.split).labelled_sentences for d in documents
    )
    kind = kind_of(documents)
    return [
        Document.from_words([s.spellings for s in d], [s.tags for s in d], kind) for d in labelled
    ]


def in_files(documents: list[Document]) -> Iterator[list[Document]]:
    return grouped(documents, lambda document: count_words([document]), _WORDS_A_FILE)


def teach(
    teacher: str,
    plan: Plan,
    raw: list[Document],
    test: list[Document],
    epochs: int | None,
    ready: TeacherCache | None = None,
) -> tuple[Teaching, TeacherTest]:
    """
    Args:
        ready: The teacher, if it is the one that labelled the plan's data.
    """
    tokenizer = Tokenizer(choose_conventions(plan.split, plan.start))
    gold, test = _as_split(plan.split.train, tokenizer), _as_split(test, tokenizer)
    folder, device = beside(plan.output, "teacher"), torch.device(plan.device)
    cache = ready or TeacherCache(
        teacher, gold, folder, epochs=epochs, seed=plan.seed, device=device, progress=plan.progress
    )
    texts = {
        "training": gold,
        "augmented": [] if ready else augmented(gold, kind_of(gold) == "spans", plan.seed),
        "raw": [document.with_annotation(None, tokenizer.split) for document in raw],
    }
    with isolated_torch(plan.threads, plan.seed, device):
        tested = cache.labels(test, "the text that it is scored on")
        scores = [
            cache.labels(part, f"{count_words(part):,} words of {kind} text").scores
            for kind, documents in texts.items()
            for part in in_files(documents)
        ]
    sentences = [s.spellings for d in chain(*texts.values()) for s in d.sentences if s.words]
    labels = SoftLabels(
        sentences,
        tested.tags,
        np.vstack(scores),
        public_name(teacher),
        stand_alone=ready is not None,
    )
    speed = count_words(test) / tested.seconds
    return (
        Teaching(teacher, labels, texts["raw"]),
        TeacherTest(test, cache.as_documents(test, tested), tested.megabytes, speed),
    )
