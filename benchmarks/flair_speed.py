"""Flair's training speed. It runs in Flair's own environment: sentences in, words a second out.

The model has word vectors, character embeddings, 256 hidden units and a CRF. Only the steps of
training are timed, and the vectors' values, which do not affect speed, are random.
"""

import contextlib
import json
import statistics
import sys
import tempfile
import time

import numpy as np
import torch
from gensim.models import KeyedVectors


def measure(
    words: list[list[str]], tags: list[list[str]], threads: int, device: str, rounds: int
) -> float:
    import flair
    from flair.data import Dictionary, Sentence
    from flair.embeddings import CharacterEmbeddings, StackedEmbeddings, WordEmbeddings
    from flair.models import SequenceTagger

    torch.set_num_threads(threads)
    flair.device = torch.device(device)
    chars, labels, sentences = Dictionary(), Dictionary(add_unk=False), []
    for sentence_words, sentence_tags in zip(words, tags, strict=True):
        sentences.append(Sentence(sentence_words))
        for token, tag in zip(sentences[-1], sentence_tags, strict=True):
            tag = tag.replace("-", "_")  # Or Flair would look for spans rather than word labels.
            token.add_label("tag", tag)
            labels.add_item(tag)
            for char in token.text:
                chars.add_item(char)
    vocabulary = sorted({word for sentence in words for word in sentence})
    vectors = KeyedVectors(300)
    vectors.add_vectors(vocabulary, np.random.default_rng(0).normal(size=(len(vocabulary), 300)))
    with tempfile.TemporaryDirectory() as folder:
        vectors.save(f"{folder}/vectors")
        embeddings = [WordEmbeddings(f"{folder}/vectors"), CharacterEmbeddings(chars)]
    tagger = SequenceTagger(StackedEmbeddings(embeddings), labels, "tag", hidden_size=256).train()
    optimizer = torch.optim.SGD(tagger.parameters(), lr=0.1)
    seconds = []
    for _ in range(rounds):
        started = time.perf_counter()
        for start in range(0, len(sentences), 32):
            batch = sentences[start : start + 32]
            loss, n_words = tagger.forward_loss(batch)
            optimizer.zero_grad()
            (loss / n_words).backward()
            optimizer.step()
            for sentence in batch:
                sentence.clear_embeddings()
        loss.item()  # Waits for a GPU.
        seconds.append(time.perf_counter() - started)
    return sum(map(len, words)) / statistics.median(seconds)


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):  # Flair logs to standard output.
        speed = measure(**json.load(sys.stdin))
    print(speed)
