"""A teacher's work for one training set, kept in a folder so that each part is done once."""

import json
import time
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
import torch
import xxhash

from lettertag.arrays import Array
from lettertag.errors import LettertagError
from lettertag.staging import staged
from lettertag.text import schemes
from lettertag.text.document import Document, kind_of
from lettertag.text.tag_kinds import find_kind
from lettertag.training.data.split import fingerprint
from lettertag.training.distillation.teacher import Teacher, tags_of
from lettertag.training.finetune.rehearsal import labels_in
from lettertag.training.progress import Progress
from lettertag.training.vectors.sources import version_of


class TeacherLabels(NamedTuple):
    tags: list[str]
    scores: Array
    """Each tag's log-probability at each word. Shape (n_words, n_tags)."""
    seconds: float
    megabytes: float
    """The teacher's size."""


class TeacherCache:
    """Files are named by a checksum of all that went into them, so none is ever stale.

    Args:
        train: What to fine-tune it on, if need be. With none, it must tag already.
    """

    def __init__(
        self,
        name: str,
        train: list[Document],
        folder: Path,
        *,
        epochs: int | None,
        seed: int,
        device: torch.device,
        progress: Progress,
    ) -> None:
        self._name, self._train, self._folder = name, train, folder
        self._epochs, self._device, self._progress = epochs, device, progress
        self._key = _checksum(version_of(name), fingerprint(train), epochs, seed)

    @cached_property
    def _teacher(self) -> Teacher:
        tuned = self._folder / f"teacher-{self._key}"
        if tuned.exists():
            return Teacher(str(tuned), self._device)
        known = tags_of(self._name)
        if not self._train:
            if not known:
                raise LettertagError(
                    f"{self._name} gives no tags. Give labelled data to fine-tune it on, or a "
                    "teacher for token classification, such as dslim/bert-base-NER."
                )
            return Teacher(self._name, self._device)
        if has_spans := kind_of(self._train) == "spans":
            known = [label for *_, label in schemes.decode(known)]
        if set(known) == labels_in(self._train, has_spans) and self._epochs is None:
            self._progress.say(f"{self._name} has these labels already, and is taken as it is.")
            return Teacher(self._name, self._device)
        self._progress.say(f"Fine-tuning {self._name} on {self._device.type}.")
        tags = sorted({tag for doc in self._train for s in doc.sentences for tag in s.tags})
        teacher = Teacher(self._name, self._device, tags)
        teacher.fine_tune(self._train, self._epochs, self._progress)
        with staged(tuned, folder=True) as draft:
            teacher.save(draft)
        return teacher

    def _cached(self, path: Path, make: Callable[[], dict[str, Array]]) -> dict[str, Array]:
        if not path.exists():
            content = safetensors.numpy.save(make())
            with staged(path) as draft:
                draft.write_bytes(content)
        try:
            return safetensors.numpy.load_file(path)
        except (OSError, safetensors.SafetensorError) as error:
            raise LettertagError(f"{path} is damaged ({error}). Delete it.") from error

    def labels(self, documents: list[Document], what: str) -> TeacherLabels:
        """`what` describes the documents, for a message."""

        def make() -> dict[str, Array]:
            teacher = self._teacher
            self._progress.say(f"The teacher labels {what}.")
            started = time.perf_counter()
            return {
                "scores": teacher.label(documents, self._progress),
                "seconds": np.array([time.perf_counter() - started]),
                "megabytes": np.array([teacher.megabytes]),
                "tags": np.frombuffer(json.dumps(teacher.tags).encode(), np.uint8),
            }

        key = _checksum(self._key, [[s.spellings for s in d.sentences] for d in documents])
        saved = self._cached(self._folder / f"labels-{key}.safetensors", make)
        tags, scores = json.loads(saved["tags"].tobytes()), saved["scores"]
        return TeacherLabels(tags, scores, saved["seconds"].item(), saved["megabytes"].item())

    def as_documents(self, documents: list[Document], labels: TeacherLabels) -> list[Document]:
        """The documents' words, with the teacher's best tags."""
        kind = kind_of(self._train) if self._train else find_kind(Counter(labels.tags))
        tags = map(labels.tags.__getitem__, labels.scores.argmax(axis=1).tolist())
        return [
            Document.from_words(
                [s.spellings for s in document.sentences],
                [list(islice(tags, len(s.words))) for s in document.sentences],
                kind,
            )
            for document in documents
        ]


def _checksum(*parts: object) -> str:
    return xxhash.xxh3_64_hexdigest(ascii(parts).encode())
