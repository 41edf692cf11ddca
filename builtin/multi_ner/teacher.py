"""Fine-tuning XLM-R on the labelled corpora, to label raw text for `multi-ner`."""

import random
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import torch
from stored import Offsets

from lettertag import Document
from lettertag.crf import Chain
from lettertag.runtime.batching import bounds_of
from lettertag.text import schemes
from lettertag.training.distillation.teacher import Teacher
from lettertag.training.progress import Progress
from lettertag.training.vectors.pieces import from_pretrained
from multi_ner.labelled import CORPORA, LABELS, Tagged, sentences_of

XLM_R = "FacebookAI/xlm-roberta-base"
_LAYERS = 8  # Of 12. For the same time on a CPU, it then learns and labels half as much again.
# The most for the relatives of Spanish, Italian, Dutch and Russian, which need the teacher most.
_WORDS = {"de": 38_000, "fr": 40_000, "pt": 45_000, "ru": 22_000, "en": 15_000, "nb": 18_000}
_WORDS |= {"hr": 16_000, "da": 12_000, "fi": 10_000, "sv": 8_000, "sk": 6_000}
_KEPT_WITHOUT_NAMES = 0.12


def _lessons(corpora: Path) -> list[Tagged]:
    """Mostly sentences with names, since the teacher is asked mostly about those."""
    chosen, rng = [], random.Random(0)
    for language, wanted in _WORDS.items():
        sentences = sentences_of(corpora / CORPORA[language], "train")
        for words, tags in rng.sample(sentences, len(sentences)):
            if wanted > 0 and (set(tags) != {"O"} or rng.random() < _KEPT_WITHOUT_NAMES):
                chosen.append((words, tags))
                wanted -= len(words)
    return chosen


@cache
def fine_tuned(corpora: Path, folder: Path, device: str) -> Teacher:
    """It is kept in `folder`."""
    if not folder.exists():
        torch.manual_seed(0)
        tags = ["O", *(f"{place}-{label}" for label in LABELS for place in "BI")]
        with tempfile.TemporaryDirectory() as shallow:
            from_pretrained("AutoModel", XLM_R, num_hidden_layers=_LAYERS).save_pretrained(shallow)
            from_pretrained("AutoTokenizer", XLM_R).save_pretrained(shallow)
            teacher = Teacher(shallow, torch.device(device), tags)
        documents = [Document.from_words([words], [tags]) for words, tags in _lessons(corpora)]
        teacher.fine_tune(documents, 1, Progress(quiet=False))
        teacher.save(folder)
    return Teacher(str(folder), torch.device(device))


def label(documents: list[Document], corpora: Path, folder: Path, device: str) -> list[Offsets]:
    """Each document is one sentence. It gets the likeliest tags that make whole spans."""
    teacher = fine_tuned(corpora, folder, device)
    sentences = [document.sentences[0] for document in documents]
    transitions = np.zeros((len(teacher.tags) + 1,) * 2, np.float32)
    for number, tag in enumerate(teacher.tags):
        if tag.startswith("I-"):
            transitions[:, number] = [
                0 if t[2:] == tag[2:] else -np.inf for t in [*teacher.tags, ""]
            ]
    scores = teacher.label(documents, Progress(quiet=True)).astype(np.float32)
    bounds = bounds_of(np.array([len(sentence.words) for sentence in sentences]))
    states = Chain(transitions).best_path(scores, bounds, with_probabilities=False).states
    return [
        [
            (sentence.offsets[first][0], sentence.offsets[stop - 1][1], name)
            for first, stop, name in schemes.decode([teacher.tags[state] for state in own])
        ]
        for sentence, own in zip(sentences, np.split(states, bounds[1:-1]), strict=True)
    ]
