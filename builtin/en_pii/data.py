"""Putting real text and generated values together, and splitting them as redaction will."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
from en_ner import merging
from en_ner.sources import SAMPLED, WHOLE, documents_of
from stored import Offsets, stored_labels

import lettertag
from en_pii import frames
from en_pii.values import Value, Values
from lettertag import Document
from lettertag.redaction.passages import passage_bounds
from lettertag.runtime.rules.detectors import finder
from lettertag.text.tokenizer import Tokenizer

UNKNOWN = "?"
_LABELS = {"PERSON": "PERSON", "ORG": "ORG", "DATE": "DATE"} | dict.fromkeys(merging.PLACES, "LOC")
_MOST_DOCUMENTS = {"gap": 1200, "wikipedia": 1500, "en-news-globalvoices": 144}
_MORE_TEXT = ("en-court", "en-contracts", "en-stackexchange", "en-tech-ubuntu-chat")
_MORE_CHARS, _SURE = 200_000, 0.9
_IMPERSONAL = {"bc5cdr/train.tsv.gz": 2200, "bc2gm/train.tsv.gz": 800}
"""So many sentences of these, whose drugs, genes and doses look like names and codes."""
_N_GENERATED, _NAME_RATE, _INSERT_RATE, _NEIGHBOUR_RATE = 32_000, 0.3, 0.12, 0.12
_WORD = re.compile(r"(?<!\S)[a-z]{3,}\b")
_SENTENCE = re.compile(r"(?<=[.!?] )[A-Z][^.!?\n]{8,90}\w[.!?](?= )")
_HANDLE = re.compile(r"(?<![\w.])@ ?\w{2,}")
# Real text has addresses and codes that nobody labelled. Nothing is learned from what may be one.
_DOUBTFUL = re.compile(
    r"""(?:\d+\ )?(?:[A-Z0-9][\w.]*\ ){1,3}(?i:street|st|avenue|ave|road|rd|drive|blvd
        |boulevard|lane|plaza|parkway|suite|box)\b(?:.{0,50}?\d{5})?
    | (?i:\bnos?\ ?\.|\#)\ ?\d[\w/-]{2,}
    | (?<![\w$.,])(?=(?:[A-Za-z/-]*\d){5})(?!\d{4}\ ?-\ ?\d{2,4}\b)[\w/-]+
    | \(?\ ?\b\d{3}\ ?\)?[ .-]{1,3}(?:\d{3}[ .-]{1,3})?\d{4}\b""",
    re.VERBOSE,
)
_FINDERS = {"EMAIL": finder("email", ()), "PHONE": finder("phone", ("US",))}
Text = list[Value]


def _in_parts(text: str, spans: Offsets) -> Text:
    """With our labels. What a rule finds wins over the spans, which are in `en-ner`'s labels."""
    marks = [(*at, label) for label, find in _FINDERS.items() for at in find(text)]
    marks += [(*found.span(), "USERNAME") for found in _HANDLE.finditer(text)]
    marks += [(*found.span(), UNKNOWN) for found in _DOUBTFUL.finditer(text)]
    marks += [(a, b, _LABELS.get(x, x)) for a, b, x in spans if x in _LABELS or x == UNKNOWN]
    is_taken, kept = bytearray(len(text)), []
    for start, end, label in marks:
        if not any(is_taken[start:end]):
            is_taken[start:end] = b"\1" * (end - start)
            kept.append((start, end, label))
    parts, at = [], 0
    for start, end, label in sorted(kept):
        parts += (text[at:start], None), (text[start:end], label)
        at = end
    return [*parts, (text[at:], None)]


def _real_texts(corpora: Path) -> Iterator[Text]:
    tagger = lettertag.load("en-ner", threads=1)
    for name in [*WHOLE, *(name for name, source in SAMPLED.items() if source.n_held_out)]:
        own_labels = WHOLE[name].own_labels if name in WHOLE else None
        documents = documents_of(name, corpora)
        taught = stored_labels(name, documents)
        for document, spans in islice(
            zip(documents, taught, strict=False), _MOST_DOCUMENTS.get(name)
        ):
            own = merging.merged(document, spans, own_labels) if own_labels else spans
            yield _in_parts(document.text, own)
        room = _MORE_CHARS if name in _MORE_TEXT else 0
        for document in documents[len(taught) :]:
            if room <= 0:
                break
            tagged = tagger.tag(document.text[:10_000])
            room -= len(tagged.text)
            spans = [
                (s.start, s.end, s.label if s.score > _SURE else UNKNOWN) for s in tagged.spans
            ]
            yield _in_parts(tagged.text, spans)
    for file, n_sentences in _IMPERSONAL.items():
        sentences = (s for document in lettertag.read(corpora / file) for s in document.sentences)
        for sentence in islice(sentences, n_sentences):
            tagged = tagger.tag(" ".join(sentence.words))
            doubts = (s for s in tagged.spans if s.label in _LABELS and s.score > _SURE)
            yield _in_parts(tagged.text, [(s.start, s.end, UNKNOWN) for s in doubts])


class _Generator:
    """It takes its harmless words and sentences from the unlabelled parts of real texts."""

    def __init__(self, real: list[Text]) -> None:
        plain = [[part for part, label in text if not label] for text in real]
        words = Counter(word for parts in plain for word in set(_WORD.findall(" ".join(parts))))
        self._sentences = [s for parts in plain for part in parts for s in _SENTENCE.findall(part)]
        self._rng = random.Random(0)
        self._values = Values(0, sorted(word for word, n_texts in words.items() if n_texts > 3))

    def _filled(self, frame: str) -> Text:
        return list(frames.filled(frame, self._values, self._rng))

    def _frame(self) -> str:
        rng = self._rng
        kinds = [frames.SENTENCES, frames.LAYOUTS, frames.CODE, None]
        if (kind := rng.choices(kinds, [11, 5, 1.5, 3.5])[0]) is None:
            return frames.form(rng)
        between = " " if kind is frames.SENTENCES and rng.random() < 0.7 else "\n"
        return between.join(rng.choices(kind, k=rng.choice([1, 1, 1, 2, 3])))

    def text(self) -> Text:
        rng, parts = self._rng, self._filled(self._frame())
        if rng.random() < _NEIGHBOUR_RATE:
            parts.insert(0, (rng.choice(self._sentences) + rng.choice(" \n"), None))
        if rng.random() < _NEIGHBOUR_RATE:
            parts.append(("\n" + rng.choice(self._sentences), None))
        return parts

    def mixed_into(self, real: Text) -> Text:
        """Some names become others, and some places become addresses or gain a code."""
        rng, parts = self._rng, []
        for text, label in real:
            chance = rng.random()
            if label == "PERSON" and chance < _NAME_RATE:
                parts += self._filled("{person}" if " " in text else "<{first}|{last}>")
            elif (
                label == "LOC"
                and chance < _INSERT_RATE
                and parts[-1][0].endswith((" at ", " to ", " in ", " from "))
            ):
                parts += self._filled("{address}")
            elif label in ("PERSON", "ORG") and chance > 1 - _INSERT_RATE / 3:
                parts += (text, label), *self._filled(frames.ASIDE)
            else:
                parts.append((text, label))
        return parts


def _split(parts: Text, tokenizer: Tokenizer, *, as_passages: bool) -> Document:
    """A word that any part of a value touches has its label."""
    text = "".join(part for part, _ in parts)
    layout, distinct, ids = tokenizer.read([text])
    places = layout.places.T.tolist()
    if shown := layout.shown.get(0):
        places = [shown.given(*place) for place in places]
    numbers = np.repeat(
        [n if label else -1 for n, (_, label) in enumerate(parts)], [len(p) for p, _ in parts]
    )
    owners = [int(numbers[start:end].max()) for start, end in places]
    words, sentences, tag_lists = [distinct[n] for n in ids], [], []
    for first, stop in pairwise(
        passage_bounds(layout, distinct, ids) if as_passages else layout.bounds
    ):
        sentences.append(words[first:stop])
        tag_lists.append(
            [
                _tag(parts, owners[at], at > first and owners[at - 1] == owners[at])
                for at in range(first, stop)
            ]
        )
    return Document.from_words(sentences, tag_lists, "spans")


def _tag(parts: Text, owner: int, goes_on: bool) -> str:
    if owner < 0:
        return "O"
    return (
        UNKNOWN if (label := parts[owner][1]) == UNKNOWN else f"{'I' if goes_on else 'B'}-{label}"
    )


def personal_data(corpora: Path) -> tuple[list[Document], list[Document]]:
    """Training documents, and a few others as dev data."""
    real = list(_real_texts(corpora))
    generator, tokenizer = _Generator(real), Tokenizer()
    texts = [*map(generator.mixed_into, real), *(generator.text() for _ in range(_N_GENERATED))]
    # `tag` reads sentences and `redact` passages, so the model learns both.
    documents = [
        _split(text, tokenizer, as_passages=n % 4 > 0)
        for n, text in enumerate(texts)
        if any(p.strip() for p, _ in text)
    ]
    return [d for n, d in enumerate(documents) if n % 41], documents[::41]
