"""Comparing recipes over several seeds, on one split."""

import logging
import multiprocessing
import os
import re
import shlex
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from lettertag.analysis.trials import Data, Trial
from lettertag.cores import available_threads
from lettertag.errors import LettertagError, require_extra
from lettertag.formats.in_memory import Data as Source
from lettertag.scoring import Scores
from lettertag.scoring.significance import p_value
from lettertag.training.data.files import labelled_documents
from lettertag.training.plan import choose_device
from lettertag.training.recipe import parse_settings, resolve
from lettertag.training.vectors.sources import BEST, best_sources, vector_sources
from lettertag.workers import follow_parent

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Row:
    """One recipe's runs. Scores are fractions, taken at each run's best dev epoch."""

    name: str
    scores: list[float]
    p_value: float | None
    """Against the first recipe."""
    parameters: int
    """Without the word vectors."""
    training_words_per_second: float
    tagging_words_per_second: float
    curves: list[list[float]]
    """Each run's dev score after each epoch."""

    @property
    def mean(self) -> float:
        return statistics.mean(self.scores)

    @property
    def sd(self) -> float | None:
        return statistics.stdev(self.scores) if len(self.scores) > 1 else None


@dataclass(frozen=True)
class Comparison:
    metric: str
    rows: list[Row]


def _split(variant: str) -> list[str]:
    """As a shell would, except that a backslash is itself, as in a path on Windows."""
    words = shlex.shlex(variant, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""
    return list(words)


def plan_trials(
    variants: Sequence[str], seeds: int, settings: Mapping[str, Any], output: Path
) -> list[Trial]:
    """A variant is a recipe, perhaps with changes: `fast encoder=char-cnn`."""
    trials, folders = [], set()
    for variant in variants:
        try:
            recipe, *changes = [variant] if Path(variant).is_file() else _split(variant)
        except (ValueError, OSError) as error:
            raise LettertagError(f"Write a recipe as 'NAME KEY=VALUE', not {variant!r}.") from error
        resolved = resolve(recipe, {**settings, **parse_settings(changes)})
        name = " ".join([Path(recipe).name.removesuffix(".toml"), *changes])
        folder = output / (re.sub(r"[^\w.=-]+", "_", name).strip(".")[:200] or "recipe")
        if folder.name.casefold() in folders:  # As Windows and macOS compare them.
            raise LettertagError(f"Two recipes are called {name!r}. Rename or drop one.")
        folders.add(folder.name.casefold())
        trials += [Trial(name, resolved, seed, folder / f"seed-{seed}") for seed in range(seeds)]
    # Seed by seed, so that an interrupted comparison has something on every recipe.
    return sorted(trials, key=lambda trial: trial.seed)


def run_trials(trials: list[Trial], data: Data, jobs: int | None, device: str) -> Iterator[Trial]:
    """Run those that are not done, one thread each, and yield them as they finish."""
    identity = data.identity()
    for trial in trials:
        if changes := trial.changes(identity):
            names = (trial.folder.with_name(f"{trial.folder.name}.old{n}") for n in count(1))
            old = trial.folder.rename(next(name for name in names if not name.exists()))
            log.warning("Changed: %s. Starting again; the old run is %s.", ", ".join(changes), old)
        trial.begin(identity)
    waiting = [trial for trial in trials if not trial.is_done]
    run = partial(Trial.run, data=data, device=device)
    n_processes = min(available_threads(jobs), len(waiting))
    if n_processes < 2:
        yield from map(run, waiting)
    else:
        yield from _in_processes(run, waiting, n_processes)


def _in_processes(
    run: Callable[[Trial], Trial], trials: list[Trial], n_processes: int
) -> Iterator[Trial]:
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(n_processes, context, follow_parent) as pool:
        try:
            for finished in as_completed([pool.submit(run, trial) for trial in trials]):
                yield finished.result()
        except BrokenExecutor as error:
            raise LettertagError(
                "A training process ended, perhaps for want of memory. Run this again with fewer "
                "--jobs. A script must call compare under `if __name__ == '__main__':`."
            ) from error
        except BaseException:  # The pool would first finish every run.
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def summarise(trials: Sequence[Trial], data: Data) -> Comparison:
    metric = trials[0].recipe.stopping.metric
    rows: list[Row] = []
    baseline: list[Scores] = []
    for name in dict.fromkeys(trial.name for trial in trials):
        own = [trial for trial in trials if trial.name == name]
        scores, results = [t.scores(data.test, metric) for t in own], [t.result() for t in own]
        epochs = [epoch for result in results for epoch in result["history"]]
        rows.append(
            Row(
                name,
                [run.score for run in scores],
                p_value(scores, baseline) if baseline and len(scores) > 1 else None,
                results[0]["parameters"],
                statistics.median(epoch["words_per_second"] for epoch in epochs),
                statistics.median(result["tagging_words_per_second"] for result in results),
                [[epoch["dev"] for epoch in result["history"]] for result in results],
            )
        )
        baseline = baseline or scores
    return Comparison(baseline[0].metric.title(baseline[0].has_spans), rows)


def compare(
    train: Source,
    test: Source,
    *,
    recipes: Sequence[str],
    output: str | os.PathLike[str],
    dev: Source | None = None,
    seeds: int = 5,
    settings: Mapping[str, Any] | None = None,
    vectors: str | os.PathLike[str] | Sequence[str] | None = None,
    jobs: int | None = None,
    device: str = "cpu",
) -> Comparison:
    """Train each recipe with each seed, `jobs` at a time, and score it on `test`.

    Finished runs in `output` are reused, and interrupted ones go on. A run whose recipe or data
    has changed is moved aside and made again. The first recipe is the baseline.
    """
    require_extra("train", "Comparing recipes", "torch")
    if not recipes or seeds < 1:
        raise LettertagError("Give at least one recipe and one seed.")
    trials = plan_trials(recipes, seeds, settings or {}, Path(output))
    if len({trial.recipe.stopping.metric for trial in trials}) > 1:
        raise LettertagError("The recipes use different metrics. Choose one with --set metric=.")
    device = choose_device(device)
    documents, sources = labelled_documents(train, "training"), vector_sources(vectors) or []
    if BEST in sources:  # By their names, so that no recipe starts from a built-in model.
        sources = [source for source in sources if source != BEST] + best_sources(documents)
    data = Data(
        documents,
        None if dev is None else labelled_documents(dev, "dev"),
        labelled_documents(test, "test"),
        sources,
    )
    for trial in run_trials(trials, data, jobs, device):
        n_done = sum(other.is_done for other in trials)
        log.info("Finished %s, seed %d (%d of %d).", trial.name, trial.seed, n_done, len(trials))
    return summarise(trials, data)
