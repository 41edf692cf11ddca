"""A model of nested spans beside a flat one that is trained alike. See docs/nested.md.

Runs that are done are reused, so the command can be stopped and started again. Give other
settings another folder of `--runs`.
"""

import argparse
import json
import random
import statistics
import tarfile
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import accumulate, product
from pathlib import Path
from typing import Any, NamedTuple

import measuring

import lettertag
from lettertag import Document
from lettertag.scoring.calibration import calibration_error

KINDS = {"flat": {"layers": 1}, "nested": {}}


class Data(NamedTuple):
    train: list[Document]
    dev: list[Document] | None
    test: list[Document]
    lang: str | None = None


def germeval(corpora: Path) -> Data:
    train, dev, test = (
        list(lettertag.read(corpora / f"germeval2014-full/{split}.iob2.gz", tag_column="2,3"))
        for split in ("train", "dev", "test")
    )
    return Data(train, dev, test, "de")


def litbank(corpora: Path) -> Data:
    """In the order of their names, 80 books are for training, 10 for dev and 10 for testing."""
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(corpora / "litbank/all.tar.gz") as archive:
            archive.extractall(folder, filter="data")
        books = sorted(Path(folder).rglob("*.tsv"))
        train, dev, test = (
            [document for book in part for document in lettertag.read(book, tag_column="2-")]
            for part in (books[:80], books[80:90], books[90:])
        )
    return Data(train, dev, test)


def genia(corpora: Path) -> Data:
    """Its training set is not to be had, so it is trained on the dev set."""
    folder = corpora / "genia-nested-yan"
    train, test = (list(lettertag.read(folder / f"{name}.jsonl.gz")) for name in ("dev", "test"))
    return Data(train, None, test)


CORPORA = {"GENIA": genia, "LitBank": litbank, "GermEval": germeval}


def sample(documents: list[Document], n_words: int) -> list[Document]:
    """The same for every run."""
    shuffled = random.Random(0).sample(documents, len(documents))
    totals = accumulate(sum(len(s.words) for s in d.sentences) for d in shuffled)
    return [d for d, total in zip(shuffled, totals, strict=True) if total <= n_words]


def measure(data: Data, settings: dict[str, Any], seed: int, folder: Path) -> dict[str, Any]:
    started = time.process_time()
    options = {"lang": data.lang, "seed": seed, "threads": 1, "resume": True, "overwrite": True}
    tagger = lettertag.train(data.train, data.dev, output=folder, settings=settings, **options)
    seconds = time.process_time() - started
    scores = lettertag.evaluate(data.test, tagger.tag_many(data.test), quiet=True)
    return {
        "all": scores.f1,
        **{name: counts.f1 for name, counts in scores.per_layer.items()},
        "calibration": calibration_error(scores),
        "layers": tagger.config.n_layers,
        "seconds": seconds,
    }


def speed_ratios(texts: list[str], folders: dict[str, Path]) -> list[float]:
    """The nested model's share of the flat one's speed on raw text: cold, and then warm."""

    def job(folder: Path, is_warm: bool) -> Callable[[], object]:
        tagger = lettertag.load(folder, threads=1)
        list(tagger.tag_many(texts if is_warm else []))
        return lambda: [document.all_spans for document in tagger.tag_many(texts)]

    ratios = []
    for is_warm in (False, True):
        jobs = {kind: partial(job, folder, is_warm) for kind, folder in folders.items()}
        seconds = measuring.interleaved(jobs, clock=time.process_time)
        ratios.append(seconds["flat"] / seconds["nested"])
    return ratios


def row_of(name: str, runs: Path, seeds: int, corpora: Path) -> list[object]:
    results = {
        kind: [json.loads((runs / f"{name}-{kind}-{n}.json").read_text()) for n in range(seeds)]
        for kind in KINDS
    }

    def mean(kind: str, key: str) -> str:
        return f"{100 * statistics.mean(result[key] for result in results[kind]):.2f}"

    texts = [document.text for document in CORPORA[name](corpora).test]
    ratios = speed_ratios(texts, {kind: runs / f"{name}-{kind}-0" for kind in KINDS})
    return [
        name,
        results["nested"][0]["layers"],
        *(mean(kind, key) for key in ("all", "outermost") for kind in KINDS),
        mean("nested", "nested"),
        *(f"{ratio:.0%}" for ratio in ratios),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--words", type=int, default=55_000, help="of each training set")
    parser.add_argument("--epochs", type=int, default=12, help="0 leaves them to the recipe")
    parser.add_argument("--only", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--runs", type=Path, default=Path("runs/nested"))
    options = parser.parse_args()
    options.runs.mkdir(parents=True, exist_ok=True)
    for seed, name, kind in product(range(options.seeds), options.only, reversed(KINDS)):
        folder = options.runs / f"{name}-{kind}-{seed}"
        if not (record := folder.with_suffix(".json")).exists():
            data = CORPORA[name](options.corpora)
            data = data._replace(train=sample(data.train, options.words))
            settings = KINDS[kind] | {"epochs": options.epochs or "auto"}
            record.write_text(json.dumps(measure(data, settings, seed, folder)))
    scores = [f"{spans}, {kind}" for spans in ("All spans", "Outermost") for kind in KINDS]
    measuring.print_machine()
    measuring.print_table(
        ["Corpus", "Layers", *scores, "Nested spans", "Speed, cold", "Speed, warm"],
        [row_of(name, options.runs, options.seeds, options.corpora) for name in options.only],
    )


if __name__ == "__main__":
    main()
