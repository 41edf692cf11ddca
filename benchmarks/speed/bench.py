"""The inputs, and timing a job beside its peer."""

import gzip
import random
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import measuring
import peers
from entries import read_split

from lettertag.text.tokenizer import Tokenizer


class Side(NamedTuple):
    name: str
    job: measuring.Job
    size: float
    """How many words, or other units, the job does."""


def ready(function: Callable[..., object], *arguments: object) -> measuring.Job:
    """A job that needs nothing prepared."""
    return lambda: partial(function, *arguments)


def command(*arguments: object) -> measuring.Job:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return ready(
        partial(subprocess.run, check=True, **quiet), [sys.executable, *map(str, arguments)]
    )


def count_words(texts: list[str]) -> int:
    split = Tokenizer().split
    return sum(len(sentence.words) for text in texts for sentence in split(text))


def show(name: str, ours: float, peer: str, theirs: float) -> None:
    rates = (f"{rate:,.0f}" if rate >= 100 else f"{rate:.3g}" for rate in (ours, theirs))
    print(f"| {name} | {next(rates)} | {peer} | {next(rates)} | {ours / theirs:.3g} |", flush=True)


def compare(ours: list[Side], peer: Side, rounds: int = measuring.ROUNDS) -> None:
    seconds = measuring.interleaved({side.name: side.job for side in [*ours, peer]}, rounds)
    for side in ours:
        show(side.name, side.size / seconds[side.name], peer.name, peer.size / seconds[peer.name])


@dataclass
class Bench:
    corpora: Path
    sm: Path
    scratch: Path

    @cached_property
    def spacy(self) -> Any:
        return peers.open_spacy(self.sm)

    @cached_property
    def wikipedia(self) -> list[str]:
        """From the end of the order whose beginning the built-in model was trained on."""
        with gzip.open(self.corpora / "raw-en/wikipedia.txt.gz", "rt", encoding="utf-8") as file:
            paragraphs = [line.strip() for line in file]
        random.Random(0).shuffle(paragraphs)
        return paragraphs[::-1]

    @cached_property
    def news(self) -> list[str]:
        """No built-in model was trained on it, or had its stored words chosen from it."""
        path = self.corpora / "raw-text/bench-en-bbc.txt.gz"
        with gzip.open(path, "rt", encoding="utf-8") as file:
            return list(filter(None, map(str.strip, file)))

    def sentences(self, n: int) -> list[str]:
        split = Tokenizer().split
        found = (
            text[s.starts[0] : s.offsets[-1][1]] for text in self.wikipedia for s in split(text)
        )
        return [next(found) for _ in range(n)]

    def texts(self, corpus: str) -> list[str]:
        return [document.text for document in read_split(self.corpora / corpus, "test")]

    def write(self, name: str, lines: list[str]) -> Path:
        (path := self.scratch / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return path
