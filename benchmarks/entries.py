"""Rows of a table of scores, each a recipe on a corpus.

Runs that are done are reused, so a command can be stopped and started again. A corpus is a
folder with train, test and perhaps dev files; one that is missing is reported as not run.
"""

import argparse
import re
import statistics
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import lettertag
from lettertag.analysis.comparison import plan_trials, run_trials, summarise
from lettertag.analysis.trials import Data, Trial
from lettertag.training.vectors.sources import BEST

LG, SPANISH, DUTCH = "en_core_web_lg", "es_core_news_md", "nl_core_news_md"
BERT, XLM_R = "google-bert/bert-base-uncased", "FacebookAI/xlm-roberta-base"
GLOVE = "glove.6B.100d"


class Entry(NamedTuple):
    corpus: str
    recipe: str
    vectors: list[str]
    """spaCy models by name, Hugging Face encoders by id, GLOVE or BEST."""
    published: tuple[float | None, ...] = ()
    seeds: int = 1


def make_parser(description: str, runs: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--spacy", type=Path, required=True, help="holds spaCy's model folders")
    parser.add_argument("--glove", type=Path, help=f"the file {GLOVE}.txt")
    parser.add_argument("--seeds", type=int, help="run no more seeds than this")
    parser.add_argument("--only", default="", help="run what matches 'corpus recipe vectors'")
    parser.add_argument("--jobs", type=int, help="cores to use")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--runs", type=Path, default=Path("runs", runs))
    parser.add_argument("--no-table", action="store_true")
    return parser


def read_split(corpus: Path, split: str) -> list[lettertag.Document]:
    return [document for file in corpus.glob(f"{split}.*") for document in lettertag.read(file)]


def load_data(entry: Entry, options: argparse.Namespace) -> Data:
    train, dev, test = (
        read_split(options.corpora / entry.corpus, split) for split in ("train", "dev", "test")
    )
    places = {BEST: BEST, GLOVE: options.glove}
    vectors = [str(v if "/" in v else places.get(v, options.spacy / v)) for v in entry.vectors]
    return Data(train, dev or None, test, vectors)


def vector_names(entry: Entry) -> str:
    return "+".join(name.rpartition("/")[2] for name in entry.vectors) or "none"


def trials_of(entry: Entry, runs: Path) -> list[Trial]:
    return plan_trials([entry.recipe], entry.seeds, {}, runs / entry.corpus / vector_names(entry))


def done_trials(entry: Entry, runs: Path) -> list[Trial]:
    return [trial for trial in trials_of(entry, runs) if trial.is_done]


def is_chosen(entry: Entry, options: argparse.Namespace) -> bool:
    matches = re.search(options.only, f"{entry.corpus} {entry.recipe} {vector_names(entry)}")
    has_vectors = options.glove or GLOVE not in entry.vectors
    return bool(matches and has_vectors) and (options.corpora / entry.corpus).is_dir()


def run_chosen(entries: list[Entry], options: argparse.Namespace) -> None:
    """Neighbours that have the same data run side by side."""
    chosen = (entry for entry in entries if is_chosen(entry, options))
    for _, group in groupby(chosen, lambda entry: (entry.corpus, entry.vectors)):
        alike = list(group)
        trials = [
            trial for entry in alike for trial in trials_of(entry, options.runs)[: options.seeds]
        ]
        list(run_trials(trials, load_data(alike[0], options), options.jobs, options.device))


def _official_bc2gm(folder: Path, trial: Trial) -> str:
    """From the raw sentences, accepting alternative answers, as Rei et al. score it."""
    gold, others = (
        list(lettertag.read(folder / f"{name}.eval.gz")) for name in ("GENE", "ALTGENE")
    )
    predicted = lettertag.load(trial.model).tag_afresh(gold)
    return f"{100 * lettertag.evaluate(gold, predicted, alternatives=others).f1:.2f}"


def row_of(entry: Entry, options: argparse.Namespace) -> list[object]:
    """Corpus, recipe, vectors, n, dev, test and the published figures."""
    done = done_trials(entry, options.runs)
    ours, dev = "not run", ""
    if done:
        comparison = summarise(done, load_data(entry, options))
        (row,) = comparison.rows
        ours = f"{100 * row.mean:.2f}" + (f" ± {100 * row.sd:.2f}" if row.sd else "")
        dev = f"{100 * statistics.mean(trial.result()['dev']['score'] for trial in done):.2f}"
        if (official := options.corpora / entry.corpus / "official").exists():
            ours = f"{_official_bc2gm(official, done[0])} ({ours} strict)"
        ours += "" if comparison.metric == "F1" else f" {comparison.metric}"
        ours += ", context on" * any(trial.result()["context"] for trial in done)
    published = (f"{score:.2f}" if score else "" for score in entry.published)
    return [
        entry.corpus,
        f"`{entry.recipe}`",
        vector_names(entry),
        len(done),
        dev,
        ours,
        *published,
    ]
