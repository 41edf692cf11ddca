"""Loading vectors, training and exporting."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import peers
from bench import Bench, Side, compare, ready, show
from entries import read_split

import lettertag
from lettertag.training.vectors.files import read_vectors


def vectors(bench: Bench) -> None:
    from spacy.training.initialize import read_vectors as spacy_reads

    rows = np.random.default_rng(0).normal(size=(1000, 100)).round(5).astype(str).tolist()
    lines = [f"w{number} {' '.join(rows[number % 1000])}" for number in range(30_000)]
    path = bench.write("vectors.txt", ["30000 100", *lines])
    compare(
        [Side("Read a file of vectors", ready(read_vectors, path, 10**6, ()), len(lines))],
        Side("spaCy", ready(spacy_reads, path, 0), len(lines)),
    )


def training(bench: Bench) -> None:
    """Dutch, from nothing, on one thread. Our time includes the dev data and the export."""
    documents = read_split(bench.corpora / "conll2002-nl", "dev")
    sentences = [sentence for document in documents for sentence in document.sentences]
    words, tags = [s.words for s in sentences], [s.tags for s in sentences]
    size, output = sum(map(len, words)), bench.scratch / "dutch"
    options = {"settings": {"epochs": 3}, "threads": 1, "overwrite": True, "quiet": True}
    ours: Callable = partial(lettertag.train, documents, output=output, **options)
    theirs = ready(peers.train_spacy, words[::4], tags[::4], None, 1)
    compare(
        [Side("Train", lambda: ours, 0.9 * 3 * size)],
        Side("spaCy", theirs, sum(map(len, words[::4]))),
    )
    started = time.perf_counter()
    history = ours().model.training["history"]
    in_epochs = sum(0.9 * size / epoch["words_per_second"] for epoch in history)
    rest = time.perf_counter() - started - in_epochs
    show("Prepare, score dev, export and save, runs", 1 / rest, "one epoch", 3 / in_epochs)


PARTS = [vectors, training]
