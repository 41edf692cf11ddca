"""The biomedical corpora, each labelled for its own types, and text with no labels."""

import random
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from raw import first_words, texts_of

import lettertag
from lettertag import Document
from lettertag.text import schemes
from lettertag.text.convention_learning import learn_conventions
from lettertag.text.conventions import Conventions
from lettertag.text.tokenizer import Tokenizer

Words = tuple[str, ...]
_ANATOMY = """Anatomical_system Cancer Cellular_component Developing_anatomical_structure
    Immaterial_anatomical_entity Multi-tissue_structure Organ Organism_subdivision
    Organism_substance Pathological_formation Tissue""".split()
CORPORA = {
    "bc5cdr": {"Chemical": ["CHEMICAL"], "Disease": ["DISEASE"]},
    "bc2gm": {"GENE": ["GENE"]},
    "linnaeus": {"Species": ["SPECIES"]},
    "anatem": {"Anatomy": ["ANATOMY"]},
    "bionlp13cg": {"Cell": ["CELL", "ANATOMY"]} | {kind: ["ANATOMY"] for kind in _ANATOMY},
}
"""Our labels for each corpus's. AnatEM counts cells and tumours as anatomy."""
_UNLABELLED = {"jnlpba": 100_000, "craft": 70_000}
"""So many words of these serve as raw text. Their labels follow other rules."""
_ABSTRACTS, _ABSTRACT_WORDS = "raw-text/en-pmc-abstracts.txt.gz", 130_000
_DEV_SHARE = 0.2
_KEPT_WITHOUT_SPECIES = 0.3


class Known(NamedTuple):
    """What people marked in a sentence. Several corpora may have the same one."""

    labels: set[str]
    chunks: set[schemes.Chunk]


def labels_of(corpus: str) -> set[str]:
    return {label for ours in CORPORA[corpus].values() for label in ours}


@cache
def read_split(corpora: Path, corpus: str, split: str) -> list[tuple[Words, list[schemes.Chunk]]]:
    ours = CORPORA.get(corpus, {})
    return [
        (tuple(s.words), [(a, b, x) for a, b, n in schemes.decode(s.tags) for x in ours.get(n, ())])
        for document in lettertag.read(next((corpora / corpus).glob(f"{split}.*")))
        for s in document.sentences
    ]


def _letters(words: Words) -> str:
    return "".join(words).lower()


def pooled(corpora: Path) -> tuple[dict[Words, Known], dict[Words, Known]]:
    """Training and dev sentences. Most of each dev set is learned from, but no test sentence is."""
    names = [*CORPORA, *_UNLABELLED]
    banned = {_letters(words) for name in names for words, _ in read_split(corpora, name, "test")}
    train, dev = (defaultdict(lambda: Known(set(), set())) for _ in range(2))
    rng = random.Random(0)
    for corpus in CORPORA:
        own_dev = read_split(corpora, corpus, "dev")
        n_held_out = round(_DEV_SHARE * len(own_dev))
        learned = own_dev[n_held_out:] + read_split(corpora, corpus, "train")
        if corpus == "linnaeus":  # Few of its sentences name a species.
            learned = [s for s in learned if s[1] or rng.random() < _KEPT_WITHOUT_SPECIES]
        for part, sentences in (dev, own_dev[:n_held_out]), (train, learned):
            for words, chunks in sentences:
                known = part[words]
                known.chunks.update(chunk for chunk in chunks if chunk[2] not in known.labels)
                known.labels.update(labels_of(corpus))
    for words in _raw_sentences(corpora, list(train)):
        train.setdefault(words, Known(set(), set()))
    banned.update(map(_letters, dev))
    return {words: k for words, k in train.items() if _letters(words) not in banned}, dict(dev)


def conventions(corpora: Path) -> Conventions:
    """Those of the labelled corpora. JNLPBA would hide a drug by keeping `drug-induced` whole."""
    labelled = [words for words, known in pooled(corpora)[0].items() if known.labels]
    return learn_conventions([Document.from_words(labelled)])


def _raw_sentences(corpora: Path, labelled: list[Words]) -> list[Words]:
    split = Tokenizer(learn_conventions([Document.from_words(labelled)])).split
    abstracts = texts_of(corpora / _ABSTRACTS)
    sentences = [tuple(s.words) for a in first_words(abstracts, _ABSTRACT_WORDS) for s in split(a)]
    for corpus, n_words in _UNLABELLED.items():
        own = [" ".join(words) for words, _ in read_split(corpora, corpus, "train")]
        random.Random(0).shuffle(own)
        sentences += (tuple(text.split()) for text in first_words(own, n_words))
    return sentences


def all_texts(corpora: Path) -> Iterator[list[str]]:
    """Each source's, whether they are learned from or not."""
    yield texts_of(corpora / _ABSTRACTS)
    for corpus in [*CORPORA, *_UNLABELLED]:
        yield [" ".join(words) for words, _ in read_split(corpora, corpus, "train")]
