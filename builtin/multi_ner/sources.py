"""The raw sentences that the teacher labels."""

import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from raw import texts_of

from lettertag import Document
from lettertag.text.tokenizer import Tokenizer
from multi_ner.conventions import CONVENTIONS
from multi_ner.labelled import CORPORA, sentences_of

# The teacher labels the most words for the languages that have few labelled names, or none.
_WORDS = {
    "es-wiki": 120_000,
    "it-news-wikinews-detok": 95_000,
    "it-wiki-mt": 20_000,
    "nl-wiki-detok": 120_000,
    "ru-news-wikinews": 70_000,
    "ru-wiki": 15_000,
    "sv-wiki": 55_000,
    "pt-wiki": 25_000,
    "de-wiki": 20_000,
    "fr-wiki": 15_000,
    "fr-news-wikinews": 0,
}
_NEWS_WORDS = dict.fromkeys("de fi fr hr nb pt".split(), 0) | {"da": 15_000, "es": 30_000}
_NEWS_WORDS |= {"it": 25_000, "nl": 32_000, "ru": 16_000, "sk": 24_000, "sv": 22_000}
FILES = {name: (f"raw-text/{name}.txt.gz", words) for name, words in _WORDS.items()} | {
    f"{code}-ntrex": (f"raw-ntrex/{code}.txt.gz", words) for code, words in _NEWS_WORDS.items()
}
_SHORTEST, _LONGEST = 4, 50
_MOST_REPEATS, _KEPT_WITHOUT_NAMES = 3, 0.08


def _sentences(file: Path, n_words: int) -> list[Document]:
    """Mostly those with a capitalised word that few earlier ones had."""
    split, rng = Tokenizer(CONVENTIONS).split, random.Random(0)
    chosen, seen = [], Counter[str]()
    for paragraph in dict.fromkeys(texts_of(file)):
        for words in (sentence.words for sentence in split(paragraph)):
            capitalised = [word for word in words[1:] if word[0].isupper()]
            is_new = any(seen[word] < _MOST_REPEATS for word in capitalised)
            is_wanted = is_new or rng.random() < _KEPT_WITHOUT_NAMES
            if is_wanted and _SHORTEST <= len(words) <= _LONGEST:
                chosen.append(Document.from_words([words]))
                seen.update(capitalised)
                if (n_words := n_words - len(words)) <= 0:
                    return chosen
    return chosen


def raw_sentences(corpora: Path) -> dict[str, list[Document]]:
    return {name: _sentences(corpora / file, n) for name, (file, n) in FILES.items() if n}


def all_texts(corpora: Path) -> Iterator[list[str]]:
    """Each source's, whether the teacher labels them or not."""
    for file, _ in FILES.values():
        yield texts_of(corpora / file)
    for corpus in CORPORA.values():
        yield [" ".join(words) for words, _ in sentences_of(corpora / corpus, "train")]
