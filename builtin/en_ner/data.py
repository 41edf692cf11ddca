"""The training documents of `en-ner`."""

import random
from functools import partial
from pathlib import Path

import noise
import stored
from noise import Tagged

from en_ner import sources, teacher
from en_ner.corrections import Corrector, defined_terms
from en_ner.listings import Listings
from en_ner.merging import merged
from lettertag import Document

_LEGAL = ("en-contracts", "en-sec-filings", "en-court")
_DEV_ONE_IN, _N_LISTINGS = 40, 9000
_COPIED_RAW_SHARE, _COPIED_LABELLED_SHARE, _JOINED_SHARE = 0.12, 0.7, 0.25
Taught = dict[str, list[tuple[Document, stored.Offsets]]]


def taught(texts: dict[str, list[Document]], spacy_models: Path) -> Taught:
    return stored.labelled(texts, partial(teacher.label, folder=spacy_models / "en_core_web_trf"))


def corrected(labelled: Taught, corpora: Path) -> Taught:
    contracts = [document.text for document in sources.documents_of("en-contracts", corpora)]
    everything = ((d.text, spans) for pairs in labelled.values() for d, spans in pairs)
    correct = Corrector(defined_terms(contracts), everything)
    return {
        name: [(d, correct(d.text, spans, is_legal=name.startswith(_LEGAL))) for d, spans in pairs]
        for name, pairs in labelled.items()
    }


def _without_handles(sentence: Tagged) -> Tagged:
    """For a corpus that leaves `@name` unlabelled, where others count it as a name."""
    pairs = [(w, tag) for w, tag in zip(*sentence, strict=True) if w[0] != "@" or tag != "O"]
    return [word for word, _ in pairs], [tag for _, tag in pairs]


def _noisy(sentence: Tagged, rng: random.Random) -> Tagged:
    chance = rng.random()
    if chance < 0.12:
        return noise.cut_at(".'’,&", sentence)
    return noise.misspelt(noise.retyped(sentence, rng) if chance < 0.5 else sentence, rng)


def _document(sentences: list[Tagged]) -> Document:
    return Document.from_words(*zip(*(s for s in sentences if s[0]), strict=True), "spans")


def entity_data(corpora: Path, spacy_models: Path) -> tuple[list[Document], list[Document]]:
    """Training documents, and a few others as dev data."""
    train, dev, prose, rng = [], [], [], random.Random(0)
    labelled = corrected(taught(sources.training_texts(corpora), spacy_models), corpora)
    for name, pairs in labelled.items():
        own_labels = sources.WHOLE[name].own_labels if name in sources.WHOLE else None
        for number, (text, spans) in enumerate(pairs, 1):
            spans = merged(text, spans, own_labels) if own_labels else spans
            sentences = stored.sentences_with(text, spans)
            if name == "wnut17":
                sentences = list(map(_without_handles, sentences))
            if number % _DEV_ONE_IN == 0:
                dev.append(sentences)
                continue
            if own_labels is None:
                prose += sentences
                if rng.random() < _JOINED_SHARE:
                    sentences = list(map(noise.with_hyphens_joined, sentences))
            share = _COPIED_LABELLED_SHARE if own_labels else _COPIED_RAW_SHARE
            train += sentences, [_noisy(s, rng) for s in sentences if s[0] and rng.random() < share]
    listings = Listings(prose)
    train += ([listings.line()] for _ in range(_N_LISTINGS))
    train, dev = ([_document(d) for d in part if any(s[0] for s in d)] for part in (train, dev))
    return train, dev
