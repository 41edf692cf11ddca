"""`lettertag.distill`. Importing this module does not yet import PyTorch."""

import os
import time
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from lettertag.errors import LettertagError, require_extra
from lettertag.formats import read
from lettertag.formats.in_memory import Data
from lettertag.hub import is_hub_id
from lettertag.runtime.rules.definition import RULE_KEYWORDS, Rules
from lettertag.runtime.tagger import Tagger, load
from lettertag.scoring import evaluate
from lettertag.text.document import Document
from lettertag.text.layers import outermost
from lettertag.training.data.files import labelled_documents
from lettertag.training.data.split import count_words
from lettertag.training.plan import make_plan
from lettertag.training.vectors.sources import PathLike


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


def distill(
    data: Data | None = None,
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
        data: May be left out if the teacher tags already. Its labels for `texts` then serve, and
            without `dev` or `test` the student's score is its agreement with the teacher.
        teacher: A Hugging Face encoder, by id or folder. Unless it has the data's labels already,
            it is fine-tuned first.
        texts: Files or documents without labels, for the teacher to label too.
        test: What the two are scored on; the dev data by default.
        options: As for `lettertag.train`. With no vectors named, the teacher's word pieces serve.
    """
    require_extra("distill", "Distilling", "torch", "transformers")
    name = os.fspath(teacher)
    if not Path(name).is_dir() and not is_hub_id(name):
        raise LettertagError(
            f"There is no teacher {name}. Give a folder, or an id such as FacebookAI/roberta-base."
        )
    if options.get("separate_labels") or options.get("partial"):
        raise LettertagError("A teacher needs complete labels. Use train, which does not.")
    if not any(options.get(key) for key in ("vectors", "lang", "from_model")):
        options["vectors"] = name
    options |= {"recipe": recipe, "seed": seed, "threads": threads, "device": device}
    rules = Rules.of(**{key: options.pop(key) for key in RULE_KEYWORDS if key in options})
    raw = _raw_documents([texts] if isinstance(texts, str | os.PathLike) else texts)
    ready = None
    if data is None:
        if not raw or teacher_epochs:
            raise LettertagError("With no labelled data, give --text, and no --teacher-epochs.")
        from lettertag.training.distillation.unlabelled import TaughtText

        taught = TaughtText(
            name, raw, Path(output), device, threads, quiet=options.get("quiet", False)
        )
        data, dev, raw, ready = (
            taught.train(),
            taught.dev() if dev is None else dev,
            [],
            taught.cache,
        )
    plan = make_plan(data, dev, output=output, rules=rules, **options)
    tested = plan.split.dev if test is None else labelled_documents(test, "test")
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
