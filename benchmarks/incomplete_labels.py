"""Learning from missed spans, from files with separate labels, and one new type.

See docs/incomplete-labels.md. Results are stored as they arrive, and a rerun skips them.
"""

import argparse
import json
import random
import re
import statistics
import sys
import tempfile
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import measuring
from entries import read_split

import lettertag
from lettertag import Document, Tagger
from lettertag.text import schemes
from lettertag.training.recipe import parse_settings

sys.path.append(str(Path(__file__).parents[1] / "builtin"))
from en_ner.sources import documents_of
from measure import common_f1
from stored import stored_labels

MISSED = ("conll2003-en", "wnut17", "bc5cdr")
BIOMEDICAL = ("bc5cdr", "bc2gm", "anatem", "linnaeus")
NEW_TYPES = ("bc2gm", "bc5cdr", "linnaeus")
OLD_TYPES = {
    "dev": ("uner-en-ewt", "en-news-senate"),
    "test": ("uner-en-pud", "en-news-wikinews-detok"),
}
"""Text that people labelled, and text that `en_core_web_trf` did."""
Figures = dict[str, float]


def forgetting_half(documents: list[Document], seed: int) -> list[Document]:
    rng, forgetful = random.Random(seed), []
    for (sentence,) in (document.sentences for document in documents):
        kept = [chunk for chunk in schemes.decode(sentence.tags) if rng.random() < 0.5]
        tags = schemes.encode(kept, len(sentence.words))
        forgetful.append(Document.from_words([sentence.words], [tags], "spans"))
    return forgetful


class Experiments:
    def __init__(self, options: argparse.Namespace) -> None:
        self._corpora, self._settings = options.corpora, parse_settings(options.set)
        self._split, self.sentences = options.split, cache(self._sentences)
        self._n_words, self._epochs = options.biomedical_words, options.biomedical_epochs

    def _sentences(self, corpus: str, split: str) -> list[Document]:
        documents = read_split(self._corpora / corpus, split)
        return [Document.from_words([s.words], [s.tags]) for d in documents for s in d.sentences]

    def sample(self, corpus: str, size: int, seed: int) -> list[Document]:
        return random.Random(seed).sample(self.sentences(corpus, "train"), size)

    def sample_of_words(self, corpus: str, seed: int) -> list[Document]:
        shuffled = self.sample(corpus, len(self.sentences(corpus, "train")), seed)
        sizes = accumulate(len(document.sentences[0].words) for document in shuffled)
        return shuffled[: bisect_left(list(sizes), self._n_words) + 1]

    def train(self, data: Any, seed: int, epochs: int | None = None, **options: Any) -> Tagger:
        settings = self._settings | ({"epochs": epochs} if epochs else {})
        with tempfile.TemporaryDirectory() as folder:
            options |= {"settings": settings, "seed": seed, "threads": 1, "quiet": True}
            return lettertag.train(data, output=Path(folder, "model"), **options)

    def f1(self, tagger: Tagger, corpus: str) -> float:
        """On the corpus's own labels."""
        gold = self.sentences(corpus, self._split)
        scores = lettertag.evaluate(gold, tagger.tag_many(gold), quiet=True)
        own = [counts for counts in scores.per_label.values() if counts.gold]
        return 200 * sum(c.correct for c in own) / sum(c.gold + c.predicted for c in own)

    def missed(self, corpus: str, seed: int, *, forgets: bool, **options: bool) -> Figures:
        data = self.sample(corpus, 1500, seed)
        tagger = self.train(forgetting_half(data, seed) if forgets else data, seed, **options)
        return {corpus: self.f1(tagger, corpus)}

    def biomedical(self, corpora: tuple[str, ...], seed: int, **options: bool) -> Figures:
        files = [self.sample_of_words(name, seed) for name in corpora]
        tagger = self.train(files, seed, self._epochs, **options)
        return {corpus: self.f1(tagger, corpus) for corpus in corpora}

    def old_types(self, tagger: Tagger) -> tuple[float, float]:
        by_people, by_model = OLD_TYPES[self._split]
        texts = documents_of(by_model, self._corpora)
        taught = list(zip((d.text for d in texts), stored_labels(by_model, texts), strict=False))
        agreement = lettertag.evaluate(taught, tagger.tag_many(t for t, _ in taught), quiet=True)
        gold = [
            (s.words, s.tags) for d in self.sentences(by_people, self._split) for s in d.sentences
        ]
        return common_f1(tagger.tag_words, gold), 100 * agreement.f1

    def new_type(self, corpus: str, seed: int) -> Figures:
        wider = self.train(self.sample(corpus, 200, seed), seed, from_model="en-ner")
        before, after = map(self.old_types, (lettertag.load(), wider))
        return {
            "change on people's labels": after[0] - before[0],
            "change in agreement": after[1] - before[1],
            "new types": self.f1(wider, corpus),
        }

    def runs(self, seed: int) -> Iterator[tuple[str, str, str, Callable[[], Figures]]]:
        """Each has its table, its row, and a name within the row."""
        for corpus in MISSED:
            missed = partial(self.missed, corpus, seed)
            yield "missed", "all spans", corpus, partial(missed, forgets=False)
            yield "missed", "half, partial", corpus, partial(missed, forgets=True, partial=True)
        biomedical = partial(self.biomedical, seed=seed)
        for corpus in BIOMEDICAL:
            yield "separate", "a model for each", corpus, partial(biomedical, (corpus,))
        together = partial(biomedical, BIOMEDICAL)
        yield "separate", "separate labels", "all", partial(together, separate_labels=True)
        for corpus in NEW_TYPES:
            yield "new type", corpus, "added", partial(self.new_type, corpus, seed)
        for corpus in MISSED:
            missed = partial(self.missed, corpus, seed)
            yield (
                "missed",
                "all spans, partial",
                corpus,
                partial(missed, forgets=False, partial=True),
            )
            yield "missed", "half, no option", corpus, partial(missed, forgets=True)
        yield "separate", "no option", "all", together


def print_table(rows: dict[str, dict[str, list[float]]]) -> None:
    """Each cell has the mean, and the number of seeds."""
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))

    def cell(scores: list[float]) -> str:
        return f"{statistics.mean(scores):.1f} ({len(scores)})" if scores else ""

    lines = ([name, *(cell(row[column]) for column in columns)] for name, row in rows.items())
    measuring.print_table(["", *columns], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--only", default="", help="run what matches 'table row corpus seed'")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--split", choices=list(OLD_TYPES), default="test")
    parser.add_argument("--set", action="append", default=[], help="as for lettertag train")
    parser.add_argument("--biomedical-words", type=int, default=30_000, help="of each corpus")
    parser.add_argument("--biomedical-epochs", type=int, default=8)
    parser.add_argument("--runs", type=Path, default=Path("runs/incomplete-labels"))
    options = parser.parse_args()
    size = f"{options.biomedical_words}x{options.biomedical_epochs}"
    folder = options.runs / " ".join([options.split, size, *options.set])
    folder.mkdir(parents=True, exist_ok=True)
    experiments = Experiments(options)
    tables: Any = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for seed in range(options.seeds):
        for table, row, name, run in experiments.runs(seed):
            record = folder / f"{table} {row} {name} {seed}"
            if not record.exists() and re.search(options.only, record.name):
                started = time.process_time()
                record.write_text(json.dumps([run(), time.process_time() - started]))
            figures = json.loads(record.read_text())[0] if record.exists() else {}
            for column, figure in figures.items():
                tables[table][row][column].append(figure)
    for rows in tables.values():
        print_table(rows)


if __name__ == "__main__":
    main()
