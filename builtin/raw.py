"""Reading raw text, and sampling it."""

import csv
import gzip
import random
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path


def texts_of(file: Path, divider: str = "\n") -> list[str]:
    """A file's documents, shuffled. `divider` is what stands between them, unless it is a table."""
    with gzip.open(file, "rt", encoding="utf-8") as opened:
        if ".csv" in file.suffixes:
            texts = [f"{row['title']}\n{row['text']}" for row in csv.DictReader(opened)]
        else:
            texts = opened.read().removesuffix("\n").split(divider)
    random.Random(0).shuffle(texts)
    return [text.strip() for text in texts]


def first_words(texts: Iterable[str], n_words: int) -> list[str]:
    """The first texts, up to so many words."""
    texts = list(texts)
    totals = accumulate(len(text.split()) for text in texts)
    return [text for text, total in zip(texts, totals, strict=True) if total <= n_words]
