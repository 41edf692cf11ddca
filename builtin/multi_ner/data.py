"""The training documents of `multi-ner`: people's labels, and the teacher's for raw text."""

import random
from functools import partial
from pathlib import Path

import noise
import stored
from en_ner import sources as english
from en_ner.listings import Listings
from noise import Tagged

from lettertag import Document
from lettertag.text import schemes
from multi_ner import teacher
from multi_ner.labelled import CORPORA, sentences_of
from multi_ner.sources import raw_sentences

_DEV_SENTENCES, _DEV_ONE_IN, _N_LISTINGS = 400, 100, 6000
_NOISY_SHARE, _CONTRACTED_SHARE = 0.1, 0.6
_KEPT_WITHOUT_NAMES = {"en": 0.1, "de": 0.3}
_FROM_ENGLISH = {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC"}
_ARTICLES = ["o", "a", "os", "as"]
_AFTER_DE_OR_EM = [*_ARTICLES, *"ele ela eles este esta estes esse essa isso aquele aquela".split()]
_CONTRACTIONS = {
    **{(a, b): stem + b for a, stem in [("de", "d"), ("em", "n")] for b in _AFTER_DE_OR_EM},
    **{("por", article): f"pel{article}" for article in _ARTICLES},
    **{("a", a): joined for a, joined in zip(_ARTICLES, ["ao", "à", "aos", "às"], strict=True)},
    **{("em", article): f"n{article}" for article in ["um", "uma"]},
}


def _contracted(sentence: Tagged) -> Tagged:
    """The Portuguese treebank splits `do` into `de o`, which no real text does."""
    words, tags = [], []
    for word, tag in zip(*sentence, strict=True):
        joined = words and tag[0] != "B" and _CONTRACTIONS.get((words[-1].lower(), word))
        if joined:
            words[-1] = joined.capitalize() if words[-1].istitle() else joined
        else:
            words.append(word)
            tags.append(tag)
    return words, tags


def _with_names_cut(sentence: Tagged) -> Tagged:
    """As by a tokenizer that splits at hyphens. Other such words may hold a name unmarked."""
    pairs = zip(*sentence, strict=True)
    hides_name = any(tag == "O" and "-" in word and not word.islower() for word, tag in pairs)
    return sentence if hides_name else noise.cut_at("-", sentence)


def _varied(sentence: Tagged, rng: random.Random) -> Tagged:
    if rng.random() > _NOISY_SHARE:
        return sentence
    return rng.choice([noise.retyped, noise.misspelt])(_with_names_cut(sentence), rng)


def _listings(corpora: Path) -> list[Tagged]:
    """Results and tables look alike in all the languages, so those of `en-ner` serve."""
    documents = english.documents_of("wikipedia", corpora)
    taught = zip(documents, stored.stored_labels("wikipedia", documents), strict=False)
    listings = Listings(s for pair in taught for s in stored.sentences_with(*pair))
    lines = []
    for words, tags in (listings.line() for _ in range(_N_LISTINGS)):
        chunks = [
            (a, b, _FROM_ENGLISH[x]) for a, b, x in schemes.decode(tags) if x in _FROM_ENGLISH
        ]
        if not any(word.islower() for word in words):
            lines.append((words, schemes.encode(chunks, len(words))))
    return lines


def multilingual_data(
    corpora: Path, runs: Path, device: str
) -> tuple[list[Document], list[Document]]:
    """Training and dev documents, each of one sentence."""
    train, dev, rng = [], [], random.Random(0)
    for language, corpus in CORPORA.items():
        kept = _KEPT_WITHOUT_NAMES.get(language, 0.4)
        for sentence in sentences_of(corpora / corpus, "train") * (2 if language == "ru" else 1):
            if set(sentence[1]) != {"O"} or rng.random() < kept:
                contracts = language == "pt" and rng.random() < _CONTRACTED_SHARE
                train.append(_contracted(sentence) if contracts else sentence)
        own = sentences_of(corpora / corpus, "dev")
        dev += rng.sample(own, min(len(own), _DEV_SENTENCES))
    label = partial(teacher.label, corpora=corpora, folder=runs / "multi-teacher", device=device)
    for pairs in stored.labelled(raw_sentences(corpora), label).values():
        for number, pair in enumerate(pairs, 1):
            (train if number % _DEV_ONE_IN else dev).extend(stored.sentences_with(*pair))
    train = [_varied(sentence, rng) for sentence in train] + _listings(corpora)
    train, dev = ([Document.from_words([w], [t], "spans") for w, t in p] for p in (train, dev))
    return train, dev
