"""The other taggers, each used the way its own documentation shows."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any

Sentences = list[list[str]]
Tag = Callable[[Sentences], Sentences]
Features = Callable[[list[str]], list[Any]]


def load_spacy(folder: str) -> Tag:
    """The entity recogniser alone, on words that are split already."""
    import spacy
    from spacy.tokens import Doc

    path = Path(folder)
    nlp = spacy.load(
        next(path.glob("*/config.cfg")).parent if any(path.glob("*/config.cfg")) else folder,
        enable=["ner"],
    )

    def tag(sentences: Sentences) -> Sentences:
        docs = nlp.pipe(Doc(nlp.vocab, words) for words in sentences)
        return [[token.ent_iob_ for token in doc] for doc in docs]

    return tag


def _shape(word: str) -> str:
    kinds = (
        "X" if c.isupper() else "x" if c.islower() else "d" if c.isdigit() else c for c in word
    )
    return "".join(kind for kind, _ in groupby(kinds))


def usual_features(words: list[str]) -> list[Any]:
    """Word, affix, case and shape features, and the neighbours' words, cases and shapes."""
    own = [
        {"word": w.lower(), "title": w.istitle(), "upper": w.isupper(), "shape": _shape(w)}
        for w in words
    ]
    window = [{"edge": True}, *own, {"edge": True}]
    return [
        own[at]
        | {"bias": 1.0, "digit": word.isdigit(), "-1": window[at], "+1": window[at + 2]}
        | {"p2": word[:2], "p3": word[:3], "s2": word[-2:], "s3": word[-3:]}
        for at, word in enumerate(words)
    ]


def lean_features(words: list[str]) -> list[Any]:
    """CRFsuite at its quickest: no shapes, fewer affixes, and ready-made strings."""
    own = [[f"w={w.lower()}", f"title={w.istitle()}", f"upper={w.isupper()}"] for w in words]
    edges = [["edge"], *own, ["edge"]]
    return [
        [
            *own[at],
            f"p3={word[:3]}",
            f"s3={word[-3:]}",
            f"s2={word[-2:]}",
            f"digit={word.isdigit()}",
        ]
        + [f"-1{feature}" for feature in edges[at]]
        + [f"+1{feature}" for feature in edges[at + 2]]
        for at, word in enumerate(words)
    ]


def train_crfsuite(sentences: Sentences, tags: Sentences, features: Features, path: Path) -> None:
    import pycrfsuite

    trainer = pycrfsuite.Trainer(
        params={"c1": 0.1, "c2": 0.1, "max_iterations": 100}, verbose=False
    )
    for words, sentence_tags in zip(sentences, tags, strict=True):
        trainer.append(features(words), sentence_tags)
    trainer.train(str(path))


def load_crfsuite(features: Features, path: Path) -> Tag:
    import pycrfsuite

    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return lambda sentences: [tagger.tag(features(words)) for words in sentences]


def load_bert() -> Tag:
    """Batched by length; a word takes the tag of its first piece."""
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    torch.set_num_threads(1)
    tokenizer = AutoTokenizer.from_pretrained("dslim/bert-base-NER")
    model = AutoModelForTokenClassification.from_pretrained("dslim/bert-base-NER").eval()

    @torch.inference_mode()
    def tag(sentences: Sentences) -> Sentences:
        order = sorted(range(len(sentences)), key=lambda number: len(sentences[number]))
        tags: Sentences = [[] for _ in sentences]
        for start in range(0, len(order), 8):
            numbers = order[start : start + 8]
            batch = [sentences[number] for number in numbers]
            pieces = tokenizer(batch, is_split_into_words=True, padding=True, return_tensors="pt")
            for row, best in enumerate(model(**pieces).logits.argmax(dim=-1).tolist()):
                firsts = map(pieces.word_ids(row).index, range(len(batch[row])))
                tags[numbers[row]] = [model.config.id2label[best[first]] for first in firsts]
        return tags

    return tag
