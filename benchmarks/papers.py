"""Reproduce both papers' tables. See docs/papers.md.

Runs that are done are reused, so the command can be stopped and started again. A corpus is a
folder with train, test and perhaps dev files; one that is missing is reported as not run.
"""

import argparse
import re
import statistics
from pathlib import Path
from typing import NamedTuple

import measuring

import lettertag
from lettertag.analysis.comparison import plan_trials, run_trials, summarise
from lettertag.analysis.trials import Data, Trial
from lettertag.reports.plots import plot_curves

LG, SPANISH, DUTCH, GERMAN = (
    "en_core_web_lg",
    "es_core_news_md",
    "nl_core_news_md",
    "de_core_news_lg",
)
FCE = "fast metric=f0.5:i"


class Entry(NamedTuple):
    corpus: str
    recipe: str
    vectors: str | None
    xin: float | None = None
    rei: float | None = None
    seeds: int = 1


XIN_WITHOUT_VECTORS = {
    "none": 77.51,
    "char-lstm": 83.98,
    "char-cnn": 83.85,
    "cnn5": 83.60,
    "cnn9": 83.31,
    "resnet9": 83.91,
    "densenet9": 84.16,
    "intnet5": 85.34,
    "intnet9": 83.83,
}
ENCODER_ENTRIES = [
    Entry("conll2003-en", f"fast encoder={encoder}", None, published, seeds=3)
    for encoder, published in XIN_WITHOUT_VECTORS.items()
]
ENTRIES = [
    Entry("conll2003-en", "xin-intnet5", LG, 91.64),
    Entry("conll2003-en", "xin-intnet5", None, 85.34),
    Entry("conll2003-en", "xin-none", None, 77.51),
    Entry("conll2003-en", "rei-word", LG, rei=79.86),
    Entry("conll2003-en", "rei-concat", LG, rei=83.37),
    Entry("conll2003-en", "rei-attention", LG, rei=84.09),
    Entry("conll2002-es", "fast", SPANISH, 86.68),
    Entry("conll2002-nl", "fast", DUTCH, 87.81),
    Entry("conll2000", "fast", LG, 95.29, 92.67),
    Entry("ptb-sample", "fast", LG, 97.58, 97.27),
    Entry("bc2gm", "fast", LG, rei=87.99),
    Entry("genia-pos", "fast", LG, rei=98.60),
    Entry("fce", f"{FCE} encoder=none", LG, rei=41.24),
    Entry("fce", FCE, LG, rei=41.27),
    Entry("fce", f"{FCE} combiner=attention", LG, rei=41.88),
    Entry("jnlpba", "fast encoder=none", LG, rei=70.75),
    Entry("jnlpba", "fast", LG, rei=72.24),
    Entry("jnlpba", "fast combiner=attention", LG, rei=72.70),
    *ENCODER_ENTRIES,
    Entry("conll2003-de", "fast", GERMAN, 79.43),
    Entry("ptb", "fast", LG, 97.58, 97.27),
    Entry("chemdner", "fast", LG, rei=84.53),
]


def load_data(entry: Entry, options: argparse.Namespace) -> Data:
    folder = options.corpora / entry.corpus
    train, dev, test = (
        [document for file in folder.glob(f"{split}.*") for document in lettertag.read(file)]
        for split in ("train", "dev", "test")
    )
    return Data(train, dev or None, test, entry.vectors and options.vectors / entry.vectors)


def trials_of(entry: Entry, runs: Path) -> list[Trial]:
    folder = runs / entry.corpus / (entry.vectors or "no-vectors")
    return plan_trials([entry.recipe], entry.seeds, {}, folder)


def official_bc2gm(folder: Path, trial: Trial) -> str:
    """From the raw sentences, accepting alternative answers, as Rei et al. score it."""
    gold, others = (
        list(lettertag.read(folder / f"{name}.eval.gz")) for name in ("GENE", "ALTGENE")
    )
    predicted = lettertag.load(trial.model).tag_afresh(gold)
    return f"{100 * lettertag.evaluate(gold, predicted, alternatives=others).f1:.2f}"


def row_of(entry: Entry, options: argparse.Namespace) -> list[object]:
    done = [trial for trial in trials_of(entry, options.runs) if trial.is_done]
    ours, dev = "not run", ""
    if done:
        comparison = summarise(done, load_data(entry, options))
        (row,) = comparison.rows
        ours = f"{100 * row.mean:.2f}" + (f" ± {100 * row.sd:.2f}" if row.sd else "")
        dev = f"{100 * statistics.mean(trial.result()['dev']['score'] for trial in done):.2f}"
        if (official := options.corpora / entry.corpus / "official").exists():
            ours = f"{official_bc2gm(official, done[0])} ({ours} strict)"
        ours += "" if comparison.metric == "F1" else f" {comparison.metric}"
        ours += ", context on" * any(trial.result()["context"] for trial in done)
    published = (f"{score:.2f}" if score else "" for score in (entry.xin, entry.rei))
    return [
        entry.corpus,
        f"`{entry.recipe}`",
        entry.vectors or "none",
        len(done),
        dev,
        ours,
        *published,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--vectors", type=Path, required=True, help="holds spaCy's model folders")
    parser.add_argument("--only", default="", help="run what matches 'corpus recipe vectors'")
    parser.add_argument("--jobs", type=int, help="seeds to run at a time")
    parser.add_argument("--runs", type=Path, default=Path("runs/papers"))
    parser.add_argument("--no-table", action="store_true")
    options = parser.parse_args()
    for entry in ENTRIES:
        chosen = re.search(options.only, f"{entry.corpus} {entry.recipe} {entry.vectors or 'none'}")
        if chosen and (options.corpora / entry.corpus).is_dir():
            list(
                run_trials(trials_of(entry, options.runs), load_data(entry, options), options.jobs)
            )
    if options.no_table:
        return
    header = ["Corpus", "Recipe", "Vectors", "n", "Dev", "Test", "Xin", "Rei"]
    measuring.print_table(header, [row_of(entry, options) for entry in ENTRIES])
    if done := [t for e in ENCODER_ENTRIES for t in trials_of(e, options.runs) if t.is_done]:
        comparison = summarise(done, load_data(ENCODER_ENTRIES[0], options))
        plot_curves(comparison, options.runs / "encoders.png", overwrite=True)


if __name__ == "__main__":
    main()
