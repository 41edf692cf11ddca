"""Labelling texts with spaCy's `en_core_web_trf`. As a command, it goes on with every source."""

import argparse
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

from sources import ALL_SOURCES, Offsets, documents_of, store_labels, stored_labels

from lettertag import Document
from lettertag.runtime.batching import grouped

_PASSAGE_WORDS = 75  # Fits one of the teacher's windows, which otherwise overlap.
_CHARS_AT_ONCE = 100_000


@cache
def load(folder: Path) -> Any:
    import spacy
    import torch

    nlp = spacy.load(next(folder.rglob("config.cfg")).parent, enable=["transformer", "ner"])
    if torch.cpu._is_avx512_bf16_supported():
        layers = nlp.get_pipe("transformer").model.walk()
        encoder = next(layer for layer in layers if layer.shims).shims[0]._model.bfloat16()

        def as_float32(_: Any, __: Any, output: Any) -> Any:
            first, *others = (states.float() for states in output.all_outputs)
            return type(output)(embedding_output=first, layer_hidden_states=others)

        encoder.register_forward_hook(as_float32)
    nlp.batch_size = 32
    return nlp


def _passages(document: Document) -> Iterator[tuple[int, int]]:
    sentences = [s for s in document.words if s.words]
    for run in grouped(sentences, lambda sentence: len(sentence.words), _PASSAGE_WORDS):
        yield run[0].offsets[0][0], run[-1].offsets[-1][1]


def label(documents: list[Document], folder: Path) -> list[Offsets]:
    passages = [
        (document.text[start:end].replace("\n", " "), (number, start))
        for number, document in enumerate(documents)
        for start, end in _passages(document)
    ]
    passages.sort(key=lambda passage: len(passage[0]))
    labels: list[Offsets] = [[] for _ in documents]
    for doc, (number, at) in load(folder).pipe(passages, as_tuples=True, batch_size=16):
        labels[number] += [(at + e.start_char, at + e.end_char, e.label_) for e in doc.ents]
    return [sorted(spans) for spans in labels]


def _label_the_rest(name: str, documents: list[Document], folder: Path) -> Iterator[None]:
    """Pauses each time that it has stored a group's labels."""
    n_done = len(stored_labels(name, documents))
    for group in grouped(documents[n_done:], lambda document: len(document.text), _CHARS_AT_ONCE):
        store_labels(name, group, label(group, folder))
        print(f"{name}: {(n_done := n_done + len(group))} of {len(documents)}", flush=True)
        yield


def _to_label(name: str, corpora: Path) -> list[Document]:
    return documents_of(name, corpora)[: ALL_SOURCES[name].most_documents]


def labelled(name: str, corpora: Path, folder: Path) -> list[tuple[Document, Offsets]]:
    """A source's documents with the teacher's spans. It runs only where none are stored."""
    documents = _to_label(name, corpora)
    for _ in _label_the_rest(name, documents, folder):
        pass
    return list(zip(documents, stored_labels(name, documents), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--spacy", type=Path, required=True, help="holds spaCy's model folders")
    options = parser.parse_args()
    folder = options.spacy / "en_core_web_trf"
    runs = [_label_the_rest(name, _to_label(name, options.corpora), folder) for name in ALL_SOURCES]
    for _ in zip_longest(*runs):  # In turns, so that an interruption leaves some of every kind.
        pass


if __name__ == "__main__":
    main()
