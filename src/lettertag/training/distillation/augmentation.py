"""New text for a teacher to label, made from the training documents."""

from collections import defaultdict

import numpy as np

from lettertag.text import schemes
from lettertag.text.document import Document
from lettertag.text.sentence import Sentence

_SPAN_RATE, _WORD_RATE = 0.7, 0.1


def augmented(documents: list[Document], has_spans: bool, seed: int) -> list[Document]:
    """A copy in which most spans, or some plainly tagged words, are others of the same label.

    Within a document, a name that recurs gets the same stand-in each time.
    """

    def chunks_of(sentence: Sentence) -> list[schemes.Chunk]:
        if has_spans:
            return schemes.decode(sentence.tags)
        return [(at, at + 1, tag) for at, tag in enumerate(sentence.tags)]

    mentions: defaultdict[str, list[list[str]]] = defaultdict(list)
    for document in documents:
        for sentence in document.sentences:
            for start, end, label in chunks_of(sentence):
                mentions[label].append(sentence.spellings[start:end])
    rng, rate = np.random.default_rng(seed), _SPAN_RATE if has_spans else _WORD_RATE
    copies = []
    for document in documents:
        stand_ins: dict[tuple[str, ...], list[str]] = {}
        sentences = [sentence.spellings[:] for sentence in document.sentences]
        for sentence, words in zip(document.sentences, sentences, strict=True):
            for start, end, label in reversed(chunks_of(sentence)):
                old, others = words[start:end], mentions[label]
                new = others[rng.integers(len(others))] if rng.random() < rate else old
                words[start:end] = stand_ins.setdefault((label, *old), new)
        copies.append(Document.from_words(sentences))
    return copies
