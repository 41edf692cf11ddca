"""Distilling with no labelled data: a teacher's best tags for raw text stand in for it."""

from collections.abc import Iterator
from pathlib import Path

import torch

from lettertag.cores import available_threads
from lettertag.errors import LettertagError
from lettertag.text.document import Document
from lettertag.training.data.split import count_words
from lettertag.training.devices import isolated_torch
from lettertag.training.distillation.teacher_cache import TeacherCache
from lettertag.training.distillation.teaching import in_files
from lettertag.training.plan import beside, choose_device
from lettertag.training.progress import Progress

_ONE_HELD_OUT_IN, _MOST_DEV_WORDS, _MOST_SENTENCES = 10, 50_000, 100


class TaughtText:
    """The teacher works only once a part is read, and so after the run's options are checked."""

    def __init__(
        self,
        teacher: str,
        raw: list[Document],
        output: Path,
        device: str,
        threads: int | None,
        *,
        quiet: bool,
    ) -> None:
        self._device, self._threads = (
            torch.device(choose_device(device)),
            available_threads(threads),
        )
        self.cache = TeacherCache(
            teacher,
            [],
            beside(output, "teacher"),
            epochs=None,
            seed=0,
            device=self._device,
            progress=Progress(quiet=quiet),
        )
        sentences = [[s.spellings for s in document.sentences if s.words] for document in raw]
        size = min(sum(map(len, sentences)) // _ONE_HELD_OUT_IN, _MOST_SENTENCES)
        if not size:
            raise LettertagError(f"The text has under {_ONE_HELD_OUT_IN} sentences. Give more.")
        # A file of plain text is one document, of which some must be held out.
        self._runs = [
            Document.from_words(own[at : at + size])
            for own in sentences
            for at in range(0, len(own), size)
        ]
        self._step = max(_ONE_HELD_OUT_IN, count_words(self._runs) // _MOST_DEV_WORDS)

    def train(self) -> Iterator[Document]:
        return self._labelled([run for number, run in enumerate(self._runs) if number % self._step])

    def dev(self) -> Iterator[Document]:
        return self._labelled(self._runs[:: self._step])

    def _labelled(self, documents: list[Document]) -> Iterator[Document]:
        for part in in_files(documents):
            with isolated_torch(self._threads, 0, self._device):
                labels = self.cache.labels(part, f"{count_words(part):,} words of raw text")
            yield from self.cache.as_documents(part, labels)
