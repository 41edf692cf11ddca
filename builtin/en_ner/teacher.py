"""Labelling texts with spaCy's `en_core_web_trf`."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import torch
from stored import Offsets

from lettertag import Document
from lettertag.runtime.batching import grouped

_PASSAGE_WORDS = 75  # Fits one of the teacher's windows, which otherwise overlap.


# The teacher's library still calls this, which PyTorch has removed. spaCy imports that library
# whenever it opens any model.
torch.jit.script = lambda function: function


@cache
def load(folder: Path) -> Any:
    import spacy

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
