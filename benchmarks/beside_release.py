"""Time this checkout beside an earlier one, each in a process of its own. See docs/figures.md."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

import measuring

measuring.use_one_thread()
sys.path.append(str(Path(__file__).with_name("speed")))

from bench import Bench  # noqa: E402
from entries import read_split  # noqa: E402
from serving import _OURS, _post_all, _server  # noqa: E402
from tagging import new_words, train_many_labels  # noqa: E402

import lettertag  # noqa: E402

Timed = Iterator[Callable[[], object]]
"""Prepares a cold run and yields the function to time."""


class Jobs:
    """Each uses only the documented interface, which both checkouts have."""

    def __init__(self, corpora: Path, models: Path) -> None:
        self._bench, self._models = Bench(corpora, Path(), models), models

    @cached_property
    def _sentences(self) -> list[str]:
        return [one for text in self._bench.news[:700] for one in re.split(r"(?<=[a-z]\.) ", text)]

    @cached_property
    def _conll(self) -> Path:
        folder, corpus = self._models / "conll", self._bench.corpora / "conll2003-en"
        if not folder.exists():
            data = read_split(corpus, "train"), read_split(corpus, "dev")
            lettertag.train(*data, output=folder, settings={"epochs": 2}, threads=1, quiet=True)
        return folder

    def _spans(self, texts: list, model: Path | None = None) -> Timed:
        tagger = lettertag.load(model, threads=1)
        yield lambda: deque((document.spans for document in tagger.tag_many(texts)), 0)

    def raw_paragraphs(self) -> Timed:
        return self._spans(self._bench.news[:2000])

    def a_sentence_a_call(self) -> Timed:
        tagger, sentences = lettertag.load(threads=1), self._sentences
        yield lambda: deque((tagger.tag(sentence).spans for sentence in sentences), 0)

    def split_words(self) -> Timed:
        tagger, test = lettertag.load(self._conll, threads=1), self._test("conll2003-en")
        words = [sentence.words for document in test for sentence in document.sentences]
        yield lambda: tagger.tag_words(words)

    def documents_with_context(self) -> Timed:
        return self._spans(self._test("conll2003-en"), self._conll)

    def tweets(self) -> Timed:
        return self._spans(self._bench.texts("btc"))

    def biomedical_text(self) -> Timed:
        return self._spans(self._bench.texts("jnlpba"))

    def every_word_new(self) -> Timed:
        return self._spans(new_words())

    def three_hundred_labels(self) -> Timed:
        if not (folder := self._models / "many").exists():
            train_many_labels(self._bench, folder)
        return self._spans(self._bench.news[:200], folder)

    def the_spacy_component(self) -> Timed:
        import spacy

        nlp = spacy.blank("en")
        nlp.add_pipe("lettertag")
        nlp("Warm up.")
        yield lambda: deque(nlp.pipe(self._bench.news[:2000]), 0)

    def http_sentences(self) -> Timed:
        return self._http([{"text": text} for text in self._sentences], clients=16)

    def http_batches(self) -> Timed:
        batches = [{"texts": self._bench.news[at : at + 200]} for at in range(0, 2000, 200)]
        return self._http(batches, clients=1)

    def spark(self) -> Timed:
        from pyspark.sql import SparkSession, functions

        from lettertag.integrations.spark import add_spans

        def count_spans(frame: object) -> None:
            add_spans(frame).select(functions.sum(functions.size("spans"))).collect()

        os.environ["PYSPARK_PYTHON"] = sys.executable
        builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", False)
        with builder.getOrCreate() as session:
            count_spans(session.createDataFrame([("Warm up.",)], "text string"))
            frame = session.createDataFrame(
                [(text,) for text in self._bench.news], "text string"
            ).cache()
            frame.count()
            yield lambda: count_spans(frame)

    def _http(self, bodies: list, clients: int) -> Timed:
        with _server(*_OURS) as port:
            _post_all(port, [{"text": "Warm up."}] * 32, clients)
            yield lambda: _post_all(port, bodies, clients)

    def _test(self, corpus: str) -> list:
        return read_split(self._bench.corpora / corpus, "test")


def work(jobs: Jobs) -> None:
    """Time each job that is named on standard input."""
    for name in sys.stdin:
        with contextmanager(getattr(jobs, name.strip()))() as run:
            started = time.perf_counter()
            run()
            print(time.perf_counter() - started, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--earlier", type=Path, help="the other checkout")
    parser.add_argument("--runs", type=Path, default=Path("runs/beside"), help="keeps the models")
    parser.add_argument("--only", default="")
    parser.add_argument("--rounds", type=int, default=measuring.ROUNDS)
    options = parser.parse_args()
    if not options.earlier:
        return work(Jobs(options.corpora, options.runs))
    measuring.print_machine()
    measuring.print_table(["Job", "Earlier, seconds", "Now", "Times as fast"], [], ends=False)
    with ExitStack() as stack:
        workers = []
        for side, checkout in ("earlier", options.earlier), ("now", Path(__file__).parents[1]):
            command = [sys.executable, __file__, options.corpora, "--runs", options.runs / side]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
            workers.append(stack.enter_context(subprocess.Popen(command, env=environment, **pipes)))

        def seconds(worker: subprocess.Popen, name: str) -> float:
            print(name, file=worker.stdin, flush=True)
            return float(worker.stdout.readline())

        for name in vars(Jobs):
            if not name.startswith("_") and re.search(options.only, name):
                rounds = [[seconds(one, name) for one in workers] for _ in range(options.rounds)]
                earlier, now = map(statistics.median, zip(*rounds, strict=True))
                row = name.replace("_", " "), f"{earlier:.3f}", f"{now:.3f}", f"{earlier / now:.2f}"
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
