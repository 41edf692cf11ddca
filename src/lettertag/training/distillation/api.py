"""`lettertag.distill`. Importing this module does not yet import PyTorch."""

import os
import time
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lettertag.cores import available_threads
from lettertag.errors import LettertagError, require_extra
from lettertag.formats import read
from lettertag.formats.in_memory import Data
from lettertag.hub import is_hub_id
from lettertag.runtime.batching import grouped
from lettertag.runtime.tagger import Tagger, load
from lettertag.scoring import evaluate
from lettertag.text.convention_learning import learn_conventions
from lettertag.text.document import Document, kind_of
from lettertag.text.tokenizer import Tokenizer
from lettertag.training.api import train
from lettertag.training.data.soft_labels import SoftLabels
from lettertag.training.data.split import Split, count_words, labelled_documents
from lettertag.training.distillation.augmentation import augmented
from lettertag.training.progress import Progress
from lettertag.training.vectors.sources import PathLike, public_name

_WORDS_A_FILE = 100_000  # An interruption loses no more of the teacher's work.


class Measured(NamedTuple):
    score: float
    megabytes: float
    words_per_second: float


class Distilled(NamedTuple):
    tagger: Tagger
    teacher: Measured
    student: Measured
    metric: str


def _raw_documents(texts: Sequence[PathLike | Iterable[Document]]) -> list[Document]:
    corpora = (
        read(t, ignore_labels=True) if isinstance(t, str | os.PathLike) else t for t in texts
    )
    return list(chain.from_iterable(corpora))


def _as_split(documents: list[Document], tokenizer: Tokenizer) -> list[Document]:
    """Teacher and student are compared on the same words."""
    labelled = (
        d.with_annotation(d.annotation, tokenizer.split).labelled_sentences for d in documents
    )
    kind = kind_of(documents)
    return [Document.from_words([s.words for s in d], [s.tags for s in d], kind) for d in labelled]


def distill(
    data: Data,
    dev: Data | None = None,
    *,
    teacher: PathLike,
    output: PathLike,
    texts: PathLike | Sequence[PathLike | Iterable[Document]] = (),
    test: Data | None = None,
    teacher_epochs: int | None = None,
    recipe: PathLike = "accurate",
    seed: int = 0,
    threads: int | None = None,
    device: str = "auto",
    **options: Any,
) -> Distilled:
    """Train a model on `data` and on a transformer's soft labels, and compare the two.

    The teacher's work is kept in the folder `<output>.teacher`, and a rerun skips it.

    Args:
        teacher: A Hugging Face encoder, by id or folder. Unless it has the data's labels already,
            it is fine-tuned first.
        texts: Files or documents without labels, for the teacher to label too.
        test: What the two are scored on; the dev data by default.
        options: As for `lettertag.train`. With no vectors named, the teacher's word pieces serve.
    """
    require_extra("distill", "Distilling", "torch", "transformers")
    name, n_threads = os.fspath(teacher), available_threads(threads)
    if not Path(name).is_dir() and not is_hub_id(name):
        raise LettertagError(
            f"There is no teacher {name}. Give a folder, or an id such as FacebookAI/roberta-base."
        )
    raw = _raw_documents([texts] if isinstance(texts, str | os.PathLike) else texts)
    tested = [] if test is None else labelled_documents(test, "test")
    if not any(options.get(key) for key in ("vectors", "lang", "from_model")):
        options["vectors"] = name
    from lettertag.training.devices import find_device, isolated_torch
    from lettertag.training.distillation.teacher_cache import Lessons, tags_in

    found = find_device(device)
    predicted: list[Document] = []
    measured: list[float] = []

    def teach(split: Split, progress: Progress) -> SoftLabels:
        tokenizer = Tokenizer(learn_conventions(split.train))
        gold = _as_split(split.train, tokenizer)
        tested[:] = _as_split(tested or split.dev, tokenizer)
        target = Path(output).resolve()
        lessons = Lessons(
            name,
            gold,
            target.with_name(f"{target.name}.teacher"),
            epochs=teacher_epochs,
            seed=seed,
            device=found,
            progress=progress,
        )
        texts = {
            "training": gold,
            "augmented": augmented(gold, kind_of(gold) == "spans", seed),
            "raw": [document.with_annotation(None, tokenizer.split) for document in raw],
        }
        with isolated_torch(n_threads, seed, found):
            own = lessons.labels(tested, "the text that it is scored on")
            scores = [
                lessons.labels(part, f"{count_words(part):,} words of {kind} text")["scores"]
                for kind, documents in texts.items()
                for part in grouped(documents, lambda d: count_words([d]), _WORDS_A_FILE)
            ]
        predicted.extend(lessons.as_documents(tested, own))
        measured.extend([own["megabytes"].item(), count_words(tested) / own["seconds"].item()])
        sentences = [s.words for d in chain(*texts.values()) for s in d.sentences if s.words]
        return SoftLabels(sentences, tags_in(own), np.vstack(scores), public_name(name))

    options |= {"recipe": recipe, "seed": seed, "threads": n_threads, "device": device}
    tagger = train(data, dev, output=output, teach=teach, **options)
    metric, cold = tagger.model.training["recipe"]["metric"], load(Path(output), threads=n_threads)
    started = time.perf_counter()
    tagged = list(cold.tag_many(tested))
    speed = count_words(tested) / (time.perf_counter() - started)
    size = sum(map(len, tagger.model.files.values())) / 1e6
    theirs, ours = (evaluate(tested, d, metric=metric, quiet=True) for d in (predicted, tagged))
    return Distilled(
        tagger,
        Measured(theirs.score, *measured),
        Measured(ours.score, size, speed),
        ours.metric.title(ours.has_spans),
    )
