"""`lettertag.distill`. Importing this module does not yet import PyTorch."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from lettertag.errors import LettertagError, require_extra
from lettertag.formats import read
from lettertag.formats.in_memory import Data
from lettertag.hub import is_hub_id
from lettertag.runtime.rules.definition import Names, Patterns, Rules, Terms
from lettertag.runtime.tagger import Tagger, load
from lettertag.scoring import evaluate
from lettertag.text.document import Document
from lettertag.text.layers import outermost
from lettertag.training.data.files import labelled_documents
from lettertag.training.data.split import count_words
from lettertag.training.plan import make_plan
from lettertag.training.recipe import Recipe
from lettertag.training.vectors.sources import PathLike, VectorSources


class Measured(NamedTuple):
    """How good, how large and how fast one model is."""

    score: float
    """Its score on the test data, from 0 to 1."""
    megabytes: float
    """Its size in megabytes."""
    words_per_second: float
    """How many words it tagged a second, on the test data."""


class Distilled(NamedTuple):
    """What `distill` gives: the new model, and its figures beside its teacher's."""

    tagger: Tagger
    """The tagger of the new model."""
    teacher: Measured
    """The figures of the transformer."""
    student: Measured
    """The figures of the new model."""
    metric: str
    """The name of what the two scores measure, such as `F1`."""


def _raw_documents(texts: Sequence[PathLike | Iterable[Document]]) -> list[Document]:
    corpora = (
        read(t, ignore_labels=True) if isinstance(t, str | os.PathLike) else t for t in texts
    )
    return list(chain.from_iterable(corpora))


def distill(
    data: Data | None = None,
    dev: Data | None = None,
    *,
    teacher: PathLike,
    output: PathLike,
    texts: PathLike | Sequence[PathLike | Iterable[Document]] = (),
    test: Data | None = None,
    teacher_epochs: int | None = None,
    recipe: PathLike | Recipe = "accurate",
    settings: Mapping[str, Any] | None = None,
    vectors: VectorSources = None,
    lang: str | None = None,
    from_model: PathLike | None = None,
    patterns: Patterns | None = None,
    terms: Terms | None = None,
    match_case: bool = False,
    detect: Names | None = None,
    phone_regions: Names | None = None,
    lexicon: Terms | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "auto",
    resume: bool = False,
    overwrite: bool = False,
    quiet: bool = False,
) -> Distilled:
    """Train a model on `data` and on a transformer's soft labels, and compare the two.

    The teacher's work is kept in the folder `<output>.teacher`, and a rerun skips it. It needs the
    `train` extra.

    Args:
        data: Completely labelled data, in any form that `train` takes. It may be left out if the
            teacher tags already. The teacher's labels for `texts` then serve, and without `dev` or
            `test` the student's score is its agreement with the teacher.
        teacher: The id or folder of a Hugging Face encoder. It is fine-tuned first, unless it has
            the data's labels already.
        texts: A file without labels for the teacher to label too, or a list of files or corpora.
        test: The data on which the two models are scored. The default is the dev data.
        teacher_epochs: For how many epochs the teacher is fine-tuned. The default is 2, or more for
            small data.
        recipe: The recipe of the student, by its name or as the path of a TOML file.
        vectors: The student's word vectors, given as for `train`. The teacher's word pieces serve
            if there are none, and no `lang` or `from_model`.
        device: Where both models are trained: `cpu`, `cuda`, or `auto` for a GPU if there is one.

    The other arguments are as for `train`.
    """
    require_extra("distill", "Distilling", "torch", "transformers")
    name = os.fspath(teacher)
    if not Path(name).is_dir() and not is_hub_id(name):
        raise LettertagError(
            f"There is no teacher {name}. Give a folder, or an id such as FacebookAI/roberta-base."
        )
    rules = Rules.of(
        patterns=patterns,
        terms=terms,
        match_case=match_case,
        detect=detect,
        phone_regions=phone_regions,
        lexicon=lexicon,
    )
    raw = _raw_documents([texts] if isinstance(texts, str | os.PathLike) else texts)
    ready = None
    if data is None:
        if not raw or teacher_epochs:
            raise LettertagError("With no labelled data, give --text, and no --teacher-epochs.")
        from lettertag.training.distillation.unlabelled import TaughtText

        taught = TaughtText(name, raw, Path(output), device, threads, quiet=quiet)
        data, dev, raw, ready = (
            taught.train(),
            taught.dev() if dev is None else dev,
            [],
            taught.cache,
        )
    plan = make_plan(
        data,
        dev,
        output=output,
        recipe=recipe,
        settings=settings,
        vectors=vectors if vectors or lang or from_model else name,
        lang=lang,
        from_model=from_model,
        rules=rules,
        seed=seed,
        threads=threads,
        device=device,
        resume=resume,
        overwrite=overwrite,
        quiet=quiet,
    )
    tested = plan.split.dev if test is None else labelled_documents(test, "test")
    for role, documents in ("training", plan.split.train), ("dev or test", tested):
        if not any(document.labelled_sentences for document in documents):
            raise LettertagError(
                f"Every sentence of the {role} data has a word whose label is unknown, and a "
                "teacher needs complete sentences. Use train, which does not."
            )
    from lettertag.training.distillation.teaching import teach
    from lettertag.training.run import train_and_save

    teaching, teachers_test = teach(name, plan, raw, tested, teacher_epochs, ready)
    tagger = train_and_save(plan, teaching)
    gold, predicted = teachers_test.gold, teachers_test.predicted
    cold = load(plan.output, threads=plan.threads)
    started = time.perf_counter()
    tagged = list(map(outermost, cold.tag_many(gold)))  # The teacher gives no others.
    speed = count_words(gold) / (time.perf_counter() - started)
    size = sum(map(len, tagger.model.files.values())) / 1e6
    metric = plan.start.recipe.stopping.metric
    theirs, ours = (evaluate(gold, d, metric=metric, quiet=True) for d in (predicted, tagged))
    return Distilled(
        tagger,
        Measured(theirs.score, teachers_test.megabytes, teachers_test.words_per_second),
        Measured(ours.score, size, speed),
        ours.metric.title(ours.has_spans),
    )
